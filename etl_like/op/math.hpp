// Roots, exponentials, trigonometry and rounding.
#pragma once

#include "etl_like/op/functor.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

#define ETL_LIKE_MATH_FUNCTOR(name, ...)                   \
  struct name##_fn : functor<rule::inexact, __VA_ARGS__> { \
    template <class L>                                     \
    ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {  \
      return simd::name(x);                                \
    }                                                      \
  };
ETL_LIKE_MATH_FUNCTOR(sqrt, cost::worth_storing)
ETL_LIKE_MATH_FUNCTOR(cbrt, cost::heavy, domain::real)
ETL_LIKE_MATH_FUNCTOR(exp, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(expm1, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(log, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(log1p, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(log2, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(log10, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(sin, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(cos, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(tan, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(asin, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(acos, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(atan, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(sinh, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(cosh, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(tanh, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(asinh, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(acosh, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(atanh, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(erf, cost::heavy, domain::real)
ETL_LIKE_MATH_FUNCTOR(normal_below, cost::heavy, domain::real)
#undef ETL_LIKE_MATH_FUNCTOR

#define ETL_LIKE_BINARY_MATH_FUNCTOR(name, cycles)                  \
  struct name##_fn : functor<rule::inexact, cycles, domain::real> { \
    template <class L>                                              \
    ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const {      \
      return simd::name(a, b);                                      \
    }                                                               \
  };
ETL_LIKE_BINARY_MATH_FUNCTOR(atan2, cost::heavy)
ETL_LIKE_BINARY_MATH_FUNCTOR(hypot, cost::worth_storing)
ETL_LIKE_BINARY_MATH_FUNCTOR(copysign, cost::cheap)
#undef ETL_LIKE_BINARY_MATH_FUNCTOR

#define ETL_LIKE_ROUNDING_FUNCTOR(name)                                             \
  struct name##_fn : functor<rule::arithmetic, cost::cheap, domain::real> {         \
    template <class L>                                                              \
    ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {                           \
      if constexpr (std::is_floating_point_v<simd::scalar_t<L>>) x = simd::name(x); \
      return x;                                                                     \
    }                                                                               \
  };
ETL_LIKE_ROUNDING_FUNCTOR(floor)
ETL_LIKE_ROUNDING_FUNCTOR(ceil)
ETL_LIKE_ROUNDING_FUNCTOR(round)
ETL_LIKE_ROUNDING_FUNCTOR(trunc)
#undef ETL_LIKE_ROUNDING_FUNCTOR

struct rsqrt_fn : functor<rule::inexact, cost::heavy> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    return L(1) / simd::sqrt(x);
  }
};

struct reciprocal_fn : functor<rule::inexact, cost::division> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    return L(1) / x;
  }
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
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
