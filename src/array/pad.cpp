// The runs that make up a pad or roll.
#include "etl_like/array/pad.hpp"

#include <cmath>

namespace etl_like::detail {
namespace {

// The longest run that starts at this index of the endless axis.
axis_run run_from(const extension& span, index_t index) {
  using by = extension::by;
  const index_t start = span.source(index), outside = index < 0 ? -index : std::numeric_limits<index_t>::max();
  if (span.rule == by::second_operand && start < 0) return {1, 0, outside, 0};
  if (start == index) return {0, start, span.extent - start, 1};
  if (span.rule == by::edge || span.extent == 1) return {0, start, outside, 0};
  if (span.rule == by::reflect && span.source(index + 1) < start) return {0, start, start, -1};
  return {0, start, std::min(outside, span.extent - start), 1};
}

}  // namespace

extension extension::padded(extents_ref shape, int axis, index_t before, index_t after, by rule) {
  index_t count = shape[axis];
  if (before < 0 || after < 0 || __builtin_add_overflow(count, before, &count) ||
      __builtin_add_overflow(count, after, &count))
    throw_shape_error("pad", "cannot add {} elements to the ends of an axis of {}", shape_t<2>{before, after}, shape);
  if (shape[axis] == 0 && count > 0 && rule != by::second_operand)
    throw_shape_error("pad", "axis {} of {} has no elements to pad with", shape_t<1>{axis}, shape);
  return {shape[axis], -before, count, rule};
}

extension extension::rolled(index_t extent, index_t shift) {
  return {extent, extent == 0 ? 0 : -floor_remainder(shift, extent), extent, by::wrap};
}

index_t extension::short_period() const {
  constexpr index_t most_periods = 16;
  if (extent < 2 || (rule != by::wrap && rule != by::reflect)) return 0;
  const index_t period = rule == by::wrap ? extent : 2 * (extent - 1);
  return count / period > most_periods ? period : 0;
}

// A short period is first repeated into a longer one, so that the runs of both number about twice their root.
void extension::hand_over(program& p, const stage_type& join, const void* payload, extents_ref shape) const {
  const index_t period = short_period();
  if (period == 0) return p.cut_into_runs(join, rule == by::second_operand ? 2 : 1, runs());
  const index_t periods = count / period, longer = period * static_cast<index_t>(std::sqrt(periods));
  std::vector<index_t> own(shape.begin(), shape.end());
  own.rbegin()[static_cast<const external_type*>(join.kernels)->axis] = longer;
  const int operand = p.pending() - 1;
  p.cut_into_runs(join, 1, extension{extent, 0, longer, rule}.runs());
  p.close_external(operand, join, payload, "pad", own);
  p.hand_over(join, own);
  p.cut_into_runs(join, 1, extension{longer, first, count, by::wrap}.runs());
}

std::vector<axis_run> extension::runs() const {
  std::vector<axis_run> all;
  for (index_t done = 0; done < count; done += all.back().count) {
    axis_run& next = all.emplace_back(run_from(*this, first + done));
    next.count = std::min(next.count, count - done);
  }
  return all;
}

}  // namespace etl_like::detail
