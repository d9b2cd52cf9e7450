// From a program to launches: steps.cpp orders the work, passes.cpp decides what shares a launch, loops.cpp spreads
// each step over threads, and schedule.cpp places results and writes the tables. Axes are numbered as in the program.
#pragma once

#include <span>
#include <vector>

#include "../plan/dependence.hpp"
#include "etl_like/gpu/runtime.hpp"
#include "etl_like/gpu/table.hpp"

namespace etl_like::detail::device {

constexpr index_t ceil_div(index_t a, index_t b) { return a == 0 ? 0 : (a - 1) / b + 1; }
constexpr index_t round_up(index_t a, index_t b) { return ceil_div(a, b) * b; }

enum class home { destination, scratch, shared };

// A live stage, or a copy that an overlap needs. An operand's `producer` is the `id` of a step.
struct step {
  int id;
  const stage* source;  // gives the extents
  const void* payload;
  int payload_bytes;
  bool copies;
  stage_facts facts;
  std::vector<access> operands;
  home where;
  access result;  // Outside the destination, its origin is an offset into scratch or shared memory.

  // In a pass of rows: an element's row is the sum of its indices times these.
  axis_array row_weights{};
  index_t shared_bytes = 0;

  bool reduces() const { return source->reduces(); }
  bool is_reduced(int axis) const { return contains(source->reduced, axis); }
  bool reads(const step& other) const;
  const void* kernel() const;
  // At most this much of a table.
  std::size_t table_bytes() const;
};

// In an order in which each may write its result without changing what a later one reads.
std::vector<step> ordered_steps(const program& p);

// Steps that run in one launch. If `rows` is 0 they are independent and of one shape, and each block takes the same
// elements of all of them. Otherwise each block takes a few rows through all the steps.
struct pass {
  std::span<step> steps;
  index_t rows = 0;
};

std::vector<pass> choose_passes(std::span<step> steps, properties chip);

// The access that moves the most memory, and so decides the order of the loops.
const access& leading_access(const step& s);
// The axes of more than one element, fastest in the leading access first.
std::vector<int> axes_by_speed(const step& s);

// Two axes of extent 1 that no access moves along, for a tile whose columns or packs have no axis to lie on.
inline constexpr int spare_column_axis = max_rank, spare_pack_axis = max_rank + 1;

// `tiles` tiles of `step` elements along `axis`, which stands for any axes merged into it.
struct loop {
  int axis;
  index_t extent, tiles, step;
};

struct loop_nest {
  std::vector<loop> kept, reduced;  // fastest first
  loop columns, packs;              // within a tile
  step_header header;
};

// The tiles of steps that share a nest.
loop_nest tile_loops(std::span<const step> steps);

// These set the header's groups and spans.
void spread_over_chip(loop_nest& nest, std::span<const step> steps, properties chip);
void spread_over_block(loop_nest& nest, index_t kept_tiles, properties chip);
void spread_partials(loop_nest& nest, properties chip);

// The threads that should share `tiles` adjacent tiles.
index_t threads_for_row(index_t tiles, properties chip);

// What writing the result of `writer` may do to an operand of `reader`.
inline hazard hazard_between(const step& writer, const step& reader, const access& operand) {
  return hazard_of(writer.result, extents_of(*writer.source), operand, extents_of(*reader.source));
}

const void* copy_kernel();

}  // namespace etl_like::detail::device
