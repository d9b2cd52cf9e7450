// Chooses a pass that a product leads.
#pragma once

#include <optional>

#include "tiling.hpp"

namespace etl_like::detail::cpu {

// Nothing if the product must wait for stages that cannot share its tiles.
std::optional<tiling> choose_product_pass(const graph& g, const tuning& sizes, int leader, const flags& pending,
                                          const flags& allowed);

}  // namespace etl_like::detail::cpu
