// Evenly spaced values, as functions of their index.
#pragma once

#include "etl_like/op/functor.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// A power of two that brings huge ends down to where their distance, times any count, is finite.
inline double headroom_for(double first, double last) {
  return simd::maximum(simd::abs(first), simd::abs(last)) > 0x1p950 ? 0x1p-66 : 1;
}

// Each half is measured from its own end, so a symmetric range gives symmetric values. Dividing last makes a value
// exact wherever it is a whole number.
struct linspace_fn : functor<rule::arithmetic, cost::division> {
  double first, last, gaps;
  double scale = headroom_for(first, last);

  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L index) const {
    const double low = first * scale, high = last * scale;
    const auto is_early = index + index < gaps;
    const L steps = simd::select(is_early, index, index - gaps);
    const L value = simd::select(is_early, L(low), L(high)) + steps * (high - low) / gaps;
    const L inner = simd::select(index + index == gaps, L((low + high) / 2), value) * (1 / scale);
    return simd::select(index == 0, L(first), simd::select(index == gaps, L(last), inner));
  }
};

// The same, truncated, for 64-bit integers, which a double cannot hold.
template <class T>
struct integer_linspace_fn : functor<rule::arithmetic, cost::division> {
  T first;
  std::int64_t direction, gaps;
  std::uint64_t whole, rest;  // of the distance between the ends, divided by `gaps`

  integer_linspace_fn(T start, T stop, index_t count) : first(start), direction(stop < start ? -1 : 1), gaps(count) {
    const auto distance =
        static_cast<std::uint64_t>(std::max(start, stop)) - static_cast<std::uint64_t>(std::min(start, stop));
    whole = distance / static_cast<std::uint64_t>(gaps);
    rest = distance % static_cast<std::uint64_t>(gaps);
  }

  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(L index) const {
    // index * rest may overflow, so its quotient is estimated, and corrected by the small remainder.
    const double share = static_cast<double>(rest) / static_cast<double>(gaps);
    L quotient = simd::convert<index_t>(simd::convert<double>(index) * share + 0.5);
    const L left = simd::subtract(simd::multiply(index, L(rest)), simd::multiply(quotient, L(gaps)));
    quotient = quotient - simd::convert<index_t>(left < 0);
    const L distance = simd::add(simd::multiply(index, L(whole)), quotient);
    using result = simd::lanes_t<T, simd::width_of<L>>;
    const result value = simd::convert<T>(simd::add(L(first), simd::multiply(distance, L(direction))));
    // That is rounded towards `first`, and truncation rounds towards 0.
    const auto nears_zero = value != result(0) && (direction > 0 ? !(value > result(0)) : value > result(0));
    return simd::select(left != 0 && nears_zero, simd::add(value, result(direction)), value);
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
