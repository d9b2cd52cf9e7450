// The line between a formula's kernels, compiled in the user's file, and the scheduler, compiled once in the library.
// A kernel sees only a block of rows whose elements are adjacent or all the same; the scheduler arranges the rest.
#pragma once

#include "etl_like/plan/program.hpp"

namespace etl_like::detail::cpu {

inline constexpr index_t cache_line = 64;

constexpr index_t ceil_divide(index_t a, index_t b) { return (a + b - 1) / b; }
constexpr index_t round_up(index_t a, index_t multiple) { return ceil_divide(a, multiple) * multiple; }

// Steps count bytes. `column_step` is the element's size or 0, or anything for a counter.
struct block_operand {
  index_t at, row_step, column_step;

  block_operand from(index_t row, index_t column) const {
    return {at + row * row_step + column * column_step, row_step, column_step};
  }
  bool operator==(const block_operand&) const = default;
};

// A core fetches about a fifth more from memory when it follows this many distant addresses at once than when it
// follows one, so reductions read that many rows, or parts of a row, in turn.
inline constexpr int streams = 4;

// Each operand may bring an address of its own, and eight at once are up to a tenth slower than four.
constexpr int streams_along_rows(int operands) { return operands > 1 ? streams / 2 : streams; }

struct block {
  const void* payload;
  const block_operand* operands;
  block_operand result;  // elements for a map, states for a reduction
  index_t rows, columns;
  bool stream;            // write past the cache
  index_t prefetch;       // an address to prefetch from, moving through it as through the block; or 0
  bool in_cache = false;  // what varies from row to row is, so a kernel may walk it in any order
  bool finishes = false;  // the rows are all that a column reduction has, and `result` holds results, not states
};

// The most rows that a block may have if it finishes.
inline constexpr index_t most_finished_rows = 64;

struct kernel_table {
  int lanes;  // in a register
  int step;   // elements in a turn of the main loop

  void (*map)(const block&);  // null for a reduction, which has all the rest

  int state_bytes;
  void (*reduce_rows)(const block&);     // merges each row into its state
  void (*reduce_columns)(const block&);  // merges each column into its state
  // Sets adjacent states to the reducer's identity.
  void (*start)(const void* payload, void* states, index_t count);
  void (*merge)(const block&);  // merges the states of operand 0 into the result's; any steps
  // Turns `count` adjacent states, each of which took `reduced` elements, into adjacent results.
  void (*finish)(const void* payload, const void* states, index_t count, index_t reduced, void* results);

  bool copies = false;      // its map only copies its one operand
  bool can_finish = false;  // reduce_columns takes blocks that finish
};

// Sizes that shape a schedule. They are constants, and not the machine's, because a sum's bits depend on its tiles.
struct tuning {
  bool fuse = true;                     // false runs each stage as a pass of its own, storing every result
  index_t flat_elements = 32768;        // up to this, a statement may take the short cut of direct.hpp
  index_t tile_elements = 16384;        // for stages that take turns on a tile
  index_t lone_tile_elements = 262144;  // for one stage, which needs nothing kept in cache
  index_t run_bytes = 4096;             // of adjacent memory, for the prefetchers
  index_t least_run_bytes = 128;
  index_t column_depth = 64;         // rows that a column reduction takes before it merges
  index_t reread_bytes = 2 << 20;    // of input that a tile may read again, from a core's share of the last cache
  index_t buffer_bytes = 512 << 10;  // of a tile's own results
  index_t small_bytes = 256 << 10;   // up to this, fusing is worth having few tiles
  index_t least_tiles = 8;
  index_t task_elements = 32768;  // the least work that is worth waking a thread for
  index_t most_tasks = 128;
  index_t block_elements = 4096;    // of a strided operand, gathered at a time
  index_t stream_bytes = 16 << 20;  // from this size an output would only flush the cache
  index_t register_bytes = 64;      // the widest that products, sorts and masks may use, if the processor has them

  index_t product_vector_bytes = 64;        // a product's tiles are multiples of this on each side
  index_t product_depth = 768;              // terms that are summed in a register before they are added to a result
  index_t product_panel_bytes = 384 << 10;  // of the panels that a strip runs past
  index_t product_kept_bytes = 2 << 20;     // of panels that a thread keeps for its next tiles
  index_t product_tile_bytes = 128 << 10;   // of a product's results in a tile
  index_t task_multiplies = 1 << 18;        // the least that are worth waking a thread for
};

// The calling thread's. Tests shrink the sizes to reach every edge with small tensors.
inline tuning& current_tuning() {
  thread_local constinit tuning sizes;
  return sizes;
}

extern const tiler the_tiler;

// Calls body(context, begin, end) on pieces of [0, count), in the caller's task arena.
void parallel_for(index_t count, void (*body)(const void*, index_t, index_t), const void* context);

template <class Body>
void parallel_for(index_t count, const Body& body) {
  parallel_for(
      count, [](const void* context, index_t begin, index_t end) { (*static_cast<const Body*>(context))(begin, end); },
      &body);
}

}  // namespace etl_like::detail::cpu
