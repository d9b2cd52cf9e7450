// Which joins and takes are never stored, because their readers can fetch what each tile needs.
#pragma once

#include "dependence.hpp"

namespace etl_like::detail {

// Rows up to this long are written as planes and then interleaved, if a join cuts across them.
inline constexpr index_t most_woven_columns = 4;

// True for those, and for the maps that are computed afresh for them. `must_store` is true for stages that have a home.
inline_vector<bool, 32> choose_unstored(const program& p, const inline_vector<bool, 32>& must_store);

}  // namespace etl_like::detail
