// Arithmetic functors. Integers wrap, and their division by zero gives 0.
#pragma once

#include "etl_like/op/functor.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

struct add_fn : functor<rule::arithmetic> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const {
    return simd::add(a, b);
  }
  static constexpr auto slopes(auto, auto, auto) { return slope::each(slope::one{}, slope::one{}); }
};

struct subtract_fn : functor<rule::arithmetic> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const {
    return simd::subtract(a, b);
  }
  static constexpr auto slopes(auto, auto, auto) { return slope::each(slope::one{}, slope::minus_one{}); }
};

struct multiply_fn : functor<rule::arithmetic> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const {
    return simd::multiply(a, b);
  }
  static constexpr auto slopes(auto, auto a, auto b) { return slope::each(b, a); }
};

// A gradient times a slope. No gradient stays none, even where the slope is infinite or NaN.
struct chain_fn : functor<rule::arithmetic, 2 * cost::cheap> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L g, L by) const {
    return simd::select(g == L(0), L(0), g * by);
  }
  static constexpr auto slopes(auto, auto g, auto by) { return slope::each(by, g); }
};

struct divide_fn : functor<rule::arithmetic, cost::division> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const {
    return simd::divide(a, b);
  }
  static constexpr auto slopes(auto, auto a, auto b) { return slope::each(1 / b, a * (1 / b) * (-1 / b)); }
};

struct remainder_fn : functor<rule::arithmetic, cost::heavy, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const {
    return simd::remainder(a, b);
  }
  // a / b may round up to a whole number that was not taken off.
  static constexpr auto slopes(auto y, auto a, auto b) { return slope::each(slope::one{}, round((y - a) / b)); }
};

// Whether a truncating division that left this remainder rounded up.
template <class L>
ETL_LIKE_FN ETL_LIKE_INLINE auto rounded_up(L rest, L divisor) {
  if constexpr (std::is_unsigned_v<L>) {
    return false;
  } else {
    const L zero(0);
    return (rest < zero && divisor > zero) || (rest > zero && divisor < zero);
  }
}

// Python's remainder, which has the divisor's sign.
struct floor_remainder_fn : functor<rule::arithmetic, cost::heavy, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const {
    const L rest = simd::remainder(a, b), result = simd::select(rounded_up(rest, b), simd::add(rest, b), rest);
    if constexpr (std::is_floating_point_v<simd::scalar_t<L>>) return simd::copysign(result, b);
    return result;
  }
  static constexpr auto slopes(auto, auto a, auto b) { return slope::each(slope::one{}, -floor_divide(a, b)); }
};

// floor(a / b) would round twice, and make 1 over 0.1 ten.
struct floor_divide_fn : functor<rule::arithmetic, cost::heavy, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const {
    const L quotient = simd::divide(a, b);
    if constexpr (std::is_integral_v<simd::scalar_t<L>>) {
      const L rest = simd::subtract(a, simd::multiply(quotient, b));
      return simd::select(rounded_up(rest, b), simd::subtract(quotient, L(1)), quotient);
    } else {
      const L rest = simd::remainder(a, b), near = (a - rest) / b - simd::select(rounded_up(rest, b), L(1), L(0));
      const L below = simd::floor(near), whole = simd::select(near - below > L(0.5), below + L(1), below);
      return simd::select(b == L(0), quotient, simd::copysign(whole, quotient));
    }
  }
  static constexpr auto slopes(auto, auto, auto) { return slope::zero{}; }
};

struct negate_fn : functor<rule::arithmetic> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    return simd::negate(x);
  }
  static constexpr auto slopes(auto, auto) { return slope::minus_one{}; }
};

struct square_fn : functor<rule::arithmetic> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    return simd::multiply(x, x);
  }
  static constexpr auto slopes(auto, auto x) { return 2 * x; }
};

