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
ETL_LIKE_MATH_FUNCTOR(sin, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(cos, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(tan, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(asin, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(acos, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(atan, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(sinh, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(cosh, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(tanh, cost::heavy)
ETL_LIKE_MATH_FUNCTOR(erf, cost::heavy, domain::real)
ETL_LIKE_MATH_FUNCTOR(normal_below, cost::heavy, domain::real)
#undef ETL_LIKE_MATH_FUNCTOR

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
#undef ETL_LIKE_ROUNDING_FUNCTOR

struct rsqrt_fn : functor<rule::inexact, cost::heavy> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    return L(1) / simd::sqrt(x);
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
