// How a test case says that it cannot run here.
#pragma once

#include <atomic>
#include <cstdio>

namespace suite {

inline std::atomic<int> skips{0};

// `return suite::skip("why");` makes CTest list the program as skipped, unless something in it fails. So that the other
// cases are still listed as passed, give this one a doctest::test_suite, and name that after APART in CMake.
inline void skip(const char* reason) {
  std::printf("Skipped: %s\n", reason);
  ++skips;
}

}  // namespace suite