struct pow_fn : functor<rule::arithmetic, cost::each_register, domain::any> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L base, L exponent) const {
    return simd::pow(base, exponent);
  }
  static constexpr auto slopes(auto y, auto a, auto b) {
    return slope::each(where(b == 0, 0, b * pow(a, b - 1)), where(a == 0 && b >= 0, 0, y * log(a)));
  }
};

struct abs_fn : functor<rule::magnitude> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(L x) const {
    if constexpr (simd::is_complex<L>) {
      return simd::hypot(x.re, x.im);
    } else {
      return simd::abs(x);
    }
  }
  static constexpr auto slopes(auto, auto x) { return sign(x); }
};

struct sign_fn : functor<rule::arithmetic> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    if constexpr (simd::is_complex<L>) {
      const auto size = abs_fn{}(x);
      return simd::select(x == L(0), x, L(x.re / size, x.im / size));
    } else if constexpr (std::is_unsigned_v<simd::scalar_t<L>>) {
      return simd::lesser(x, L(1));
    } else {
      return simd::select(x > L(0), L(1), simd::select(x < L(0), L(-1), x));
    }
  }
  static constexpr auto slopes(auto, auto) { return slope::zero{}; }
};

struct minimum_fn : functor<rule::arithmetic, cost::cheap, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const {
    return simd::minimum(a, b);
  }
  static constexpr auto slopes(auto, auto a, auto b) {
    return slope::each(slope::contest(a > b, a == b), slope::contest(b > a, a == b));
  }
};

struct maximum_fn : functor<rule::arithmetic, cost::cheap, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const {
    return simd::maximum(a, b);
  }
  static constexpr auto slopes(auto, auto a, auto b) {
    return slope::each(slope::contest(a < b, a == b), slope::contest(b < a, a == b));
  }
};

struct clip_fn : functor<rule::arithmetic, cost::cheap, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x, L low, L high) const {
    return simd::minimum(simd::maximum(x, low), high);
  }
  static constexpr auto slopes(auto, auto x, auto low, auto high) {
    const auto apart = low < high;
    const auto crossed = low > high;
    return slope::each(slope::contest(x < low || x > high || crossed, (x == low || x == high) && apart),
                       slope::contest(x > low || crossed || (x == low && !apart), x == low),
                       slope::contest(!crossed && (x < high || (x == high && !apart)), x == high && apart));
  }
};

// Bounds that are plain numbers have no gradient to share, and PyTorch then gives x none at them either.
struct clip_to_numbers_fn : clip_fn {
  static constexpr auto slopes(auto, auto x, auto low, auto high) { return x > low && x < high; }
};

struct real_fn : functor<rule::magnitude, cost::none> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(L x) const {
    if constexpr (simd::is_complex<L>) {
      return x.re;
    } else {
      return x;
    }
  }
  static constexpr auto slopes(auto, auto) { return slope::one{}; }
};

struct imag_fn : functor<rule::magnitude, cost::none> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()([[maybe_unused]] L x) const {
    if constexpr (simd::is_complex<L>) {
      return x.im;
    } else {
      return L(0);
    }
  }
  static constexpr auto slopes(auto, auto) { return slope::zero{}; }
};

struct conj_fn : functor<rule::arithmetic> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    if constexpr (simd::is_complex<L>) x.im = -x.im;
    return x;
  }
  static constexpr auto slopes(auto, auto) { return slope::one{}; }
};

// |x| squared, with no root taken.
struct squared_magnitude_fn : functor<rule::magnitude> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(L x) const {
    return real_fn{}(simd::multiply(x, conj_fn{}(x)));
  }
  static constexpr auto slopes(auto, auto x) { return 2 * x; }
};

// BLAS's size of a number: |re| + |im|.
struct taxicab_fn : functor<rule::magnitude> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(L x) const {
    if constexpr (simd::is_complex<L>) {
      return simd::abs(x.re) + simd::abs(x.im);
    } else {
      return simd::abs(x);
    }
  }
  static constexpr auto slopes(auto, auto x) { return sign(x); }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
