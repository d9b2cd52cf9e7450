// From a program to launches: steps.cpp orders the work, and passes.cpp decides what shares a launch. rows.cpp and
// slots.cpp fit a pass to the row kernel, and loops.cpp spreads any other over the general kernel's threads. Then
// schedule.cpp places results, and tables.cpp writes the kernels' arguments. Axes are numbered as in the program.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <vector>

#include "../plan/dependence.hpp"
#include "etl_like/gpu/row_table.hpp"
#include "etl_like/gpu/runtime.hpp"
#include "etl_like/gpu/stage_facts.hpp"

namespace etl_like::detail::device {

constexpr index_t ceil_div(index_t a, index_t b) { return a == 0 ? 0 : (a - 1) / b + 1; }
constexpr index_t round_up(index_t a, index_t b) { return ceil_div(a, b) * b; }
constexpr index_t ceil_power(index_t value) {
  return static_cast<index_t>(std::bit_ceil(static_cast<std::uint64_t>(std::clamp<index_t>(value, 1, 1 << 30))));
}
constexpr int log2_of(index_t power) { return std::countr_zero(static_cast<std::uint64_t>(power)); }

enum class home { destination, scratch, shared };

// A live stage, or a copy that an overlap needs. An operand's `producer` is the `id` of a step.
struct step {
  int id;
  const program* segment;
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
  // Whether it reads a join that is not stored, and so runs in pieces.
  bool has_seams() const { return std::ranges::any_of(operands, &access::is_unstored); }
  const formula_kernels* kernel() const;
  // At most this much of a table.
  std::size_t table_bytes() const;
};

// Null if `a` reads no step's result.
inline const step* producer_of(const access& a, std::span<const step> steps) {
  return a.producer < 0 ? nullptr : &*std::ranges::find(steps, a.producer, &step::id);
}

// In an order in which each may write its result without changing what a later one reads.
std::vector<step> ordered_steps(const program& p);

// Steps that run in one launch. If `rows` is 0 they are independent, and unless they are `apart` they have one
// shape, and each block takes the same elements of all of them. Otherwise each block takes a few rows through all the
// steps.
struct pass {
  std::span<step> steps;
  index_t rows = 0;
  bool apart = false;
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
void spread_over_chip(loop_nest& nest, std::size_t steps, properties chip);
void spread_over_block(loop_nest& nest, index_t kept_tiles, properties chip);
void spread_partials(loop_nest& nest, properties chip);

// Two nests for a reduction whose packs would straddle its results, if it is large enough to gain by them. The first
// keeps a whole number of packs, and so several parts of each result; the second merges those.
std::optional<std::pair<loop_nest, loop_nest>> chain_rows(const loop_nest& nest, std::span<const step> steps,
                                                          properties chip);

// The blocks among which to split each of `blocks` blocks' results, when `group` threads share a result's `tiles`.
index_t split_count(index_t blocks, index_t tiles, index_t group, std::size_t steps, properties chip);

// The threads that should share `tiles` adjacent tiles.
index_t threads_for_row(index_t tiles, properties chip);

// A step as the row kernel takes it, without the addresses.
struct row_work {
  row_step header;
  std::vector<row_access> operands;
  std::vector<memo> memos;
};

struct row_plan {
  row_grid grid;
  index_t blocks, shared_bytes;
  std::vector<row_work> work;
};

// These fail if the row kernel cannot take the pass. `steps` are all of the program's.
std::optional<row_plan> plan_rows(const pass& g, std::span<const loop_nest> nests, std::span<const step> steps,
                                  properties chip);
bool assign_slots(row_plan& plan, const pass& g, std::span<const step> steps, properties chip);

struct launch_plan {
  std::span<step> steps;
  std::vector<loop_nest> nests;  // one for each step
  index_t shared_bytes = 0;
  std::optional<row_plan> rows = {};
  index_t stands_for = 0;  // the elements of the step whose largest piece it has

  const step_header& header() const { return nests.front().header; }
  const void* kernel() const { return rows ? steps.front().kernel()->rows : steps.front().kernel()->general; }
  index_t blocks() const {
    if (rows) return rows->blocks;
    const auto kept = [](const loop_nest& nest) { return index_t{nest.header.kept_blocks}; };
    return kept(*std::ranges::max_element(nests, {}, kept)) *
           (header().part == phase::to_partials ? header().splits : 1);
  }
};

void write_table(table& out, const launch_plan& launch, std::span<const step> steps, index_t scratch_address);

// What writing the result of `writer` may do to an operand of `reader`.
inline hazard hazard_between(const step& writer, const step& reader, const access& operand) {
  return hazard_of(*reader.segment, writer.result, extents_of(*writer.source), operand, extents_of(*reader.source));
}

inline bool overwrites_input(const step& writer, const step& reader) {
  return std::ranges::any_of(
      reader.operands, [&](const access& operand) { return hazard_between(writer, reader, operand) != hazard::none; });
}

const formula_kernels* copy_kernel();

}  // namespace etl_like::detail::device
