// Alignment and hazards, from strides.
#include "dependence.hpp"

#include <algorithm>
#include <set>

namespace etl_like::detail {
namespace {

// The index of the result that lies at this offset.
axis_array index_at(const stage& s, index_t offset) {
  axis_array index{};
  offset /= s.type->result_bytes;
  for (int axis = 0; axis < s.rank; ++axis) {
    if (contains(s.reduced, axis)) continue;
    index[axis] = offset % s.extents[axis];
    offset /= s.extents[axis];
  }
  return index;
}

}  // namespace

inline_vector<int, 32> count_reads(const program& p) {
  inline_vector<int, 32> reads(p.size(), 0);
  for (int s = 0; s < p.size(); ++s) {
    for (const access& operand : inputs_of(p, p[s])) {
      if (operand.producer >= 0) ++reads[operand.producer];
    }
  }
  return reads;
}

access dense_result(const stage& s) {
  access result{0, access::memory, s.type->result_bytes, {}};
  index_t stride = result.bytes;
  for (int axis = 0; axis < s.rank; ++axis) {
    if (contains(s.reduced, axis) || s.extents[axis] == 1) continue;
    result.strides[axis] = stride;
    stride *= s.extents[axis];
  }
  return result;
}

int walked_axis(const stage& producer, index_t extent, index_t stride) {
  index_t own_stride = producer.type->result_bytes;
  for (int axis = 0; axis < producer.rank; ++axis) {
    if (contains(producer.reduced, axis) || producer.extents[axis] == 1) continue;
    if (own_stride == stride) return producer.extents[axis] == extent ? axis : -1;
    own_stride *= producer.extents[axis];
  }
  return -1;
}

bool reads_as_it_lies(const stage& producer, const access& operand, extents_ref extents) {
  return operand.origin == 0 && std::ranges::equal(extents, extents_of(producer)) &&
         operand.strides == dense_result(producer).strides;
}

std::optional<index_map> indices_read(const stage& producer, const access& operand, extents_ref extents) {
  index_map map;
  const axis_array start = index_at(producer, operand.origin);
  for (int own = 0; own < producer.rank; ++own) map[own] = {start[own], access::counter, 1, {}};
  axis_array first = start, last = start;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (operand.strides[axis] == 0) continue;
    const axis_array next = index_at(producer, operand.origin + operand.strides[axis]);
    for (int own = 0; own < producer.rank; ++own) {
      const index_t move = map[own].strides[axis] = next[own] - start[own];
      (move < 0 ? first : last)[own] += move * (extents[axis] - 1);
      if (first[own] < 0 || (last[own] > 0 && last[own] >= producer.extents[own])) return {};
    }
  }
  return map;
}

std::vector<int> unstored_behind(const program& segment, std::span<const access> operands) {
  std::set<int> found;  // a later stage has a lower number
  const auto add = [&](std::span<const access> read) {
    for (const access& operand : read) {
      if (operand.is_unstored()) found.insert(operand.producer);
    }
  };
  add(operands);
  for (const int producer : found) add(segment.unstored().operands(segment.unstored(producer)));
  return {found.begin(), found.end()};
}

hazard hazard_of(const access& written, extents_ref written_extents, const access& read, extents_ref read_extents) {
  if (read.producer != access::memory) return hazard::none;
  if (same_elements(written, read) && std::ranges::equal(written_extents, read_extents)) return hazard::in_step;
  return may_overlap(written, written_extents, read, read_extents) ? hazard::elsewhere : hazard::none;
}

hazard hazard_of(const program& segment, const access& written, extents_ref written_extents, const access& read,
                 extents_ref read_extents) {
  if (!read.is_unstored()) return hazard_of(written, written_extents, read, read_extents);
  for (const int producer : unstored_behind(segment, {&read, 1})) {
    const stage& source = segment.unstored(producer);
    int k = 0;
    for (const access& operand : segment.unstored().operands(source)) {
      if (hazard_of(written, written_extents, operand, segment.unstored().extents_read(source, k++)) != hazard::none)
        return hazard::elsewhere;
    }
  }
  return hazard::none;
}

}  // namespace etl_like::detail
