// Empties the cache of plans, by filling it.
#pragma once

#include "support/backend.hpp"

namespace suite {

// Runs more plans than a thread keeps. Each has a call for each of its parts. True if all their results are right.
inline bool overfill_plans() {
  std::vector parts(300, el::tensor<int, 1>{1});
  bool are_right = true;
  for (int plan = 0; plan < 40; ++plan, parts.push_back(parts[0]))
    are_right &= el::sum(el::concatenate(parts)).item() == std::ssize(parts);
  return are_right;
}

}  // namespace suite
