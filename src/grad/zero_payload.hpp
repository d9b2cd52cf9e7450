// The payload of each of the linear_stages.
#pragma once

#include "etl_like/grad/linear.hpp"

namespace etl_like::detail {

inline constexpr std::byte zero_payload[16] = {};

inline void push_zero(program& p, const linear_stages& stages) {
  p.close_map(p.pending(), stages.zero, zero_payload, {});
}

}  // namespace etl_like::detail
