// Whether strided accesses touch the same bytes. A "no" is certain; a search that grows too long answers "yes".
#pragma once

#include "etl_like/plan/stage.hpp"

namespace etl_like::detail {

// Each access comes with its stage's extents.
bool may_overlap(const access& a, extents_ref a_extents, const access& b, extents_ref b_extents);
bool may_overlap_itself(const access& a, extents_ref extents);

// Whether they visit the same element at every index.
inline bool same_elements(const access& a, const access& b) {
  return a.origin == b.origin && a.producer == b.producer && a.bytes == b.bytes && a.strides == b.strides;
}

}  // namespace etl_like::detail
