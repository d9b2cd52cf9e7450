// The arithmetic of boxes.
#include "regions.hpp"

#include <algorithm>
#include <numeric>

namespace etl_like::detail {
namespace {

index_range range_between(index_t first, index_t last, index_t step) {
  return first == last ? index_range{first}
                       : index_range{first, (step == 1 ? last - first : (last - first) / step) + 1, step};
}

index_t common_step(index_t a, index_t b) { return a == 1 || b == 1 ? 1 : std::gcd(a, b); }
index_t step_of(const index_range& r) { return r.count == 1 ? 0 : r.step; }

}  // namespace

box box::whole(extents_ref extents) {
  box all;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) all.axes[axis] = {0, extents[axis], 1};
  return all;
}

double box::size() const {
  double size = 1;
  for (const index_range& r : axes) {
    if (r.count != 1) size *= static_cast<double>(r.count);
  }
  return size;
}

bool box::contains(const box& other) const {
  return std::ranges::equal(axes, other.axes, [](const index_range& own, const index_range& in) {
    return own.first <= in.first && in.last() <= own.last() &&
           (own.step <= 1 || ((in.first - own.first) % own.step == 0 && step_of(in) % own.step == 0));
  });
}

box box::with(const box& other) const {
  box both;
  std::ranges::transform(axes, other.axes, both.axes.begin(), [](const index_range& a, const index_range& b) {
    return a == b ? a
                  : range_between(std::min(a.first, b.first), std::max(a.last(), b.last()),
                                  common_step(common_step(step_of(a), step_of(b)), a.first - b.first));
  });
  return both;
}

index_range values_of(const access& counter, const box& part) {
  index_t first = counter.origin, span = 0, step = 0;
  for (int axis = 0; axis < max_rank; ++axis) {
    if (counter.strides[axis] == 0) continue;
    const index_t move = counter.strides[axis] * step_of(part[axis]), reach = move * (part[axis].count - 1);
    first += counter.strides[axis] * part[axis].first + std::min<index_t>(reach, 0);
    span += std::abs(reach);
    step = common_step(step, move);
  }
  return range_between(first, first + span, step);
}

box box_read(std::span<const access> indices, const box& part) {
  box read;
  std::ranges::transform(indices, read.axes.begin(), [&](const access& index) { return values_of(index, part); });
  return read;
}

box loop_box(const stage& s, box results) {
  for (int axis = 0; axis < s.rank; ++axis) {
    if (contains(s.reduced, axis)) results[axis] = {0, s.extents[axis], 1};
  }
  return results;
}

void add_need(std::vector<need>& needs, need added) {
  constexpr double cost_of_a_box = 16;  // in elements
  for (auto other = needs.begin(); other != needs.end();) {
    const need both{added.part.with(other->part), std::max(added.times, other->times), added.walk};
    const double apart = added.elements() + other->elements() + cost_of_a_box * std::min(added.times, other->times);
    if (other->walk != added.walk || both.elements() > apart) {
      ++other;
      continue;
    }
    added = both;
    needs.erase(other);
    other = needs.begin();
  }
  needs.push_back(added);
}

operand_rule::operand_rule(const program& p, const stage& s, int operand, index_t start, const stage& producer)
    : stage_(s),
      producer_(producer),
      extents_(p.extents_read(s, operand)),
      start_(start),
      indices_(indices_read(producer, p.operands(s)[operand], extents_)) {}

need operand_rule::operator()(need own) const {
  if (stage_.joins()) {
    const int along = stage_.external().axis;
    index_range& r = own.part[along];
    const index_t length = extents_[along], reach = r.last() - r.first + 1;
    own.times *=
        std::min(1.0, static_cast<double>(std::max(length, reach)) / static_cast<double>(stage_.extents[along]));
    r = {r.first - start_, std::min(r.count, r.steps_in(length - 1) + 1), r.step};
  }
  own.part = box_read(std::span(indices_.value()).first(static_cast<std::size_t>(producer_.rank)), own.part);
  for (int axis = 0; axis < producer_.rank; ++axis) {
    index_range& r = own.part[axis];
    r.count = std::min(r.count, r.steps_in(producer_.extents[axis] - 1) + 1);
  }
  own.part = loop_box(producer_, own.part);
  return own;
}

std::vector<index_t> starts_of_parts(const program& p, const stage& s) {
  std::vector<index_t> starts(static_cast<std::size_t>(s.operand_count));
  for (int k = 1; k < s.operand_count && s.joins(); ++k)
    starts[k] = starts[k - 1] + p.extents_read(s, k - 1)[s.external().axis];
  return starts;
}

need typical_tile(const stage& s, const axis_array& tile, index_t walk) {
  need typical{box::whole({tile.data(), static_cast<std::size_t>(s.rank)}), 1, walk};
  for (int axis = 0; axis < s.rank; ++axis) {
    if (tile[axis] == s.extents[axis]) continue;
    typical.part[axis].first = (axis + 2) * std::min(s.extents[axis], index_t{1} << 40);
    typical.times *= static_cast<double>(s.extents[axis]) / static_cast<double>(tile[axis]);
  }
  return typical;
}

}  // namespace etl_like::detail
