// Groups stages into passes. A pass cuts some axes into tiles, and runs all its stages on a tile before the next.
#pragma once

#include "graph.hpp"

namespace etl_like::detail::cpu {

struct tiled_axis {
  label name;
  index_t extent;
  index_t tile;
  index_t parts = 1;  // how many tasks share the axis

  index_t tiles() const { return ceil_divide(extent, tile); }
};

// Everything here follows from shapes and strides, never from the number of threads.
struct tiling {
  inline_vector<tiled_axis, max_rank> axes;  // innermost first; every member has them all
  inline_vector<int, 12> members;            // stages, in the program's order
  int leader = 0;                            // the largest member

  bool has(int s) const;
  index_t tiles() const;
  index_t tasks() const;
  axis_array tile_extents(const graph& g, int s) const;
  // The elements of a stage, or of its result, in a whole tile.
  index_t tile_elements(const graph& g, int s) const;
  index_t tile_results(const graph& g, int s) const;
  // Whether a reduced axis is cut, so that the result is whole only when the pass ends.
  bool splits(const graph& g, int s) const;
  // How many sets of partial states a split stage has.
  index_t partials(const graph& g, int s) const;
  // Whether each task has a set to itself, which it can start in its own cache.
  bool has_own_partials(const graph& g, int s) const { return partials(g, s) == tasks(); }
};

std::vector<tiling> choose_passes(const graph& g, const tuning& sizes);

}  // namespace etl_like::detail::cpu
