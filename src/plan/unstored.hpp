// Which joins and takes are never stored, because their readers can fetch what each tile needs.
#pragma once

#include "dependence.hpp"

namespace etl_like::detail {

// True for those, and for the maps that are computed afresh for them. `must_store` is true for stages that have a home.
inline_vector<bool, 32> choose_unstored(const program& p, const inline_vector<bool, 32>& must_store);

}  // namespace etl_like::detail
