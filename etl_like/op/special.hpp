// Special functions, which are computed a lane at a time, in double.
#pragma once

#include <numbers>

#include "etl_like/op/functor.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Derivative Order + 1 of lgamma, for orders 0 and 1. It reflects a negative x, steps up to where Stirling's series is
// exact in double, and sums that.
template <int Order>
ETL_LIKE_FN double polygamma_of(double x) {
  constexpr double pi = std::numbers::pi, far = 12;
  double total = 0, sign = 1;
  if (x < 0) {
    const double fraction = x - std::rint(x);
    if (Order == 0 && fraction == 0) return simd::not_a_number<double>;
    const double part = pi / (Order == 0 ? std::tan(pi * fraction) : std::sin(pi * fraction));
    total = Order == 0 ? -part : part * part, sign = Order == 0 ? 1 : -1, x = 1 - x;
  }
  double rest = 0;
  for (; x < far; ++x) rest += Order == 0 ? -1 / x : 1 / (x * x);
  constexpr double bernoulli[] = {1. / 6, -1. / 30, 1. / 42, -1. / 30, 5. / 66, -691. / 2730, 7. / 6};
  double series = 0;
  for (int k = 7; k > 0; --k) series = (series + bernoulli[k - 1] / (Order == 0 ? 2 * k : 1)) / (x * x);
  return total + sign * (rest + (Order == 0 ? std::log(x) - 0.5 / x - series : (1 + 0.5 / x + series) / x));
}

// Applies a function of one double to each lane.
template <class Function>
struct by_lane_fn : functor<rule::inexact, 8 * cost::each_register, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    using T = simd::scalar_t<L>;
    if constexpr (simd::width_of<L> == 1) {
      return static_cast<T>(Function::of(x));
    } else {
      constexpr int width = simd::width_of<L>;
      return simd::each_lane<T, width>([](T v) { return static_cast<T>(Function::of(v)); }, width,
                                       simd::spilled<T, width>(x));
    }
  }
};

struct trigamma_fn : by_lane_fn<trigamma_fn> {
  ETL_LIKE_FN static double of(double x) { return polygamma_of<1>(x); }
};

struct digamma_fn : by_lane_fn<digamma_fn> {
  ETL_LIKE_FN static double of(double x) { return polygamma_of<0>(x); }
  static constexpr auto slopes(auto, auto x) { return trigamma(x); }
};

struct lgamma_fn : by_lane_fn<lgamma_fn> {
  // The C library's usual one writes its sign to a global.
  ETL_LIKE_FN static double of(double x) {
#if defined(__GLIBC__) && !ETL_LIKE_DEVICE_PASS
    int sign = 0;
    return ::lgamma_r(x, &sign);
#else
    return std::lgamma(x);
#endif
  }
  static constexpr auto slopes(auto, auto x) { return digamma(x); }
};

struct erfc_fn : by_lane_fn<erfc_fn> {
  ETL_LIKE_FN static double of(double x) { return std::erfc(x); }
  static constexpr auto slopes(auto, auto x) { return exp(-square(x)) * (-2 * std::numbers::inv_sqrtpi); }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
