// Composes the index maps on each way from a reader through joins.
#include "source.hpp"

#include <algorithm>
#include <tuple>

#include "gathered_sum.hpp"

namespace etl_like::detail::cpu {
namespace {

// An access over the axes of `own`, over those of a reader that takes these indices of it.
access composed(const access& a, const stage& own, const index_map& map) {
  access result{a.origin, a.producer, a.bytes, {}};
  for (int inner = 0; inner < own.rank; ++inner) {
    result.origin += a.strides[inner] * map[inner].origin;
    for (int axis = 0; axis < max_rank; ++axis) result.strides[axis] += a.strides[inner] * map[inner].strides[axis];
  }
  return result;
}

// Whether no two of the reader's indices take the same element.
bool takes_each_once(std::span<const int> order, const stage& producer, const index_map& map) {
  axis_set moved = 0;
  return std::ranges::all_of(order, [&](int axis) {
    for (int own = 0; own < producer.rank; ++own) {
      if (map[own].strides[axis] != 0) return !contains(std::exchange(moved, moved | 1U << own), own);
    }
    return false;
  });
}

axis_order long_axes(const stage& s) {
  axis_order axes;
  for (int axis = 0; axis < s.rank; ++axis) {
    if (s.extents[axis] > 1) axes.push_back(axis);
  }
  return axes;
}

int axes_moved(const axis_array& strides) { return max_rank - static_cast<int>(std::ranges::count(strides, 0)); }

// Numbers in the order of the source's strides, and 0 where it stands still.
axis_array strides_in_order(const source& from, std::span<const region> regions) {
  axis_array strides{};
  if (from.kind == source::is::plain && from.at.producer == access::memory)
    std::ranges::transform(from.at.strides, strides.begin(), [](index_t stride) { return std::abs(stride); });
  for (const source& part : from.parts)
    strides = std::ranges::max(strides, strides_in_order(part, regions), {}, axes_moved);
  if (from.kind != source::is::region) return strides;
  for (index_t place = 1; const int inner : regions[from.region].order) {
    for (int axis = 0; axis < max_rank; ++axis) strides[axis] += from.indices[inner].strides[axis] == 0 ? 0 : place;
    ++place;
  }
  return strides;
}

// That of an operand which moves along every axis, or else row-major. A window's own axis comes after the one that it
// slides along, so that the lanes hold different results.
axis_order order_for(const stage& own, std::span<const source> operands, std::span<const region> regions) {
  axis_order order = long_axes(own);
  for (const source& operand : operands) {
    const axis_array strides = strides_in_order(operand, regions);
    if (axes_moved(strides) < order.size()) continue;
    std::ranges::sort(order, {},
                      [&](int axis) { return std::tuple(strides[axis], contains(own.reduced, axis), axis); });
    break;
  }
  return order;
}

// Of stored elements at stored indices.
const access* first_take(const program& segment, std::span<const access> operands) {
  for (const access& operand : operands) {
    if (!operand.is_unstored() || !segment.unstored(operand.producer).takes()) continue;
    if (std::ranges::none_of(segment.unstored().operands(segment.unstored(operand.producer)), &access::is_unstored))
      return &operand;
  }
  return nullptr;
}

index_map own_indices(const stage& s) {
  index_map map{};
  for (const int axis : long_axes(s)) map[axis].strides[axis] = 1;
  return map;
}

}  // namespace

source tracer::trace(const program& home, const stage& reader, std::span<const int> order, const access& operand) {
  if (operand.is_unstored() && &operand == first_take(segment_, home.operands(reader))) {
    const stage& take = segment_.unstored(operand.producer);
    const index_map map = indices_read(take, operand, extents_of(reader)).value();
    if (can_sum_as_gathered(reader, take) && takes_each_once(order, take, map)) {
      source taken{.kind = source::is::taken, .parts = operands_of(order, take, map), .own = &take};
      // Where an index serves a whole row, copying the row and summing on lanes is quicker.
      if (std::ranges::all_of(order, [&](int axis) { return taken.parts[1].at.strides[axis] != 0; })) return taken;
    }
  }
  return of_operand(order, reader, operand, extents_of(reader), own_indices(reader), reader.type->copies);
}

source tracer::of_stage(walk order, int producer, const index_map& map, bool is_copied) {
  const stage& own = segment_.unstored(producer);
  if (own.joins()) return of_join(order, own, map, is_copied);
  if (is_copied && !own.reduces() && takes_each_once(order, own, map))
    return {.kind = source::is::direct, .parts = operands_of(order, own, map), .own = &own};
  return {.kind = source::is::region, .indices = {map.begin(), map.begin() + own.rank}, .region = region_of(producer)};
}

source tracer::of_operand(walk order, const stage& own, const access& operand, extents_ref extents,
                          const index_map& map, bool is_copied) {
  if (!operand.is_unstored()) {
    const location at = operand.producer == access::memory ? locate_(operand.origin) : location{0, operand.origin};
    return {.at = composed({at.offset, operand.producer, operand.bytes, operand.strides}, own, map), .base = at.base};
  }
  const stage& producer = segment_.unstored(operand.producer);
  index_map inner = indices_read(producer, operand, extents).value();
  for (int axis = 0; axis < producer.rank; ++axis) inner[axis] = composed(inner[axis], own, map);
  return of_stage(order, operand.producer, inner, is_copied);
}

source tracer::of_join(walk order, const stage& own, index_map map, bool is_copied) {
  const int along = own.external().axis;
  source join{.kind = source::is::join, .at = map[along]};
  join.parts.reserve(static_cast<std::size_t>(own.operand_count));
  // In a part of one slice, the axis that chooses the part stands still.
  const auto chooses = [&](int axis) { return join.at.strides[axis] != 0; };
  axis_order across;
  for (const int axis : order) {
    if (!chooses(axis) || std::ranges::count_if(order, chooses) > 1) across.push_back(axis);
  }
  index_t end = 0;
  for (int k = 0; k < own.operand_count; ++k) {
    const extents_ref extents = segment_.unstored().extents_read(own, k);
    if (extents[along] == 0) continue;
    const walk within = extents[along] == 1 ? walk(across.begin(), across.end()) : order;
    join.parts.push_back(of_operand(within, own, segment_.unstored().operands(own)[k], extents, map, is_copied));
    join.parts.back().end = end += extents[along];
    map[along].origin -= extents[along];
  }
  return join;
}

// A take's table is traced at index 0.
std::vector<source> tracer::operands_of(walk order, const stage& own, const index_map& map) {
  std::vector<source> all;
  for (access operand : segment_.unstored().operands(own)) {
    if (own.takes() && all.empty()) operand.strides[own.external().axis] = 0;
    all.push_back(of_operand(order, own, operand, extents_of(own), map, own.type->copies));
  }
  return all;
}

int tracer::region_of(int producer) {
  if (const auto known = region_by_producer_.find(producer); known != region_by_producer_.end()) return known->second;
  const stage& own = segment_.unstored(producer);
  const axis_order axes = long_axes(own);
  std::vector<source> operands;
  if (own.takes()) operands = operands_of({axes.begin(), axes.end()}, own, own_indices(own));
  for (const access& operand : segment_.unstored().operands(own).first(own.takes() ? 0 : own.operand_count))
    operands.push_back(trace(segment_.unstored(), own, {axes.begin(), axes.end()}, operand));
  const axis_order order = order_for(own, operands, regions_);
  regions_.push_back({&own, std::move(operands), order});
  return region_by_producer_[producer] = static_cast<int>(regions_.size()) - 1;
}

}  // namespace etl_like::detail::cpu
