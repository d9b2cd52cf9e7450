// Groups stages into passes. A pass cuts some axes into tiles, and runs all its stages on a tile before the next.
#pragma once

#include "graph.hpp"

namespace etl_like::detail::cpu {

// One for each stage.
using flags = inline_vector<bool, 32>;

struct tiled_axis {
  label name;
  index_t extent;
  index_t tile;
  index_t parts = 1;  // how many tasks share the axis

  index_t tiles() const { return ceil_divide(extent, tile); }
};

// Everything here follows from shapes and strides, never from the number of threads.
struct tiling {
  inline_vector<tiled_axis, max_rank> axes;  // innermost first; only a recomputed member may lack one
  inline_vector<int, 12> members;            // stages, in the program's order
  int leader = 0;                            // the first product, or else the largest member

  bool has(int s) const;
  // Whether the stage has the axes to be a member.
  bool covers(const graph& g, int s) const;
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
};

// The candidates whose pending operands come, tile by tile, from other such candidates.
flags joinable(const graph& g, const flags& pending, flags candidates, const tiling& t);
// Makes those the members, but for recomputed maps that none of them reads.
void gather(const graph& g, const flags& pending, const flags& candidates, tiling& t);

// The sets of the leader's axes that are worth keeping whole: none, those of one reduction, and those of the first few.
inline_vector<axis_set, 8> axes_to_keep(const graph& g, int leader, const flags& among);

// Whether copying an operand that an output would spoil is cheaper than holding the output back.
bool is_worth_rescuing(const stage& reader, const access& operand, const stage& output);

std::vector<tiling> choose_passes(const graph& g, const tuning& sizes);

}  // namespace etl_like::detail::cpu
