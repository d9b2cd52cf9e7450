// Finds runs whose elements are all equal; see op/fold.hpp. It reads a run a second time, but stops at the first
// difference, so the sweeps themselves carry no test.
#pragma once

#include "etl_like/op/fold.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// So many equal values add exactly, whatever they are. The fourth undoes the rounding of the third.
constexpr bool always_add_exactly(index_t count) { return count <= 2 || count == 4; }

// A value that ends in 12 zero bits, as 0 and small whole numbers do, adds to itself exactly for the length of a run.
template <class T, int N>
ETL_LIKE_INLINE auto sum_may_round(simd::pack<T, N> x) {
  return (simd::reinterpret<signed_t<sizeof(T)>>(x) & 0xfff) != 0;
}

// In both, read(row, column, valid) gives N lanes of T, of which `valid` count. A value of 0 stands for none found.

// The value of all the elements.
template <class T, int N, class Read>
ETL_LIKE_INLINE T constant_of_rows(index_t rows, index_t columns, Read read) {
  simd::pack<T, N> first = 0;
  for (index_t row = 0; row < rows; ++row) {
    for (index_t column = 0; column < columns; column += N) {
      const auto valid = static_cast<int>(std::min<index_t>(N, columns - column));
      const simd::pack<T, N> values = read(row, column, valid);
      if (row == 0 && column == 0) first = simd::lane_of<0>(values);
      if (simd::any((values != first || !sum_may_round(first)) && simd::iota<std::int32_t, N>() < valid)) return 0;
    }
  }
  return simd::lane_of<0>(first);
}

// The value of each column, in `found`, which has room for a last, partial vector. False if there is none.
template <class T, int N, class Read>
ETL_LIKE_INLINE bool constants_of_columns(index_t rows, index_t columns, Read read, T* found) {
  bool has_any = false;
  for (index_t column = 0; column < columns; column += N) {
    const auto valid = static_cast<int>(std::min<index_t>(N, columns - column));
    const simd::pack<T, N> first = read(0, column, valid);
    auto same = sum_may_round(first) && simd::iota<std::int32_t, N>() < valid;
    index_t row = rows;
    do {
      same = same && read(--row, column, valid) == first;
    } while (simd::any(same) && row > 1);
    has_any = has_any || simd::any(same);
    simd::store_raw(reinterpret_cast<std::byte*>(found + column), simd::select(same, first, {0}));
  }
  return has_any;
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
