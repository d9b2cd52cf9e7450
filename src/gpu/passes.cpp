// Decides which steps share a launch. Blocks cannot wait for each other, so in one launch a block may read only what it
// wrote itself, and overwrite only what no other block reads.
#include <algorithm>
#include <optional>

#include "schedule.hpp"

namespace etl_like::detail::device {
namespace {

// The rows as the slowest kept axes, so that each row's results lie together in the dense layout.
std::optional<axis_array> leading_rows(const step& s, index_t rows) {
  axis_array weights{};
  for (int axis = s.source->rank; axis-- > 0 && rows > 1;) {
    const index_t extent = s.source->extents[axis];
    if (s.is_reduced(axis) || extent == 1) continue;
    if (rows % extent != 0) return {};
    weights[axis] = rows /= extent;
  }
  return rows == 1 ? std::optional(weights) : std::nullopt;
}

// The rows of `reader` as `operand` walks those of `producer`, if each element reads only the row it is in.
std::optional<axis_array> inherited_rows(const step& reader, const access& operand, const step& producer,
                                         index_t rows) {
  if (leading_rows(producer, rows) != producer.row_weights) return {};
  const index_t row_bytes = producer.source->results / rows * operand.bytes;
  axis_array weights{};
  for (index_t covered = 1; covered < rows;) {
    const auto axis = std::ranges::find(operand.strides, covered * row_bytes) - operand.strides.begin();
    if (axis >= reader.source->rank || reader.is_reduced(static_cast<int>(axis))) return {};
    weights[axis] = covered;
    covered *= reader.source->extents[axis];
  }
  index_t lowest = operand.origin, highest = operand.origin;
  for (int axis = 0; axis < reader.source->rank; ++axis) {
    if (weights[axis] == 0)
      (operand.strides[axis] < 0 ? lowest : highest) += operand.strides[axis] * (reader.source->extents[axis] - 1);
  }
  return lowest >= 0 && highest < row_bytes ? std::optional(weights) : std::nullopt;
}

bool same_shape(const step& a, const step& b) {
  return std::ranges::equal(extents_of(*a.source), extents_of(*b.source));
}

// Whether `next` overwrites something that an earlier step reads at another index, and so perhaps in another block.
bool overwrites_elsewhere(const step& next, std::span<const step> earlier) {
  if (next.where != home::destination || next.reduces()) return false;
  return std::ranges::any_of(earlier, [&](const step& reader) {
    return std::ranges::any_of(reader.operands, [&](const access& operand) {
      const hazard risk = hazard_between(next, reader, operand);
      return risk == hazard::elsewhere || (risk == hazard::in_step && reader.row_weights != next.row_weights);
    });
  });
}

// Sets the step's rows if it can follow `earlier` in a pass of this many.
bool joins_rows(step& next, std::span<const step> earlier, index_t rows, properties chip) {
  const index_t row_elements = next.source->elements / rows;
  if (next.copies || row_elements == 0) return false;
  if (row_elements > tuning::fused_row_elements && rows < tuning::fused_rows * chip.processors) return false;

  std::optional<axis_array> weights;
  for (const access& operand : next.operands) {
    const auto producer = std::ranges::find(earlier, operand.producer, &step::id);
    if (producer == earlier.end()) continue;
    const auto inherited = inherited_rows(next, operand, *producer, rows);
    if (!inherited || (weights && weights != inherited)) return false;
    weights = inherited;
  }
  if (!weights && next.reduces()) weights = leading_rows(next, rows);
  if (!weights) return false;
  next.row_weights = *weights;

  // Neighbouring threads take neighbouring elements of a row, which must then be neighbours in memory.
  if (row_elements > 1 && next.row_weights[axes_by_speed(next).front()] != 0) return false;
  return !overwrites_elsewhere(next, earlier);
}

bool joins_siblings(const step& next, std::span<const step> earlier) {
  const step& first = earlier.front();
  return same_shape(next, first) && next.source->reduced == first.source->reduced &&
         next.reduces() == first.reduces() && next.facts.tile == first.facts.tile &&
         std::ranges::none_of(earlier, [&](const step& other) { return next.reads(other); }) &&
         !overwrites_elsewhere(next, earlier);
}

// Each is spread over the blocks in its own way, so none may write what another reads.
bool joins_apart(const step& next, std::span<const step> earlier) {
  return !next.reduces() && next.source->elements <= tuning::small_elements &&
         std::ranges::none_of(earlier, [&](const step& other) {
           return next.reads(other) || (next.where == home::destination && overwrites_input(next, other));
         });
}

// How many steps from the front `joins` accepts, while they fit one table and one kernel runs them.
template <class Joins>
std::size_t longest_run(std::span<step> steps, Joins joins) {
  for (step& s : steps) s.row_weights = {};
  std::size_t count = 0, bytes = 0;
  for (; count < steps.size(); ++count) {
    bytes += steps[count].table_bytes();
    if (bytes > sizeof(table::bytes) || steps[count].kernel() != steps.front().kernel() || steps[count].has_seams() ||
        !joins(steps[count], steps.first(count)))
      break;
  }
  return count;
}

pass first_pass(std::span<step> steps, properties chip) {
  const auto run_of = [&](index_t rows) {
    return longest_run(steps, [&](step& next, std::span<const step> earlier) {
      return rows > 0 ? joins_rows(next, earlier, rows, chip) : earlier.empty() || joins_siblings(next, earlier);
    });
  };
  pass best{steps.first(std::max<std::size_t>(run_of(0), 1)), 0};
  if (steps.size() > 1 && steps.front().reduces()) {
    const stage& first = *steps.front().source;
    // More rows give more blocks, so they win a tie.
    index_t rows = first.results;
    for (int axis = 0; axis <= first.rank; ++axis) {
      if (const std::size_t count = run_of(rows); count > best.steps.size()) best = {steps.first(count), rows};
      if (axis < first.rank && !contains(first.reduced, axis)) rows /= first.extents[axis];
    }
    run_of(best.rows);
  }
  if (best.rows == 0) {
    const std::size_t count = longest_run(steps, joins_apart);
    if (count > best.steps.size()) best = {steps.first(count), 0, true};
  }
  return best;
}

}  // namespace

std::vector<pass> choose_passes(std::span<step> steps, properties chip) {
  std::vector<pass> passes;
  for (; !steps.empty(); steps = steps.subspan(passes.back().steps.size())) passes.push_back(first_pass(steps, chip));
  return passes;
}

}  // namespace etl_like::detail::device
