// Gives each axis of a loop its role.
#include "loop_nest.hpp"

#include <algorithm>
#include <numeric>

#include "../machine/copy.hpp"

namespace etl_like::detail::cpu {
namespace {

constexpr index_t short_row = 256;           // below this, the end of a row is a large share of its cost
constexpr index_t least_chained = 96;        // elements in a chained row
constexpr index_t most_chained = 2048;       // so that gathered rows stay in the first cache
constexpr index_t ample_row = 4 * tiny_row;  // long enough that a nearer axis beats a longer one
constexpr index_t flattened_row = 23;        // up to this, copying a row costs less than a kernel's turn on it
constexpr index_t least_rows = 8;            // to pay for gathering a row once

// The set after position `from` has moved down to `to`, and those between have moved up.
axis_set with_member_moved(axis_set set, int from, int to) {
  const axis_set moved = 1U << from, between = all_axes(from) & ~all_axes(to);
  const axis_set untouched = set & ~between & ~moved;
  return untouched | (set & between) << 1 | ((set & moved) != 0 ? 1U << to : 0U);
}

}  // namespace

bool loop_nest::arrange(const kernel_table& kernels, const tuning& sizes, bool finishes) {
  kernels_ = &kernels;
  merge_axes(0);
  if (rank == 0) insert_unit_axis(0);
  if (kernels.copies && !(std::ranges::all_of(operands, [&](const operand& o) { return is_adjacent(o); }) &&
                          (rank == 1 || extents[0] >= ample_row))) {
    if (is_adjacent(result()) || !try_picks()) arrange_copy();
    return true;
  }
  const bool has_lanes = rank > 1 && kernels.step > 1;
  narrow_ = has_lanes && try_chain();
  if (!narrow_ && try_picks()) return true;
  narrow_ = narrow_ || (has_lanes && try_flatten(sizes));
  if (!narrow_) {
    narrow_ = try_lanes_across_results();
    if (const int longest = largest_axis(1, false);
        !narrow_ && extents[0] <= tiny_row && longest > 0 && extents[longest] > 2 * extents[0]) {
      const int along = extents[1] >= ample_row ? 1 : longest;
      move_axis(along, 0);
      narrow_ = true;
    }
    choose_rows();
    insert_unit_axis(chained);
  }
  by_rows_ = reduces() && extents[chained] == 1 && contains(reduced, columns);
  kernel_ = !reduces() ? kernels.map : by_rows_ ? kernels.reduce_rows : kernels.reduce_columns;
  plan_gathers(sizes);
  if (is_quicker_by_elements()) {
    kernel_ = kernels.map_by_elements;
    drop_gathers();
  }
  return !finishes || try_finishing(sizes);
}

// As on a grid's edge column, or its red points. The costs are cycles for each element.
bool loop_nest::is_quicker_by_elements() const {
  constexpr double of_a_move = 1, of_a_shuffled_byte = 1.0 / 16, of_a_row = 30, of_an_operation = 0.25;
  constexpr index_t most_shuffled = 4;
  if (kernels_->map_by_elements == nullptr || extents[chained] > 1) return false;
  double gathering = 0;
  for (const operand& o : operands) {
    const index_t step = std::abs(o.strides[columns]);
    if (!o.gathered || (o.strides[rows] == 0 && extents[rows] > 1)) continue;
    if (extents[rows] > 1 && std::abs(o.strides[rows]) < step) return false;
    gathering += of_a_row / static_cast<double>(extents[columns]);
    gathering += step <= most_shuffled * o.bytes && &o != &result() ? of_a_shuffled_byte * o.bytes : of_a_move;
  }
  return gathering > of_an_operation * kernels_->cost;
}

void loop_nest::drop_gathers() {
  gathers_ = reuses_gathers_ = false;
  for (operand& o : operands) o.gathered = false;
  strip_columns_ = extents[columns];
  scratch_bytes_ = 0;
}

bool loop_nest::try_finishing(const tuning& sizes) {
  const axis_set beyond = reduced & ~(1U << rows);
  if (!kernels_->can_finish || extents[chained] != 1 || result().gathered || contains(reduced, columns) ||
      extents[rows] > std::min(strip_rows_, most_finished_rows) || (extents[rows] > 1 && !contains(reduced, rows)))
    return false;
  if (beyond != 0) {
    // As in a pool of 2 by 2.
    const int axis = std::countr_zero(beyond);
    const index_t depth = extents[rows] * extents[axis];
    const auto can_stack = [&](const operand& o) {
      return o.gathered || (o.strides[rows] == 0 && o.strides[axis] == 0);
    };
    if (!std::has_single_bit(beyond) || depth > most_finished_rows || !std::ranges::all_of(operands, can_stack))
      return false;
    move_axis(axis, rows + 1);
    stacks_ = true;
    strip_columns_ = std::min(extents[columns], round_up(ceil_divide(sizes.block_elements, depth), kernels_->step));
    scratch_bytes_ = 0;
    for (operand& o : operands) {
      o.scratch_offset = scratch_bytes_;
      if (o.gathered) scratch_bytes_ += round_up(strip_columns_ * depth * o.bytes, cache_line);
    }
  }
  return finishes_ = true;
}

const char* loop_nest::shape_name() const {
  return narrow_ ? "narrow" : !reduces() ? "element-wise" : by_rows_ ? "row" : "column";
}

bool loop_nest::is_adjacent(const operand& o) const {
  const bool is_result = &o == operands.end() - 1;
  return o.is_counter || o.strides[0] == o.bytes || (o.strides[0] == 0 && !is_result) || extents[0] == 1;
}

int loop_nest::largest_axis(int from, bool only_reduced) const {
  int found = -1;
  for (int axis = from; axis < rank; ++axis) {
    if ((!only_reduced || contains(reduced, axis)) && (found < 0 || extents[axis] > extents[found])) found = axis;
  }
  return found;
}

// Those from `first` on.
void loop_nest::merge_axes(int first) {
  int count = first;
  axis_set now_reduced = 0;
  for (int axis = first; axis < rank; ++axis) {
    if (extents[axis] == 1) continue;
    if (count > first &&
        std::ranges::all_of(operands, [&](const operand& o) { return continues(o, count - 1, axis); })) {
      extents[count - 1] *= extents[axis];
      continue;
    }
    extents[count] = extents[axis];
    for (operand& o : operands) o.strides[count] = o.strides[axis];
    now_reduced |= (contains(reduced, axis) ? 1U : 0U) << count++;
  }
  rank = count;
  reduced = now_reduced;
}

// To a lower position; the axes between move up.
void loop_nest::move_axis(int from, int to) {
  const auto rotate = [&](axis_values& values) {
    std::rotate(values.begin() + to, values.begin() + from, values.begin() + from + 1);
  };
  rotate(extents);
  for (operand& o : operands) rotate(o.strides);
  reduced = with_member_moved(reduced, from, to);
}

void loop_nest::insert_unit_axis(int at) {
  extents[rank] = 1;
  for (operand& o : operands) o.strides[rank] = 0;
  move_axis(rank++, at);
}

// Chaining pays only if what must be gathered is the same for every row, as a channel's mean is.
bool loop_nest::can_chain_over(int rows_axis) const {
  if (reduces() && !contains(reduced, rows_axis)) return false;
  return std::ranges::all_of(operands, [&](const operand& o) {
    if (is_adjacent(o) && continues(o, 0, 1)) return true;
    return !o.is_counter && o.strides[rows_axis] == 0;
  });
}

bool loop_nest::try_chain() {
  const index_t width = extents[0];
  if (width >= short_row || (width % kernels_->step == 0 && !contains(reduced, 0))) return false;
  const index_t whole_steps = kernels_->step / std::gcd<index_t>(width, kernels_->step);
  const index_t runs = round_up(ceil_divide(least_chained, width), whole_steps);

  // The rows come from what is left of the chained axis, as in [N, 3], or from an outer one, as in [N, C, 49].
  int rows_axis = -1;
  index_t height = least_rows - 1;
  for (int axis = 1; axis < rank; ++axis) {
    const index_t offered = axis > 1 ? extents[axis] : runs * width <= most_chained ? extents[1] / runs : 0;
    if (offered > height && can_chain_over(axis)) {
      rows_axis = axis;
      height = offered;
    }
  }
  if (rows_axis < 0) return false;
  if (rows_axis > 1) {
    move_axis(rows_axis, rows);
    const index_t most = most_chained / width;
    strip_runs_ = extents[chained] <= most ? extents[chained]
                  : most < whole_steps     ? most
                                           : most / whole_steps * whole_steps;
    return true;
  }
  insert_unit_axis(rows);
  leftover_runs_ = extents[chained] % runs;
  extents[rows] = height;
  strip_runs_ = extents[chained] = runs;
  for (operand& o : operands) o.strides[rows] = o.strides[chained] * runs;
  return true;
}

// A dense result with tiny rows is written as one long row. That gathers the operands that are not dense, where taking
// a lane for each row would gather those that are, and the result.
bool loop_nest::try_flatten(const tuning& sizes) {
  const auto is_dense = [&](const operand& o) { return is_adjacent(o) && continues(o, 0, 1); };
  const auto is_adjacent_down = [&](const operand& o) { return o.strides[1] == o.bytes || o.strides[1] == 0; };
  if (reduces() || extents[0] > flattened_row || extents[0] * extents[1] < least_chained || !is_dense(result()) ||
      std::ranges::any_of(
          operands, [&](const operand& o) { return o.is_counter && !is_dense(o); }) ||
      std::ranges::count_if(operands, is_dense) < std::ranges::count_if(operands, is_adjacent_down))
    return false;
  insert_unit_axis(rows);
  strip_runs_ = std::min(extents[chained], round_up(ceil_divide(sizes.block_elements, 2 * extents[0]), kernels_->step));
  return true;
}

// Where operands broadcast against each other, as in distances, each element serves many results. Then one operand is
// gathered once and the other broadcast, and the lanes hold different results, as in a product's register tile.
bool loop_nest::try_lanes_across_results() {
  if (!contains(reduced, 0) || extents[0] >= short_row) return false;
  for (int across = 1; across < rank; ++across) {
    for (int outer = 1; outer < rank && !contains(reduced, across) && extents[across] >= kernels_->step; ++outer) {
      const auto is_cheap = [&](const operand& o) {
        return o.strides[across] == 0 || o.strides[across] == o.bytes || o.strides[outer] == 0 || o.is_counter;
      };
      if (outer == across || contains(reduced, outer) || extents[outer] < least_rows ||
          !std::all_of(operands.begin(), operands.end() - 1, is_cheap))
        continue;
      move_axis(across, 0);
      return true;
    }
  }
  return false;
}

// The library's own copy takes any steps, so nothing is gathered. Its rows are on whichever axis is adjacent next.
void loop_nest::arrange_copy() {
  kernels_ = &copy_kernels(result().bytes);
  choose_rows();
  insert_unit_axis(chained);
  narrow_ = extents[columns] <= tiny_row && extents[rows] > 1;
  kernel_ = kernels_->map;
  drop_gathers();
}

// Leaves the rows at position 1.
void loop_nest::choose_rows() {
  strip_runs_ = 1;
  const bool must_be_reduced = reduces() && !contains(reduced, 0);
  int axis = largest_axis(1, must_be_reduced);
  if (axis < 0) return insert_unit_axis(1);
  for (int near = axis - 1; near > 0; --near) {
    if (must_be_reduced ? contains(reduced, near) && extents[near] >= least_rows
                        : extents[near] * extents[0] >= short_row)
      axis = near;
  }
  // Long rows that share a state are read together, as streams.
  for (int other = rank - 1; other > 0 && contains(reduced, 0) && extents[0] >= short_row; --other) {
    if (contains(reduced, other) && extents[other] >= streams) axis = other;
  }
  // A transposed operand is gathered fastest along the axis on which it is adjacent.
  for (const operand& o : operands) {
    for (int other = 1; other < rank && !is_adjacent(o); ++other) {
      if (o.strides[other] == o.bytes && !(reduces() && &o == &result()) &&
          (!must_be_reduced || contains(reduced, other)))
        axis = other;
    }
  }
  move_axis(axis, 1);
}

void loop_nest::plan_gathers(const tuning& sizes) {
  gathers_ = false;
  reuses_gathers_ = false;
  in_cache_ = true;
  bool gathers_rows = false, transposes = false;
  for (operand& o : operands) {
    o.gathered = !(is_adjacent(o) && (extents[chained] == 1 || continues(o, columns, chained))) &&
                 !(by_rows_ && &o == &result());
    gathers_ |= o.gathered;
    gathers_rows |= o.gathered && o.strides[rows] != 0;
    transposes |= o.gathered && o.strides[rows] != 0 && std::abs(o.strides[rows]) < std::abs(o.strides[columns]);
    if (&o == &result()) continue;
    reuses_gathers_ |= o.gathered && extents[chained] == 1 && rank > rows + 1 && o.strides[rows + 1] == 0;
    in_cache_ &= o.gathered || o.strides[rows] == 0 || o.strides[columns] == 0;
  }
  strip_rows_ = extents[rows];
  strip_columns_ = extents[columns];
  if (gathers_ && extents[chained] == 1) {
    const index_t rows_together = reuses_gathers_ ? 64 : transposes ? 32 : reduces() ? 2 * streams : 1;
    strip_columns_ =
        std::min(strip_columns_,
                 round_up(ceil_divide(sizes.block_elements, gathers_rows ? std::min(strip_rows_, rows_together) : 1),
                          kernels_->step));
    if (gathers_rows) strip_rows_ = std::min(strip_rows_, ceil_divide(sizes.block_elements, strip_columns_));
  }
  scratch_bytes_ = 0;
  for (operand& o : operands) {
    o.scratch_offset = scratch_bytes_;
    if (o.gathered)
      scratch_bytes_ +=
          round_up(strip_columns_ * strip_runs_ * (o.strides[rows] == 0 ? 1 : strip_rows_) * o.bytes, cache_line);
  }
}

}  // namespace etl_like::detail::cpu
