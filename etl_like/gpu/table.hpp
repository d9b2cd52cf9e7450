// What the scheduler tells the general kernel. A kernel is compiled for a formula's kinds of stage, and its one
// argument is a table of the steps to run, so shapes, layouts and fusion are all decided at run time, by code that is
// not a template.
//
// A step is a step_header, its tracks, its kept and then its reduced axes, and at `payload` its stage. The tracks are
// the stage's operands, then the `extra_tracks`. An axis is a divider and then one stride for each track.
#pragma once

#include <cstddef>
#include <cstdint>

#include "etl_like/gpu/tuning.hpp"

namespace etl_like::detail::device {

// A tile is `packs` packs of `columns` elements, and element i is in pack i / columns.
struct tile_shape {
  int columns, packs;

  friend constexpr bool operator==(tile_shape, tile_shape) = default;
};

// From the sizes of the widest element in memory, the widest value computed, and the reducer's state.
constexpr tile_shape tile_for(int stored_bytes, int widest_bytes, int state_bytes = 0) {
  int columns = tuning::pack_bytes / stored_bytes;
  while (columns > 1 &&
         (2 * columns * widest_bytes > tuning::tile_bytes || columns * state_bytes > tuning::state_bytes))
    columns /= 2;
  const int fitting = tuning::tile_bytes / widest_bytes;
  const int packs = (fitting < tuning::tile_elements ? fitting : tuning::tile_elements) / columns;
  return {columns, packs < 2 ? 2 : packs > 4 ? 4 : packs};
}

// What stage::kernel points to.
struct formula_kernels {
  const void* general;
  const void* rows;  // null if no stage runs on rows
  tile_shape row_tile;
  bool may_fuse;  // The row kernel has slots.
};

// Divides numbers under 2^63 by a multiplication and a shift (Granlund and Montgomery, 1994).
struct divider {
  std::uint64_t divisor, multiplier, shift;

  __extension__ using wide = unsigned __int128;

  static divider by(index_t value) {
    const auto divisor = static_cast<std::uint64_t>(value);
    std::uint64_t shift = 0;
    while ((std::uint64_t{1} << shift) < divisor) ++shift;
    return {divisor, static_cast<std::uint64_t>((wide{(std::uint64_t{1} << shift) - divisor} << 64) / divisor) + 1,
            shift};
  }

  ETL_LIKE_FN std::uint64_t quotient(std::uint64_t number) const {
    return (static_cast<std::uint64_t>(wide{number} * multiplier >> 64) + number) >> static_cast<int>(shift);
  }
};

// Something that moves with the index: an address, a counter, or the distance to the end of an axis.
struct track {
  index_t origin, column_step, pack_step;
  std::int32_t shared_bytes;  // If not 0, it is an offset into a result that each block holds this much of.
  std::int32_t is_wide;       // Each pack is contiguous, aligned and in device memory.
};

// After the operands: the result, and what is left of the axes along which a tile's columns and packs lie.
inline constexpr int result_track = 0, columns_left_track = 1, packs_left_track = 2, extra_tracks = 3;

// A split reduction takes two launches: one leaves partial states, and the next merges them in a fixed order.
enum class phase { whole, to_partials, from_partials };

// Indices count tiles. A block takes `span` kept ones, and each of those has a group of threads across the reduced
// ones. No field is under 32 bits, the least that AMD's scalar unit loads.
struct step_header {
  index_t kept_tiles, reduced_tiles, span;
  index_t count;     // of the elements in each result
  index_t partials;  // the address of [split][kept tile][adjacent part][column] states
  std::uint32_t splits, adjacent_parts, kept_blocks;
  int kind, bytes, payload;
  int kept_rank, reduced_rank;
  int group_log2, stride_log2;  // of the threads in a group, and of their distance apart
  int along_row;                // A tile's columns belong to one result, and not each to its own.
  phase part;
};

struct table {
  static constexpr std::size_t alignment = 16;

  alignas(alignment) unsigned char bytes[4000];
  int used;
};

}  // namespace etl_like::detail::device
