// Transposes a square whose rows are registers.
#pragma once

#include <cstddef>

#include "etl_like/simd/pack.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA::simd {

// a[First], b[First], a[First + 1], b[First + 1], ...
template <int First, class Register, std::size_t... I>
ETL_LIKE_INLINE Register interleave(Register a, Register b, std::index_sequence<I...>) {
  return shuffled<(First + I / 2 + I % 2 * sizeof...(I))...>(a, b);
}

// Steps count bytes. A perfect shuffle of the rows, done log2(side) times, is the transpose.
template <class T, int RowBytes = 16>
ETL_LIKE_INLINE void transpose_square(std::byte* to, index_t to_step, const std::byte* from, index_t from_step) {
  constexpr int side = RowBytes / sizeof(T);
  register_t<T, side> rows[side], next[side];
#pragma GCC unroll 16
  for (int i = 0; i < side; ++i) __builtin_memcpy(&rows[i], from + i * from_step, RowBytes);
#pragma GCC unroll 4
  for (int round = 1; round < side; round *= 2) {
#pragma GCC unroll 8
    for (int i = 0; i < side / 2; ++i) {
      next[2 * i] = interleave<0>(rows[i], rows[i + side / 2], std::make_index_sequence<side>{});
      next[2 * i + 1] = interleave<side / 2>(rows[i], rows[i + side / 2], std::make_index_sequence<side>{});
    }
#pragma GCC unroll 16
    for (int i = 0; i < side; ++i) rows[i] = next[i];
  }
#pragma GCC unroll 16
  for (int i = 0; i < side; ++i) __builtin_memcpy(to + i * to_step, &rows[i], RowBytes);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA::simd
