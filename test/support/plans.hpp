// Questions about an explanation.
#pragma once

#include <string_view>

#include "support/backend.hpp"

namespace suite {

// How many stages of this name the plan runs. One whose partial results merge in a later pass counts once.
inline int stages_named(const el::explanation& plan, std::string_view name) {
  int count = 0;
  for (const el::explanation::pass& pass : plan.schedule) {
    for (const el::explanation::step& stage : pass.steps)
      count += stage.operation == name && !(pass.minor && stage.split) ? 1 : 0;
  }
  return count;
}

}  // namespace suite
