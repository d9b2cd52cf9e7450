// From a bound program to the actions that run it.
#pragma once

#include "plan.hpp"

namespace etl_like::detail {

void lower_and_run(program& p, first_run& run);

}  // namespace etl_like::detail
