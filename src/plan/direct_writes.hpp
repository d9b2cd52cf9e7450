// Which results are computed straight into a destination.
#pragma once

#include <vector>

#include "dependence.hpp"

namespace etl_like::detail {

// The outputs that only copy a result, and whose destination can be that result's storage: it needs some, and no later
// check can throw. `reads` is from count_reads.
std::vector<int> choose_direct_writes(const program& p);

}  // namespace etl_like::detail
