// The innermost loops of products with a narrow weight. src/lanes/narrow.cpp compiles a table for each format, width of
// register and set of instructions.
#pragma once

#include "etl_like/narrow/layout.hpp"
#include "kernels.hpp"

namespace etl_like::detail::cpu {

// Rows of the other operand, as a table's `round` leaves them: each is its blocks, end to end.
struct rounded_rows {
  index_t at, row;
};

// c[rows, panels × 16] = x · the transpose of some panels. The rows of c are adjacent.
struct narrow_job {
  narrow_matrix weight;
  index_t first_panel, panels, rows;
  rounded_rows x;
  index_t c, c_row;
};

struct narrow_kernels {
  index_t rounded_bytes;  // of a block

  // From floats whose rows or columns are adjacent.
  void (*round)(const rounded_rows& to, const matrix& from, index_t rows, index_t terms);
  void (*multiply)(const narrow_job&);
  // Writes a block of a panel as floats, [32 terms, 16 outputs].
  void (*widen)(float* to, const narrow_matrix& weight, index_t panel, index_t block);
};

template <int Bytes>
struct compiled_narrow {
  // `has_dots` says whether the processor has a dot-product instruction for the format.
  static const narrow_kernels& table(narrow_format format, bool has_dots);
};

}  // namespace etl_like::detail::cpu
