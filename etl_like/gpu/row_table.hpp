// What the scheduler tells the row kernel, which runs the launches whose steps all walk the same rows of adjacent
// columns. A group of threads takes a row, and each thread takes the same columns through every step. So it can hold
// what a later step needs in slots of shared memory that no other thread touches.
//
// The table is a row_grid and then the steps. A step is a row_step, its operands, a memo for each site, and its stage.
#pragma once

#include "etl_like/gpu/table.hpp"

namespace etl_like::detail::device {

// A row's positions count from the aligned address at or before its first column, which lies `shift` positions in. A
// long row is cut into segments of `length` positions, and each has a block.
struct alignas(table::alignment) row_grid {
  int columns, rows, segments;
  int length, packs;  // of a segment, and of a thread's part of it
  int group_log2;
  int first_shift, shift_step;  // both modulo a pack's columns
};

// From `one` on, a whole row has the same value.
enum class source : std::int32_t {
  packs,     // adjacent and aligned in memory
  elements,  // any others in memory
  held,
  one,  // in memory
  held_one
};

// A slot is an offset into shared memory.
inline constexpr int no_slot = 0;

// An offset is a product of unsigned 32-bit numbers, so `origin` is the address of the column this far before the
// first.
inline constexpr int column_bias = tuning::pack_bytes;

struct row_access {
  index_t origin;
  std::uint32_t row_stride, column_stride;
  source kind;
  int slot;       // where it is held
  int keep_slot;  // where to hold it for later steps
};

struct alignas(table::alignment) row_step {
  int kind, bytes;
  int is_per_row;    // It maps one value for each row.
  int waits;         // It overwrites what other threads of its group may have yet to read.
  index_t partials;  // the address of [segment][row] states, if there are several segments
  row_access result;
};

// A site's memo is no_slot, the slot to keep its values in, or minus the slot to recall them from.
using memo = std::int32_t;

ETL_LIKE_FN constexpr std::size_t row_payload_offset(std::size_t operands, std::size_t sites) {
  const std::size_t end = sizeof(row_step) + operands * sizeof(row_access) + sites * sizeof(memo);
  return (end + table::alignment - 1) / table::alignment * table::alignment;
}

}  // namespace etl_like::detail::device
