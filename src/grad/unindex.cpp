// The gradient of a view's source, from sums, views and pads, so that it fuses as they do.
#include <algorithm>
#include <numeric>

#include "zero_payload.hpp"

namespace etl_like::detail {
namespace {

constexpr int no_axis = -1;

// A join of floats or doubles along an axis that counts from the last.
const stage_type& join_type(int bytes, int axis) {
  static constexpr auto joins = [] {
    std::array<external_type, max_rank> all{};
    for (int along = 0; along < max_rank; ++along) all[along] = {role::joins, along};
    return all;
  }();
  static constexpr auto types = [] {
    std::array<std::array<stage_type, max_rank>, 2> all{};
    for (int along = 0; along < max_rank; ++along) {
      for (const int wide : {0, 1})
        all[wide][along] = {stage_kind::external, &joins[along], nullptr, "", 0, 4 << wide, 1};
    }
    return all;
  }();
  return types[bytes == sizeof(double) ? 1 : 0][axis];
}

// Edits the last operand of a program.
class editor {
 public:
  editor(program& p, const linear_stages& stages, extents_ref shape)
      : p_(p), stages_(stages), first_(p.pending() - 1), shape_(shape.begin(), shape.end()) {}

  index_t extent(int axis) const { return shape_[axis]; }

  void sum(axis_set axes, bool keep) {
    p_.close_reduce(first_, stages_.sum, zero_payload, shape_, axes, keep, false);
    for (int axis = rank(), bit = 0; axis-- > 0; ++bit) {
      if (!contains(axes, bit)) continue;
      shape_[axis] = 1;
      if (!keep) shape_.erase(shape_.begin() + axis);
    }
  }

  // Axis i of the result is axis `sources[i]`, or a new one. Those in `flipped` are reversed.
  void rearrange(const std::vector<int>& sources, axis_set flipped) {
    std::vector<index_t> start(shape_.size()), shape, step;
    for (const int source : sources) {
      const bool backwards = source != no_axis && contains(flipped, rank() - 1 - source);
      if (backwards) start[source] = shape_[source] - 1;
      shape.push_back(source == no_axis ? 1 : shape_[source]);
      step.push_back(backwards ? -1 : 1);
    }
    p_.reindex(first_, start, shape, sources, step);
    shape_ = shape;
  }

  void pad(int axis, index_t before, index_t after) {
    if (before + after == 0) return;
    const stage_type& join = join_type(stages_.zero.result_bytes, rank() - 1 - axis);
    std::vector<axis_run> runs{{1, 0, before, 0}, {0, 0, shape_[axis], 1}, {1, 0, after, 0}};
    std::erase_if(runs, [](const axis_run& run) { return run.count == 0; });
    p_.hand_over(join, shape_);
    push_zero(p_, stages_);
    p_.hand_over(join, shape_);
    p_.cut_into_runs(join, 2, runs);
    shape_[axis] += before + after;
    p_.close_external(first_, join, nullptr, "pad", shape_);
  }

  // Puts `gap` zeros between the elements of an axis.
  void space_out(int axis, index_t gap) {
    if (rank() == max_rank) throw_shape_error("gradient", "a slice with a step needs a rank under max_rank");
    split(axis, 1);
    pad(axis + 1, 0, gap);
    merge(axis, shape_[axis] * (gap + 1) - gap);
  }

  // Adds row i of `axis`, moved on by i along the next axis, to row 0. Rows that are read one element shorter than they
  // lie each start one further on.
  void overlap(int axis) {
    const index_t rows = shape_[axis], length = shape_[axis + 1] + rows - 1;
    pad(axis + 1, 0, rows);
    merge(axis, rows * length);
    split(axis, length);
    sum(1U << (rank() - 1 - axis), false);
  }

  // Adds up the elements of an axis that lie whole periods apart. The first of them has this place in its period.
  void fold(int axis, index_t place, index_t period) {
    if (rank() == max_rank) throw_shape_error("gradient", "a pad that repeats this often needs a rank under max_rank");
    pad(axis, place, (period - (place + shape_[axis]) % period) % period);
    split(axis, period);
    sum(1U << (rank() - 1 - axis), false);
  }

 private:
  int rank() const { return static_cast<int>(shape_.size()); }

  void split(int axis, index_t inner) {
    const std::vector<index_t> old = shape_;
    shape_[axis] /= inner;
    shape_.insert(shape_.begin() + axis + 1, inner);
    p_.reshape(first_, old, shape_);
  }

  // Makes one axis of this and the next, which are dense, and keeps its first `count` elements.
  void merge(int axis, index_t count) {
    const std::vector<index_t> old = shape_;
    shape_[axis] *= shape_[axis + 1];
    shape_.erase(shape_.begin() + axis + 1);
    p_.reshape(first_, old, shape_);
    shape_[axis] = count;
    std::vector<int> same(shape_.size());
    std::iota(same.begin(), same.end(), 0);
    rearrange(same, 0);
  }

  program& p_;
  const linear_stages& stages_;
  int first_;
  std::vector<index_t> shape_;
};

}  // namespace

void fold_periods(program& p, const linear_stages& stages, extents_ref shape, int axis, index_t first, index_t period) {
  editor(p, stages, shape).fold(axis, (first % period + period) % period, period);
}

void unindex(program& p, const linear_stages& stages, const untyped_reindexing& view, extents_ref shape) {
  const int rank = static_cast<int>(view.shape.size());
  axis_set repeated = 0, flipped = 0;
  // The axis of the view that walks each of the source's, and a sliding window's second one.
  std::vector<int> walkers(shape.size(), no_axis);
  int window = no_axis;
  for (int axis = 0; axis < rank; ++axis) {
    if (view.shape[axis] == 1) continue;
    if (view.source[axis] == no_axis || view.step[axis] == 0) {
      repeated |= 1U << (rank - 1 - axis);
      continue;
    }
    if (view.step[axis] < 0) flipped |= 1U << (rank - 1 - axis);
    int& walker = walkers[view.source[axis]];
    if (walker != no_axis) window = view.shape[axis] < view.shape[walker] ? axis : walker;
    if (walker == window || walker == no_axis) walker = axis;
  }

  editor gradient(p, stages, view.shape);
  if (repeated != 0) gradient.sum(repeated, true);
  std::vector<int> sources = walkers;
  if (window != no_axis) sources.insert(sources.begin() + view.source[window], window);
  gradient.rearrange(sources, flipped);
  if (window != no_axis) gradient.overlap(view.source[window]);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const index_t step = walkers[axis] == no_axis ? 1 : view.step[walkers[axis]];
    if (std::abs(step) > 1) gradient.space_out(axis, std::abs(step) - 1);
    const index_t before = view.start[axis] - (step < 0 ? gradient.extent(axis) - 1 : 0);
    gradient.pad(axis, before, shape[axis] - before - gradient.extent(axis));
  }
}

}  // namespace etl_like::detail
