// The compiled products with a narrow weight, on the host. Each computes a tile from the whole of one float operand.
#pragma once

#include "etl_like/cpu/product_tile.hpp"
#include "etl_like/narrow/layout.hpp"

namespace etl_like::detail::cpu {

// A tile's outputs are best a multiple of this.
inline constexpr index_t narrow_tile_outputs = 2 * panel_outputs;

// x [..., terms] times the weight's transpose. It rounds x.
void multiply_to_outputs(const narrow_matrix& weight, int rank, const product_tile& tile, multiplier& engine);

// x [..., outputs] times the weight, in float.
void multiply_to_terms(const narrow_matrix& weight, int rank, const product_tile& tile, multiplier& engine);

}  // namespace etl_like::detail::cpu
