// Whether strided accesses touch the same bytes. A "no" is certain; a search that grows too long answers "yes".
#pragma once

#include "etl_like/plan/program.hpp"

namespace etl_like::detail {

// Each access comes with its stage's extents.
bool may_overlap(const access& a, extents_ref a_extents, const access& b, extents_ref b_extents);
bool may_overlap_itself(const access& a, extents_ref extents);

// Whether they visit the same element at every index.
inline bool same_elements(const access& a, const access& b) {
  return a.origin == b.origin && a.producer == b.producer && a.bytes == b.bytes && a.strides == b.strides;
}

inline extents_ref extents_of(const stage& s) { return {s.extents.data(), static_cast<std::size_t>(s.rank)}; }

// Whether any element of a strided array, given as a view gives it, lies in [begin, begin + length).
bool reaches_into(const void* data, int bytes, extents_ref shape, extents_ref strides, const void* begin,
                  index_t length);

}  // namespace etl_like::detail
