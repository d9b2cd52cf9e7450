// Comparisons, predicates and choice.
#pragma once

#include "etl_like/op/functor.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

#define ETL_LIKE_PREDICATE_FUNCTOR(name, op, ...)                 \
  struct name##_fn : functor<__VA_ARGS__> {                       \
    template <class A, class B>                                   \
    ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(A a, B b) const { \
      return a op b;                                              \
    }                                                             \
  };
ETL_LIKE_PREDICATE_FUNCTOR(equal, ==, rule::predicate)
ETL_LIKE_PREDICATE_FUNCTOR(not_equal, !=, rule::predicate)
ETL_LIKE_PREDICATE_FUNCTOR(less, <, rule::predicate, cost::cheap, domain::real)
ETL_LIKE_PREDICATE_FUNCTOR(less_equal, <=, rule::predicate, cost::cheap, domain::real)
ETL_LIKE_PREDICATE_FUNCTOR(greater, >, rule::predicate, cost::cheap, domain::real)
ETL_LIKE_PREDICATE_FUNCTOR(greater_equal, >=, rule::predicate, cost::cheap, domain::real)
ETL_LIKE_PREDICATE_FUNCTOR(logical_and, &&, rule::logical)
ETL_LIKE_PREDICATE_FUNCTOR(logical_or, ||, rule::logical)
#undef ETL_LIKE_PREDICATE_FUNCTOR

struct logical_not_fn : functor<rule::logical> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    return !x;
  }
};

// Compares a uint64 with an int64 by value, though no type holds both.
template <class Compare>
struct mixed_sign_fn : functor<rule::predicate> {
  template <class A, class B>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(A a, B b) const {
    const auto p = simd::convert<std::int64_t>(a);
    const auto q = simd::convert<std::int64_t>(b);
    using lanes = std::remove_const_t<decltype(p)>;
    // With a top bit set, the unsigned one is huge or the signed one negative: either way the unsigned is greater.
    const auto settled = p < lanes(0) || q < lanes(0);
    const lanes first(std::is_unsigned_v<simd::scalar_t<A>> ? 1 : 0);
    return Compare{}(simd::select(settled, first, p), simd::select(settled, lanes(1) - first, q));
  }
};

struct isnan_fn : functor<rule::predicate> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(L x) const {
    return not_equal_fn{}(x, x);
  }
};

struct isinf_fn : functor<rule::predicate> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(L x) const {
    if constexpr (simd::is_complex<L>) {
      return (*this)(x.re) || (*this)(x.im);
    } else if constexpr (std::is_floating_point_v<simd::scalar_t<L>>) {
      return simd::abs(x) == L(simd::highest<simd::scalar_t<L>>);
    } else {
      return isnan_fn{}(x);
    }
  }
};

struct isfinite_fn : functor<rule::predicate> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(L x) const {
    return !(isnan_fn{}(x) || isinf_fn{}(x));
  }
};

struct signbit_fn : functor<rule::predicate, cost::cheap, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(L x) const {
    if constexpr (std::is_floating_point_v<simd::scalar_t<L>>) {
      return simd::bits_of(x) < 0;
    } else {
      return less_fn{}(x, L(0));
    }
  }
};

struct where_fn : functor<rule::arithmetic> {
  template <class Mask, class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(Mask condition, L a, L b) const {
    return simd::select(condition, a, b);
  }
  static constexpr auto slopes(auto, auto condition, auto, auto) {
    return slope::each(slope::zero{}, condition, !condition);
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
