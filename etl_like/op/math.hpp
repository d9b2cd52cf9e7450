// Roots, exponentials, trigonometry and rounding.
#pragma once

#include <numbers>

#include "etl_like/op/functor.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// y (1 - y) for y = sigmoid(x), which would be 0 wherever y rounds to 1.
struct sigmoid_slope_fn : functor<rule::inexact, cost::heavy, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    const L small = simd::exp(-simd::abs(x));
    return small / ((L(1) + small) * (L(1) + small));
  }
  static constexpr auto slopes(auto y, auto x) { return y * tanh(x * -0.5); }
};

#define ETL_LIKE_MATH_FUNCTOR(name, derivative, ...)                                                      \
  struct name##_fn : functor<rule::inexact, __VA_ARGS__> {                                                \
    template <class L>                                                                                    \
    ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {                                                 \
      return simd::name(x);                                                                               \
    }                                                                                                     \
    static constexpr auto slopes([[maybe_unused]] auto y, [[maybe_unused]] auto x) { return derivative; } \
  };
ETL_LIKE_MATH_FUNCTOR(sqrt, 0.5 / y, cost::worth_storing, domain::any)
ETL_LIKE_MATH_FUNCTOR(cbrt, 1 / (3 * square(y)), cost::each_register, domain::real)
ETL_LIKE_MATH_FUNCTOR(exp, y, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(expm1, exp(x), cost::each_register, domain::any)
ETL_LIKE_MATH_FUNCTOR(log, 1 / x, cost::each_register, domain::any)
ETL_LIKE_MATH_FUNCTOR(log1p, 1 / (1 + x), cost::each_register, domain::any)
ETL_LIKE_MATH_FUNCTOR(log2, double{std::numbers::log2e} / x, cost::each_register, domain::any)
ETL_LIKE_MATH_FUNCTOR(log10, double{std::numbers::log10e} / x, cost::each_register, domain::any)
ETL_LIKE_MATH_FUNCTOR(sin, cos(x), cost::each_register, domain::any)
ETL_LIKE_MATH_FUNCTOR(cos, -sin(x), cost::each_register, domain::any)
ETL_LIKE_MATH_FUNCTOR(tan, 1 + square(y), cost::each_register, domain::any)
ETL_LIKE_MATH_FUNCTOR(asin, rsqrt((1 - x) * (1 + x)), cost::each_register, domain::any)
ETL_LIKE_MATH_FUNCTOR(acos, -rsqrt((1 - x) * (1 + x)), cost::each_register, domain::any)
ETL_LIKE_MATH_FUNCTOR(atan, 1 / (1 + square(x)), cost::each_register, domain::any)
ETL_LIKE_MATH_FUNCTOR(sinh, cosh(x), cost::each_register, domain::any)
ETL_LIKE_MATH_FUNCTOR(cosh, sinh(x), cost::each_register, domain::any)
ETL_LIKE_MATH_FUNCTOR(tanh, 4 * sigmoid_slope(2 * x), cost::each_register, domain::any)
ETL_LIKE_MATH_FUNCTOR(asinh, 1 / hypot(x, 1), cost::each_register, domain::any)
ETL_LIKE_MATH_FUNCTOR(acosh, rsqrt(x - 1) * rsqrt(x + 1), cost::each_register, domain::any)
ETL_LIKE_MATH_FUNCTOR(atanh, 1 / ((1 - x) * (1 + x)), cost::each_register, domain::any)
ETL_LIKE_MATH_FUNCTOR(erf, exp(-square(x)) * (2 * std::numbers::inv_sqrtpi), cost::each_register, domain::real)
ETL_LIKE_MATH_FUNCTOR(normal_below, exp(square(x) * -0.5) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2),
                      cost::heavy, domain::real)
#undef ETL_LIKE_MATH_FUNCTOR

#define ETL_LIKE_BINARY_MATH_FUNCTOR(name, by_a, by_b, cycles)                               \
  struct name##_fn : functor<rule::inexact, cycles, domain::real> {                          \
    template <class L>                                                                       \
    ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const {                               \
      return simd::name(a, b);                                                               \
    }                                                                                        \
    static constexpr auto slopes([[maybe_unused]] auto y, auto a, [[maybe_unused]] auto b) { \
      return slope::each(by_a, by_b);                                                        \
    }                                                                                        \
  };
