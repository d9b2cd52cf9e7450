// Random numbers as pure functions of a seed and an index, so any thread or device may compute any of them.
#pragma once

#include "etl_like/op/functor.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Output `index` of the SplitMix64 generator (Steele, Lea and Flood, 2014) whose state starts at `key`.
template <class L>
ETL_LIKE_FN ETL_LIKE_INLINE L split_mix(L key, L index) {
  L z = key + (index + 1) * 0x9e3779b97f4a7c15ULL;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
  return z ^ (z >> 31);
}

// No two indices give the same bits.
struct random_bits_fn : functor<rule::arithmetic, cost::heavy> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L key, L index) const {
    return split_mix(key, index);
  }
};

// A multiple of 2^-Digits in [0, 1), so that it is exact in a type with that many.
template <class Real, int Digits, class L>
ETL_LIKE_FN ETL_LIKE_INLINE auto unit_interval(L bits) {
  return simd::convert<Real>(simd::convert<signed_t<sizeof(Real)>>(bits >> (64 - Digits))) *
         (Real(1) / Real(1ULL << Digits));
}

template <class T>
struct uniform_fn : functor<rule::arithmetic, cost::heavy> {
  static constexpr int digits = std::numeric_limits<T>::digits;

  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(L key, L index) const {
    return unit_interval<compute_t<T>, digits>(split_mix(key, index));
  }
};

// Box and Muller's transform of two uniform numbers.
template <class T>
struct normal_fn : functor<rule::arithmetic, cost::heavy> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(L key, L index) const {
    using real = compute_t<T>;
    const auto radius = real(1) - uniform_fn<real>{}(key, L(index + index));
    const auto angle = real(6.283185307179586) * uniform_fn<real>{}(key, L(index + index + 1));
    return simd::sqrt(real(-2) * simd::log(radius)) * simd::cos(angle);
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
