// The last pass before a back end's tiler.
#pragma once

#include "plan.hpp"

namespace etl_like::detail {

// Takes what choose_direct_writes and choose_unstored gave, and one of `run` and `report`. For a report, nothing is run
// or allocated.
void cut_into_segments(const program& p, std::span<const int> written_directly,
                       const inline_vector<bool, 32>& is_unstored, first_run* run, explanation* report);

}  // namespace etl_like::detail
