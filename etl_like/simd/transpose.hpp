// Transposes a square whose rows are registers.
#pragma once

#include <cstddef>

#include "etl_like/simd/memory.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA::simd {

// As `interleave`, within each run of Side lanes.
template <int First, std::size_t Side, class Register, std::size_t... I>
ETL_LIKE_INLINE Register interleave_runs(Register a, Register b, std::index_sequence<I...>) {
  return shuffled<(First + I / Side * Side + I % Side / 2 + I % 2 * sizeof...(I))...>(a, b);
}

// Steps count bytes. A perfect shuffle of the rows, done log2(side) times, is the transpose. A second square, from
// below the first, ends up beside it.
template <class T, int RowBytes = 16, int Squares = 1>
ETL_LIKE_INLINE void transpose_square(std::byte* to, index_t to_step, const std::byte* from, index_t from_step) {
  constexpr int side = RowBytes / sizeof(T);
  constexpr std::make_index_sequence<side * Squares> lanes;
  register_t<T, side * Squares> rows[side], next[side];
#pragma GCC unroll 16
  for (int i = 0; i < side; ++i) {
    if constexpr (Squares == 1) {
      __builtin_memcpy(&rows[i], from + i * from_step, RowBytes);
    } else {
      rows[i] = load_halves<T, 2 * side>(from + i * from_step, from + (side + i) * from_step).v;
    }
  }
#pragma GCC unroll 4
  for (int round = 1; round < side; round *= 2) {
#pragma GCC unroll 8
    for (int i = 0; i < side / 2; ++i) {
      next[2 * i] = interleave_runs<0, side>(rows[i], rows[i + side / 2], lanes);
      next[2 * i + 1] = interleave_runs<side / 2, side>(rows[i], rows[i + side / 2], lanes);
    }
#pragma GCC unroll 16
    for (int i = 0; i < side; ++i) rows[i] = next[i];
  }
#pragma GCC unroll 16
  for (int i = 0; i < side; ++i) __builtin_memcpy(to + i * to_step, &rows[i], sizeof rows[i]);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA::simd
