// Cuts boxes at the seams of joins, and fetches the rest.
#include "pieces.hpp"

#include <algorithm>

#include "../machine/copy.hpp"
#include "../plan/unstored.hpp"

namespace etl_like::detail::cpu {
namespace {

const source& part_at(const source& join, index_t place) {
  return *std::ranges::upper_bound(join.parts, place, {}, &source::end);
}

}  // namespace

void piecewise_loop::run(const job& work, const box& tile, std::span<const int> order) {
  order_ = order;
  run_box(work, tile);
}

index_t piecewise_loop::size_of(const box& part) const {
  index_t size = 1;
  for (const int axis : order_) size *= part.count[axis];
  return size;
}

// The least and greatest values.
std::pair<index_t, index_t> piecewise_loop::range_of(const access& counter, const box& part) const {
  index_t low = counter.origin, span = 0;
  for (const int axis : order_) {
    const index_t stride = counter.strides[axis], reach = stride * (part.count[axis] - 1);
    low += stride * part.first[axis] + std::min<index_t>(reach, 0);
    span += std::abs(reach);
  }
  return {low, low + span};
}

// Along the axis on which the counter moves furthest. If it moves on others too, as in a window, the seam is slanted,
// and this cuts off what lies wholly to one side.
piecewise_loop::cut piecewise_loop::cut_before(index_t boundary, const access& counter, const box& part) const {
  const auto reach = [&](int axis) { return std::abs(counter.strides[axis]) * (part.count[axis] - 1); };
  const int axis = std::ranges::max(order_, {}, reach);
  const auto [low, high] = range_of(counter, part);
  const index_t step = std::abs(counter.strides[axis]), count = part.count[axis];
  const index_t below = ceil_divide(boundary - (high - reach(axis)), step),
                not_above = ceil_divide(boundary - low, step);
  const index_t slices = below > 0 ? below : not_above < count ? not_above : count / 2;
  return {axis, counter.strides[axis] > 0 ? slices : count - slices};
}

piecewise_loop::cut piecewise_loop::middle_of(const box& part) const {
  const int axis = *std::find_if(order_.rbegin(), order_.rend(), [&](int a) { return part.count[a] > 1; });
  return {axis, part.count[axis] / 2};
}

void piecewise_loop::run_both(const job& work, box part, cut where) {
  const index_t count = std::exchange(part.count[where.axis], where.at);
  run_box(work, part);
  part.first[where.axis] += where.at;
  part.count[where.axis] = count - where.at;
  run_box(work, part);
}

// Whether the result has rows so short that their elements are better written apart and then woven together.
bool piecewise_loop::weaves(const job& work, const box& part) const {
  constexpr index_t least_rows = 32;
  const index_t width = part.count[order_[0]];
  return work.reduced == 0 && 1 < width && width <= most_woven_columns && size_of(part) >= least_rows * width &&
         work.result.strides[order_[0]] == work.result.bytes;
}

void piecewise_loop::run_in_planes(const job& work, const box& part) {
  if (size_of(part) > sizes_.tile_elements / 2) return run_both(work, part, middle_of(part));
  inline_vector<int, max_rank> layout;
  layout.append(order_.data() + 1, static_cast<int>(order_.size()) - 1);
  layout.push_back(order_[0]);
  job apart = work;
  apart.result = new_scratch(work.result.bytes, part, {layout.begin(), layout.end()});
  apart.streams = false;
  const std::size_t in_use = in_use_ - 1;
  run_box(apart, part);
  run_kernel({&copy_type(work.result.bytes), nullptr, {}, work.result, 0, false}, std::array{apart.result, work.result},
             part);
  in_use_ = in_use;
}

void piecewise_loop::run_box(const job& work, const box& part) {
  inline_vector<const source*, 8> found = work.operands;
  bool fetches = false;
  for (const source*& from : found) {
    while (from->kind == source::is::join) {
      const auto [low, high] = range_of(from->at, part);
      const source *first = &part_at(*from, low), *last = &part_at(*from, high);
      if (first != last && from->at.strides[order_[0]] != 0 && weaves(work, part)) return run_in_planes(work, part);
      if (first != last) return run_both(work, part, cut_before(first[(last - first - 1) / 2].end, from->at, part));
      from = first;
    }
    fetches |= from->kind != source::is::plain;
  }
  if (fetches && work.type->copies) return fetch(*found[0], work.result, part, work.streams);
  if (fetches && size_of(part) > sizes_.tile_elements) return run_both(work, part, middle_of(part));

  const std::size_t in_use = in_use_;
  inline_vector<access, 8> operands;
  for (const source* from : found)
    operands.push_back(from->kind == source::is::plain ? from->at : fetch_to_scratch(*from, part));
  operands.push_back(work.result);
  run_kernel(work, {operands.data(), operands.end()}, part);
  in_use_ = in_use;
}

void piecewise_loop::fetch(const source& from, const access& to, const box& part, bool past_cache) {
  if (from.kind == source::is::take) return gather_box(from, to, part, order_);
  job inner{from.own->type, from.payload, {}, to, 0, past_cache};
  for (const source& operand : from.parts) inner.operands.push_back(&operand);
  run_box(inner, part);
}

access piecewise_loop::new_scratch(int element_bytes, const box& part, std::span<const int> layout) {
  access to{0, access::memory, element_bytes, {}};
  index_t bytes = element_bytes;
  for (const int axis : layout) {
    if (part.count[axis] == 1) continue;
    to.strides[axis] = bytes;
    to.origin -= part.first[axis] * bytes;
    bytes *= part.count[axis];
  }
  if (in_use_ == fetched_.size()) fetched_.push_back(std::make_unique<scratch_memory>());
  to.origin += as_address(fetched_[in_use_++]->at_least(bytes));
  return to;
}

access piecewise_loop::fetch_to_scratch(const source& from, box part) {
  for (const int axis : order_) {
    if (!contains(from.moving, axis)) part.count[axis] = 1;
  }
  const access to = new_scratch(from.bytes, part, order_);
  fetch(from, to, part, false);
  return to;
}

// The last operand is the result.
void piecewise_loop::run_kernel(const job& work, std::span<const access> operands, const box& part) {
  nest_.rank = 0;
  nest_.reduced = 0;
  for (const int axis : order_) {
    if (contains(work.reduced, axis)) nest_.reduced |= 1U << nest_.rank;
    nest_.extents[nest_.rank++] = part.count[axis];
  }
  nest_.operands.truncate(0);
  for (const access& operand : operands) {
    loop_nest::operand& o = *nest_.operands.extend();
    o.at = operand.origin;
    o.bytes = operand.bytes;
    o.is_counter = operand.producer == access::counter;
    for (int place = 0; const int axis : order_) {
      o.at += part.first[axis] * operand.strides[axis];
      o.strides[place++] = operand.strides[axis];
    }
  }
  nest_.arrange(*static_cast<const kernel_table*>(work.type->kernels), work.payload, sizes_);
  nest_.run(gathered_.at_least(nest_.scratch_bytes()), work.streams, 0);
}

}  // namespace etl_like::detail::cpu
