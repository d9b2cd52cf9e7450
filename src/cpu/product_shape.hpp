// Chooses the tiles of a pass that a product leads.
#pragma once

#include "tiling.hpp"

namespace etl_like::detail::cpu {

// The work of a product, counted in multiplications.
double multiplies_in(const graph& g, int s);

// The tiling's axes and leader. The leader's axes in `whole` are not cut.
tiling shape_product_tile(const graph& g, const tuning& sizes, int leader, axis_set whole);

}  // namespace etl_like::detail::cpu
