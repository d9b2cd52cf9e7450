// Decides which jobs share a launch. Blocks cannot wait for each other, so in one launch a block may read only what it
// wrote itself, and overwrite only what no other block reads.
#include <algorithm>
#include <optional>

#include "schedule.hpp"

namespace etl_like::detail::device {
namespace {

// The rows as the slowest kept axes, so that each row's results lie together in the dense layout.
std::optional<axis_array> leading_rows(const job& j, index_t rows) {
  axis_array steps{};
  for (int axis = j.source->rank; axis-- > 0 && rows > 1;) {
    const index_t extent = j.source->extents[axis];
    if (j.is_reduced(axis) || extent == 1) continue;
    if (rows % extent != 0) return {};
    steps[axis] = rows /= extent;
  }
  return rows == 1 ? std::optional(steps) : std::nullopt;
}

// The rows of `reader` as `operand` walks those of `producer`, if each element reads only the row it is in.
std::optional<axis_array> inherited_rows(const job& reader, const access& operand, const job& producer, index_t rows) {
  if (leading_rows(producer, rows) != producer.row_steps) return {};
  const index_t row_bytes = producer.source->results / rows * operand.bytes;
  axis_array steps{};
  for (index_t covered = 1; covered < rows;) {
    const auto axis = std::ranges::find(operand.strides, covered * row_bytes) - operand.strides.begin();
    if (axis >= reader.source->rank || reader.is_reduced(static_cast<int>(axis))) return {};
    steps[axis] = covered;
    covered *= reader.source->extents[axis];
  }
  index_t lowest = operand.origin, highest = operand.origin;
  for (int axis = 0; axis < reader.source->rank; ++axis) {
    if (steps[axis] == 0)
      (operand.strides[axis] < 0 ? lowest : highest) += operand.strides[axis] * (reader.source->extents[axis] - 1);
  }
  return lowest >= 0 && highest < row_bytes ? std::optional(steps) : std::nullopt;
}

bool same_shape(const job& a, const job& b) { return std::ranges::equal(extents_of(*a.source), extents_of(*b.source)); }

// Whether `next` overwrites something that an earlier job reads at another index, and so perhaps in another block.
bool overwrites_elsewhere(const job& next, std::span<const job> earlier) {
  if (next.where != home::destination || next.reduces()) return false;
  return std::ranges::any_of(earlier, [&](const job& reader) {
    return std::ranges::any_of(reader.operands, [&](const access& operand) {
      const hazard risk = hazard_between(next, reader, operand);
      return risk == hazard::elsewhere || (risk == hazard::in_step && reader.row_steps != next.row_steps);
    });
  });
}

// Sets the job's rows if it can follow `earlier` in a group of this many.
bool joins_rows(job& next, std::span<const job> earlier, index_t rows, properties chip) {
  const index_t row_elements = next.source->elements / rows;
  if (next.copies || row_elements == 0) return false;
  if (row_elements > tuning::fused_row_elements && rows < tuning::fused_rows * chip.processors) return false;

  std::optional<axis_array> steps;
  for (const access& operand : next.operands) {
    const auto producer = std::ranges::find(earlier, operand.producer, &job::id);
    if (producer == earlier.end()) continue;
    const auto inherited = inherited_rows(next, operand, *producer, rows);
    if (!inherited || (steps && steps != inherited)) return false;
    steps = inherited;
  }
  if (!steps && next.reduces()) steps = leading_rows(next, rows);
  if (!steps) return false;
  next.row_steps = *steps;

  // Neighbouring threads take neighbouring elements of a row, which must then be neighbours in memory.
  if (row_elements > 1 && next.row_steps[axes_by_speed(next).front()] != 0) return false;
  return !overwrites_elsewhere(next, earlier);
}

bool joins_siblings(const job& next, std::span<const job> earlier) {
  const job& first = earlier.front();
  return same_shape(next, first) && next.source->reduced == first.source->reduced &&
         next.reduces() == first.reduces() && next.facts.tile == first.facts.tile &&
         std::ranges::none_of(earlier, [&](const job& other) { return next.reads(other); }) &&
         !overwrites_elsewhere(next, earlier);
}

// How many jobs from the front `joins` accepts, while their steps fit one table and one kernel runs them.
template <class Joins>
std::size_t longest_run(std::span<job> jobs, Joins joins) {
  for (job& j : jobs) j.row_steps = {};
  std::size_t count = 0, bytes = 0;
  for (; count < jobs.size(); ++count) {
    bytes += jobs[count].step_bytes();
    if (bytes > sizeof(table::bytes) || jobs[count].kernel() != jobs.front().kernel() ||
        !joins(jobs[count], jobs.first(count)))
      break;
  }
  return count;
}

group first_group(std::span<job> jobs, properties chip) {
  const auto run_of = [&](index_t rows) {
    return longest_run(jobs, [&](job& next, std::span<const job> earlier) {
      return rows > 0 ? joins_rows(next, earlier, rows, chip) : earlier.empty() || joins_siblings(next, earlier);
    });
  };
  group best{jobs.first(std::max<std::size_t>(run_of(0), 1)), 0};
  if (jobs.size() > 1 && jobs.front().reduces()) {
    const stage& first = *jobs.front().source;
    // More rows give more blocks, so they win a tie.
    index_t rows = first.results;
    for (int axis = 0; axis <= first.rank; ++axis) {
      if (const std::size_t count = run_of(rows); count > best.jobs.size()) best = {jobs.first(count), rows};
      if (axis < first.rank && !contains(first.reduced, axis)) rows /= first.extents[axis];
    }
    run_of(best.rows);
  }
  return best;
}

}  // namespace

std::vector<group> group_jobs(std::span<job> jobs, properties chip) {
  std::vector<group> groups;
  for (; !jobs.empty(); jobs = jobs.subspan(groups.back().jobs.size())) groups.push_back(first_group(jobs, chip));
  return groups;
}

}  // namespace etl_like::detail::device
