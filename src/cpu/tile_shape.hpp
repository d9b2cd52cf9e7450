// Chooses the extents of a tile, and how tiles are shared among tasks.
#pragma once

#include "tiling.hpp"

namespace etl_like::detail::cpu {

struct tile_request {
  int leader;
  axis_set whole;    // the leader's axes that must not be cut
  index_t elements;  // the size to aim for
  index_t run;       // the adjacent elements to aim for, even if that makes the tile larger
  index_t depth;     // the elements to aim for behind each result of a column reduction
};

// The tiling's axes and leader. `pending` flags the stages that may join it.
tiling shape_tile(const graph& g, const tile_request& request, std::span<const bool> pending);

// The same tiling, but with this axis of the leader cut into about so many even tiles.
tiling cut_into(const graph& g, const tiling& t, int axis, index_t tiles);

// How many adjacent elements of the leader a tile holds.
index_t run_of(const graph& g, const tiling& t);

bool is_worth_threads(const graph& g, const tuning& sizes, const tiling& t);

// Sets each axis's `parts`.
void share_among_tasks(const graph& g, const tuning& sizes, tiling& t);

}  // namespace etl_like::detail::cpu
