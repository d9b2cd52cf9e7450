// The numbers by which the CPU's scheduler cuts work up.
#pragma once

#include "etl_like/core/element.hpp"

namespace etl_like::detail::cpu {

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
  index_t block_elements = 4096;      // of a strided operand, gathered at a time
  index_t stream_bytes = 16 << 20;    // from this size an output would only flush the cache
  index_t register_bytes = 64;        // the widest that products, sorts and masks may use, if the processor has them
  bool uses_dot_instructions = true;  // for narrow weights, likewise

  index_t product_vector_bytes = 64;        // a product's tiles are multiples of this on each side
  index_t product_depth = 768;              // terms that are summed in a register before they are added to a result
  index_t product_panel_bytes = 384 << 10;  // of the panels that a strip runs past
  index_t product_kept_bytes = 2 << 20;     // of panels that a thread keeps for its next tiles
  index_t product_tile_bytes = 128 << 10;   // of a product's results in a tile
  index_t task_multiplies = 1 << 18;        // the least that are worth waking a thread for

  bool operator==(const tuning&) const = default;
};

// The calling thread's. Tests shrink the sizes to reach every edge with small tensors.
inline tuning& current_tuning() {
  thread_local constinit tuning sizes;
  return sizes;
}

}  // namespace etl_like::detail::cpu
