// Loads that widen. Reading each register's share from memory spares the shuffles that would split one narrow load.
#pragma once

#include "etl_like/simd/memory.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA::simd {

// N elements of type T as lanes of To. With a count, the other lanes are 0.
template <class To, class T, int N, std::same_as<int>... Count>
ETL_LIKE_INLINE lanes_t<To, N> load_as(const std::byte* from, Count... count) {
  if constexpr (sizeof...(Count) == 0 && is_split<To, N> && sizeof(T) < sizeof(To)) {
    return {load_as<To, T, N / 2>(from), load_as<To, T, N / 2>(from + N / 2 * sizeof(T))};
  } else {
    return convert<To>(load<T, N>(from, count...));
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA::simd
