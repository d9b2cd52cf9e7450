// Runs a program by the plan that this thread has for it, or by a new one.
#pragma once

#include "plan.hpp"

namespace etl_like::detail {

struct kept_run {
  std::shared_ptr<const plan> kept;  // null if the back end has no plans, or this one is too large
  inline_vector<stretch, 32> memory;
  int bases = 0;  // that a run starts with
};

kept_run run_and_keep(program& p);

}  // namespace etl_like::detail
