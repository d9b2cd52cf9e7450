// Sums terms back to a gradient's shape, and adds them.
#include <algorithm>

#include "zero_payload.hpp"

namespace etl_like::detail {
namespace {

index_t from_last(extents_ref shape, std::size_t axis) {
  return axis < shape.size() ? shape[shape.size() - 1 - axis] : 1;
}

bool shaped_alike(extents_ref a, extents_ref b) {
  for (std::size_t axis = 0; axis < std::max(a.size(), b.size()); ++axis) {
    if (from_last(a, axis) != from_last(b, axis)) return false;
  }
  return true;
}

}  // namespace

accumulator::accumulator(program& p, const linear_stages& stages, extents_ref shape, std::span<const term> terms)
    : p_(p), stages_(stages), shape_(shape), terms_(terms), taken_(terms.size()) {}

const term* accumulator::next(std::span<const void* const> types) const {
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    if (!taken_[i] && std::ranges::count(types, terms_[i].type) > 0) return &terms_[i];
  }
  return nullptr;
}

const term* accumulator::take(const void* type, const term& like) {
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    if (taken_[i] || terms_[i].type != type || !shaped_alike(terms_[i].shape(), like.shape())) continue;
    taken_[i] = true;
    return &terms_[i];
  }
  return nullptr;
}

axis_set accumulator::excess(extents_ref shape) const {
  axis_set axes = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) axes |= from_last(shape_, axis) == 1 ? 1U << axis : 0;
  return axes;
}

void accumulator::add(extents_ref shape) {
  if (!shaped_alike(shape, shape_))
    p_.close_reduce(p_.pending() - 1, stages_.sum, zero_payload, shape, excess(shape), true, false);
  add_summed();
}

void accumulator::add_summed() {
  if (std::exchange(has_total_, true)) p_.close_map(p_.pending() - 2, stages_.add, zero_payload, shape_);
}

void accumulator::finish() {
  if (!has_total_) push_zero(p_, stages_);
}

}  // namespace etl_like::detail
