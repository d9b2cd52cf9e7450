// The short cut for small, dense programs, which take less time to run than to schedule.
#pragma once

#include "etl_like/cpu/kernel_table.hpp"

namespace etl_like::detail::cpu {

// Whether every stage is one short row, every result but the last a single value, and the last safe to write.
bool is_flat(const program& p, const tuning& sizes);
void run_flat(const program& p);

}  // namespace etl_like::detail::cpu
