// Describes the schedule that a segment would run, by building it.
#pragma once

#include "etl_like/plan/program.hpp"

namespace etl_like::detail::cpu {

explanation explain_segment(const program& p);

}  // namespace etl_like::detail::cpu
