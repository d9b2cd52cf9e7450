// Makes a row from a workload and every implementation that has registered for it.
#pragma once

#include "core/implementation.hpp"

namespace bench {

enum class field {
  everyone,  // with the peers that fuse: a hand-written loop, torch.compile and jax.jit
  libraries,
  one_thread,  // the libraries, each on one thread
  loop,        // only the naive loop
};

void add_workloads(const std::string& group, field against, const std::vector<std::pair<std::string, extents>>& all);

}  // namespace bench
