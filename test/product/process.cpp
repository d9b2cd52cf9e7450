// A product gives a result or an exception, whatever else the process is doing.
#include <sys/resource.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <thread>

#include "support/checks.hpp"
#include "support/fork.hpp"
#include "support/skip.hpp"

using namespace suite;

namespace {

bool multiplies(index_t side) {
  const tensor<float, 2> a = el::ones<float>(side, side);
  return el::all(el::matmul(a, a) == static_cast<float>(side)).item();
}

}  // namespace

TEST_CASE("a child can multiply, whatever other threads were doing when it was forked" *
          doctest::test_suite("process")) {
  if (is_sanitized) return skip("AddressSanitizer's allocator may be locked at a fork");
  REQUIRE(multiplies(200));
  std::atomic<bool> is_done{false};
  const auto keep = [&](auto work) {
    return std::thread([&, work] {
      while (!is_done) work();
    });
  };
  // The last two hold TBB's locks for much of the time.
  std::thread busy[] = {keep([] { multiplies(200); }), keep([] { tbb::task_arena(2).initialize(); }),
                        keep([] { const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 3); })};
  int turns = 0;
  while (turns < 200 && succeeds_in_a_child([] { return multiplies(200); })) ++turns;
  is_done = true;
  for (std::thread& each : busy) each.join();
  CHECK(turns == 200);
}

TEST_CASE("a product needs little address space" * doctest::test_suite("process")) {
  std::size_t pages = 0;
  if (is_sanitized || !(std::ifstream("/proc/self/statm") >> pages))
    return skip("the address space cannot be limited here");
  CHECK(succeeds_in_a_child([&] {
    const rlim_t bytes = pages * static_cast<rlim_t>(sysconf(_SC_PAGESIZE)) + (100 << 20);
    const rlimit limit{bytes, bytes};
    return setrlimit(RLIMIT_AS, &limit) == 0 && multiplies(1000);
  }));
}
