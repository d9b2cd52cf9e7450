// The vendor's own libraries doing the benchmark's work, on the default stream.
#pragma once

#include <functional>

#include "rows.hpp"

namespace bench {

// `run` is empty where there is no peer. Set-up and workspace are outside it, and so outside the timing.
struct peer {
  const char* name = "";
  std::function<void()> run;
};

peer vendor_peer(const row& r, const arrays& device);

}  // namespace bench
