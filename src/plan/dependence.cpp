// Alignment and hazards, from strides.
#include "dependence.hpp"

#include <algorithm>

namespace etl_like::detail {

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

hazard hazard_of(const access& written, extents_ref written_extents, const access& read, extents_ref read_extents) {
  if (read.producer != access::memory) return hazard::none;
  if (same_elements(written, read) && std::ranges::equal(written_extents, read_extents)) return hazard::in_step;
  return may_overlap(written, written_extents, read, read_extents) ? hazard::elsewhere : hazard::none;
}

}  // namespace etl_like::detail