ETL_LIKE_BINARY_MATH_FUNCTOR(atan2, where(b == 0 && a == 0, 0, b / hypot(a, b) / hypot(a, b)),
                             where(b == 0 && a == 0, 0, -a / hypot(a, b) / hypot(a, b)), cost::each_register)
ETL_LIKE_BINARY_MATH_FUNCTOR(hypot, where(y == 0, 0, a / y), where(y == 0, 0, b / y), cost::worth_storing)
ETL_LIKE_BINARY_MATH_FUNCTOR(copysign, sign(a) * sign(y), slope::zero{}, cost::cheap)
#undef ETL_LIKE_BINARY_MATH_FUNCTOR

#define ETL_LIKE_ROUNDING_FUNCTOR(name)                                             \
  struct name##_fn : functor<rule::arithmetic, cost::cheap, domain::real> {         \
    template <class L>                                                              \
    ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {                           \
      if constexpr (std::is_floating_point_v<simd::scalar_t<L>>) x = simd::name(x); \
      return x;                                                                     \
    }                                                                               \
    static constexpr auto slopes(auto, auto) { return slope::zero{}; }              \
  };
ETL_LIKE_ROUNDING_FUNCTOR(floor)
ETL_LIKE_ROUNDING_FUNCTOR(ceil)
ETL_LIKE_ROUNDING_FUNCTOR(round)
ETL_LIKE_ROUNDING_FUNCTOR(trunc)
#undef ETL_LIKE_ROUNDING_FUNCTOR

struct rsqrt_fn : functor<rule::inexact, cost::heavy, domain::any> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    return L(1) / simd::sqrt(x);
  }
  static constexpr auto slopes(auto y, auto) { return -0.5 * y * square(y); }
};

struct reciprocal_fn : functor<rule::inexact, cost::division> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    return L(1) / x;
  }
  static constexpr auto slopes(auto y, auto) { return -square(y); }
};

// Equal infinities have no difference.
struct logaddexp_fn : functor<rule::inexact, cost::heavy, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const {
    const L high = simd::maximum(a, b), low = simd::lesser(a, b), gap = simd::select(a == b, L(0), low - high);
    // The exponential would magnify what the subtraction rounds away.
    const L lost = simd::select(gap > L(-1000), (low - gap) - high, L(0)), share = simd::exp(gap);
    return high + simd::log1p(share + simd::rounded_product(share, simd::select(a == b, L(0), lost)));
  }
  static constexpr auto slopes(auto, auto a, auto b) {
    const auto gap = where(a == b && isinf(a), 0, a - b);
    return slope::each(sigmoid(gap), sigmoid(-gap));
  }
};

// Adjacent magnitudes have adjacent bits.
struct nextafter_fn : functor<rule::inexact, cost::cheap, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L from, L to) const {
    using bits = decltype(simd::bits_of(from));
    const L start = simd::select(from == L(0), simd::copysign(from, to), from);
    const auto grows = (from >= L(0) && to > from) || (from <= L(0) && to < from);
    const L next =
        simd::reinterpret<simd::scalar_t<L>>(simd::add(simd::bits_of(start), simd::select(grows, bits(1), bits(-1))));
    return simd::select(from < to || from > to, next, simd::select(from == to, to, from + to));
  }
  static constexpr auto slopes(auto, auto, auto) { return slope::one{}; }
};

// 16-bit floats travel as float, whose neighbours are not theirs.
template <float16 T>
struct next_short_fn : element_functor {
  ETL_LIKE_FN T operator()(T from, T to) const {
    const float start = from, goal = to;
    if (!(start < goal || start > goal)) return start == goal ? to : T(start + goal);
    const auto bits = bit_cast<std::uint16_t>(start == 0 ? T(simd::copysign(start, goal)) : from);
    return bit_cast<T>(static_cast<std::uint16_t>(start == 0 || (start > 0) == (goal > start) ? bits + 1 : bits - 1));
  }
};

// exp of a negative number cannot overflow, so tiny results keep their digits.
struct sigmoid_fn : functor<rule::inexact, cost::heavy, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    const L small = simd::exp(-simd::abs(x));
    return simd::select(x < L(0), small, L(1)) / (L(1) + small);
  }
  static constexpr auto slopes(auto, auto x) { return sigmoid_slope(x); }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
