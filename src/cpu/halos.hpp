// Shapes a tile for the stages that it computes for itself.
#pragma once

#include <functional>

#include "tiling.hpp"

namespace etl_like::detail::cpu {

// Widens the tile across its halos, so that little is computed twice, and shortens its rows until its buffers stay in
// cache. `keeps_members` says whether the same stages can share another tiling.
void fit_halos(const graph& g, const tuning& sizes, tiling& t, const std::function<bool(const tiling&)>& keeps_members);

}  // namespace etl_like::detail::cpu
