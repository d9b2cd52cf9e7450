// Arithmetic functors. Integers wrap, and their division by zero gives 0.
#pragma once

#include "etl_like/op/functor.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

struct add_fn : functor<rule::arithmetic> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const {
    return simd::add(a, b);
  }
};

struct subtract_fn : functor<rule::arithmetic> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const {
    return simd::subtract(a, b);
  }
};

struct multiply_fn : functor<rule::arithmetic> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const {
    return simd::multiply(a, b);
  }
};

struct divide_fn : functor<rule::arithmetic, cost::division> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const {
    return simd::divide(a, b);
  }
};

struct remainder_fn : functor<rule::arithmetic, cost::heavy, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const {
    return simd::remainder(a, b);
  }
};

// Whether a truncating division that left this remainder rounded up.
template <class L>
ETL_LIKE_FN ETL_LIKE_INLINE auto rounded_up(L rest, L divisor) {
  const L zero(0);
  return (rest < zero && divisor > zero) || (rest > zero && divisor < zero);
}

// Python's remainder, which has the divisor's sign.
struct floor_remainder_fn : functor<rule::arithmetic, cost::heavy, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const {
    const L rest = simd::remainder(a, b), result = simd::select(rounded_up(rest, b), simd::add(rest, b), rest);
    if constexpr (std::is_floating_point_v<simd::scalar_t<L>>) return simd::copysign(result, b);
    return result;
  }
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
};

struct negate_fn : functor<rule::arithmetic> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    return simd::negate(x);
  }
};

struct square_fn : functor<rule::arithmetic> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    return simd::multiply(x, x);
  }
};

struct pow_fn : functor<rule::arithmetic, cost::heavy> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L base, L exponent) const {
    return simd::pow(base, exponent);
  }
};

struct abs_fn : functor<rule::magnitude> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(L x) const {
    return simd::abs(x);
  }
};

struct sign_fn : functor<rule::arithmetic> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    if constexpr (simd::is_complex<L>) {
      return x == L(0) ? x : x / L(simd::abs(x));
    } else if constexpr (std::is_unsigned_v<simd::scalar_t<L>>) {
      return simd::lesser(x, L(1));
    } else {
      return simd::select(x > L(0), L(1), simd::select(x < L(0), L(-1), x));
    }
  }
};

struct minimum_fn : functor<rule::arithmetic, cost::cheap, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const {
    return simd::minimum(a, b);
  }
};

struct maximum_fn : functor<rule::arithmetic, cost::cheap, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const {
    return simd::maximum(a, b);
  }
};

struct clip_fn : functor<rule::arithmetic, cost::cheap, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x, L low, L high) const {
    return simd::minimum(simd::maximum(x, low), high);
  }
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
};

struct conj_fn : functor<rule::arithmetic> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    if constexpr (simd::is_complex<L>) x.im = -x.im;
    return x;
  }
};

// |x| squared, with no root taken.
struct squared_magnitude_fn : functor<rule::magnitude> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(L x) const {
    return real_fn{}(simd::multiply(x, conj_fn{}(x)));
  }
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
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
