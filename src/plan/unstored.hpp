// Which stages are never stored, because each tile of their readers can have just the boxes that it needs.
#pragma once

#include "dependence.hpp"

namespace etl_like::detail {

// Rows up to this long are written as planes and then interleaved, if a join cuts across them.
inline constexpr index_t most_woven_columns = 4;

// True for joins and takes, for maps and short reductions that are read with a halo, and for those behind any of these.
// What one of the outputs `written_directly` copies has a home.
inline_vector<bool, 32> choose_unstored(const program& p, std::span<const int> written_directly);

}  // namespace etl_like::detail
