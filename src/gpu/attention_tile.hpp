// A block's square of attention's scores, which lives in registers, and the two products that make and use it.
#pragma once

#include <cmath>

#include "etl_like/gpu/block.hpp"
#include "etl_like/gpu/tile.hpp"
#include "etl_like/nn/attention_plan.hpp"
#include "etl_like/op/random.hpp"

namespace etl_like::detail::device {

// The threads form a lattice, and each has every 16th row and column of a square.
inline constexpr int lattice = 16, per_thread = 4, square_side = lattice * per_thread, slab = 16;
inline constexpr int square_pitch = square_side + 1;  // so that writing down a column meets every bank

template <class T>
using square = T[per_thread][per_thread];
template <class T>
inline constexpr std::size_t square_bytes = sizeof(T) * (square_side + slab) * square_pitch;

ETL_LIKE_DEVICE int own_row(int i) { return thread_index() / lattice + i * lattice; }
ETL_LIKE_DEVICE int own_column(int j) { return thread_index() % lattice + j * lattice; }

template <class Visit>
ETL_LIKE_DEVICE void each_of_square(Visit visit) {
  ETL_LIKE_UNROLL
  for (int i = 0; i < per_thread; ++i) {
    ETL_LIKE_UNROLL
    for (int j = 0; j < per_thread; ++j) visit(i, j);
  }
}

// A matrix of any real type, with zeros past its ends. Strides count bytes.
struct any_matrix {
  index_t origin, rows, columns, row_step, column_step;
  dtype type;

  template <class T>
  ETL_LIKE_DEVICE T at(index_t row, index_t column) const {
    if (row >= rows || column >= columns) return 0;
    const index_t address = origin + row * row_step + column * column_step;
    if (type == dtype_of<T>) return at_address<T>(address);
    switch (type) {
      case dtype::boolean: return at_address<bool>(address) ? T{0} : simd::lowest<T>;  // as a mask adds it
      case dtype::int8: return at_address<std::int8_t>(address);
      case dtype::uint8: return at_address<std::uint8_t>(address);
      case dtype::int16: return at_address<std::int16_t>(address);
      case dtype::float16: return static_cast<float>(at_address<half>(address));
      case dtype::bfloat16: return static_cast<float>(at_address<bfloat16>(address));
      default: return at_address<float>(address);
    }
  }
};

// Adds a[top + row] · b[left + column] to each of the square.
template <class T>
ETL_LIKE_DEVICE void add_dot_products(square<T>& totals, const any_matrix& a, index_t top, const any_matrix& b,
                                      index_t left) {
  T* const of_a = static_cast<T*>(shared_memory());
  T* const of_b = of_a + slab * square_pitch;
  ETL_LIKE_NO_UNROLL
  for (index_t first = 0; first < a.columns; first += slab) {
    ETL_LIKE_UNROLL
    for (int i = 0; i < per_thread; ++i) {
      of_a[own_column(0) * square_pitch + own_row(i)] = a.at<T>(top + own_row(i), first + own_column(0));
      of_b[own_column(0) * square_pitch + own_row(i)] = b.at<T>(left + own_row(i), first + own_column(0));
    }
    sync_block();
    if (top + own_row(0) < a.rows) {
      for (int at = 0; at < slab * square_pitch; at += square_pitch)
        each_of_square([&](int i, int j) { totals[i][j] += of_a[at + own_row(i)] * of_b[at + own_column(j)]; });
    }
    sync_block();
  }
}

// Adds the weights times the square of x at (top, left). A masked weight adds nothing, whatever it meets. Only the
// first `rows` of the totals are wanted.
template <class T>
ETL_LIKE_DEVICE void add_weighed(square<T>& totals, index_t rows, const square<T>& weights, const any_matrix& x,
                                 index_t top, index_t left) {
  T* const of_weights = static_cast<T*>(shared_memory());
  T* const of_x = of_weights + square_side * square_pitch;
  each_of_square([&](int i, int j) { of_weights[own_column(j) * square_pitch + own_row(i)] = weights[i][j]; });
  ETL_LIKE_NO_UNROLL
  for (int first = 0; first < square_side && top + first < x.rows; first += slab) {
    ETL_LIKE_UNROLL
    for (int j = 0; j < per_thread; ++j)
      of_x[own_row(0) * square_pitch + own_column(j)] = x.at<T>(top + first + own_row(0), left + own_column(j));
    sync_block();
    for (int k = 0; k < slab && own_row(0) < rows; ++k) {
      each_of_square([&](int i, int j) {
        const T weight = of_weights[(first + k) * square_pitch + own_row(i)],
                factor = of_x[k * square_pitch + own_column(j)];
        if (bit_cast<unsigned_t<sizeof(T)>>(weight) != bit_cast<unsigned_t<sizeof(T)>>(T{masked_weight<T>}))
          totals[i][j] += weight * factor;
      });
    }
    sync_block();
  }
}

// Every thread of a row of the square gets the row's total, or its greatest.
template <class T>
ETL_LIKE_DEVICE T total_of_row(T own) {
  return warp_merge(own, lattice, 1, [](T a, T b) { return a + b; });
}
template <class T>
ETL_LIKE_DEVICE T greatest_of_row(T own) {
  return warp_merge(own, lattice, 1, [](T a, T b) { return a < b ? b : a; });
}

}  // namespace etl_like::detail::device
