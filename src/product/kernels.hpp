// The innermost loops of products. src/lanes/products.cpp compiles them for each width of register, and the widest that
// the processor has is chosen at run time.
#pragma once

#include "etl_like/plan/stage.hpp"

namespace etl_like::detail::cpu {

// Elements at `at + i * row + j * column`, in bytes.
struct matrix {
  index_t at, row, column;
  dtype type;

  matrix from(index_t i, index_t j) const { return {at + i * row + j * column, row, column, type}; }
  matrix transposed() const { return {at, column, row, type}; }
  bool operator==(const matrix&) const = default;
};

// c[m, n] = a[m, k] · b[k, n], summed in c's type.
struct matrices {
  index_t m, n, k;
  matrix a, b, c;
  bool add = false;  // to what c holds

  matrices transposed() const { return {n, m, k, b.transposed(), a.transposed(), c.transposed(), add}; }
};

// Products that lie at equal steps from the first.
struct matrix_series {
  matrices first;
  index_t count = 1, a_step = 0, b_step = 0, c_step = 0;
  bool stream = false;  // write past the cache
};

// Rows that a kernel takes at a time. It is a multiple of every tile's height, and of every register's lanes.
inline constexpr index_t strip_rows = 48;

// Lines to fetch while a strip is multiplied: one address for each row, which moves by `step` every `depth` terms.
struct look_ahead {
  static constexpr index_t depth = 16;

  index_t at[strip_rows];
  index_t step;
};

// Sets a vector of a panel from a plane: lane i is i steps past `from` if bit i of `lanes` is set, and else 0.
struct window_move {
  index_t to, from;  // offsets in bytes
  unsigned lanes;
  bool merges;  // with the lanes that an earlier move has set
};

// The same moves from each of several planes.
struct window_moves {
  index_t to, to_step, from, from_step, planes;
  index_t step;  // in elements
  const window_move *first, *last;
};

// Taps that lie one below another.
struct tap_stack {
  index_t offset, count;
};

// Each result is the sum of its taps times their weights, which are in the stacks' order. The plane's rows are `pitch`
// bytes apart, and loads may run on for filter_margin bytes.
struct filter_job {
  index_t origin, pitch, to, to_row, rows, columns;
  const tap_stack *first, *last;
  const void* weights;
};

// Tap t of element i lies i elements past origin + offsets[t]. Loops may run on for filter_margin bytes.
struct filter_taps {
  index_t origin;
  const index_t* offsets;
  index_t count, length;  // of the taps, and of the elements
};

// For one type of sum. Unless it says otherwise, each takes only that type. A factor may also have a narrower
// floating type, or beside float a short_integer's.
struct product_kernels {
  index_t lanes;    // in a register
  index_t vectors;  // in the widest panel

  // A strip by a panel: m is at most strip_rows, n is whole vectors, and the rows of b and c are adjacent.
  void (*multiply_strip)(const matrices&, const look_ahead&);
  // With lanes along k, on which a and b are adjacent. a may have any factor's type.
  void (*multiply_dots)(const matrices&);
  // With nothing packed. The rows of c are adjacent, and k is at most small_depth.
  void (*multiply_small)(const matrix_series&);

  // From any factor's type and layout to adjacent rows, which are filled out with zeros to whole vectors.
  void (*pack)(const matrix& to, const matrix& from, index_t rows, index_t columns);
  // From adjacent rows to any layout.
  void (*unpack)(const matrix& to, const matrix& from, index_t rows, index_t columns, bool add);
  void (*gather_windows)(const window_moves&);
  // Its transpose, which adds. It may add 0 to elements up to scatter_margin bytes outside the planes.
  void (*scatter_windows)(const window_moves&);

  // Raises `top` to the greatest of the scores, replaces each by exp(score - top), and returns their sum. While `top`
  // is minus infinity they become 0.
  double (*exponentiate)(void* scores, index_t count, double& top);

  void (*apply_taps)(const filter_job&);
  // Adds to each tap's total the sum of its elements times their factors, which go on as zeros.
  void (*sum_taps)(const filter_taps&, index_t factors, double* totals);
};

inline constexpr index_t small_depth = 32, scatter_margin = 128, filter_margin = 256;

template <int Bytes>
struct compiled_products {
  static const product_kernels for_float, for_double;
};

// For sums in float or double, on registers of at most this many bytes.
const product_kernels& product_kernels_for(dtype type, index_t most_bytes);

}  // namespace etl_like::detail::cpu
