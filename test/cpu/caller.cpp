// The library as a guest in its caller's threads: their tasks, their locks and their floating-point mode.
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <cfenv>

#include "support/checks.hpp"

#if defined(__SSE2__)
#include <xmmintrin.h>
#endif

using namespace suite;

namespace {

// The arena's threads have all started, in the default mode, before `work` runs.
template <class F>
void in_warm_arena(int threads, const F& work) {
  const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, 8);
  tbb::task_arena(threads).execute([&] {
    const tensor<float, 1> warm_up = el::ones<float>(1 << 20);
    work();
  });
}

}  // namespace

TEST_CASE("a thread that waits for an evaluation takes none of the caller's other tasks") {
  std::atomic<int> reentered{0}, wrong{0};
  in_warm_arena(7, [&] {
    tbb::parallel_for(
        0, 400,
        [&](int i) {
          thread_local tensor<float, 2> scratch;
          thread_local bool is_inside = false;  // a mutex held here would be locked twice
          reentered += std::exchange(is_inside, true);
          scratch = el::ones<float>(700, 700) * (i % 16);
          wrong += el::sum(scratch).item() != 490'000.F * static_cast<float>(i % 16);
          is_inside = false;
        },
        tbb::simple_partitioner());
  });
  CHECK(reentered == 0);
  CHECK(wrong == 0);
}

TEST_CASE("every thread rounds as the caller does") {
  const tensor<float, 1> ones = el::ones<float>(1 << 20);
  for (const int threads : {1, 2, 7}) {
    in_warm_arena(threads, [&] {
      std::fesetround(FE_UPWARD);
      const tensor<float, 1> sums = ones + 1e-20F;
      std::fesetround(FE_TONEAREST);
      CHECK(std::count(sums.begin(), sums.end(), 1 + 0x1p-23F) == sums.size());
      CHECK(el::all(ones + 1e-20F == 1).item());
    });
  }
}

#if defined(__SSE2__)
TEST_CASE("every thread flushes to zero when the caller does") {
  const tensor<float, 1> tiny = el::full(1e-20F, 1 << 20);
  for (const int threads : {1, 2, 7}) {
    in_warm_arena(threads, [&] {
      _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
      const tensor<float, 1> flushed = tiny * tiny;
      _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_OFF);
      CHECK(el::count_nonzero(flushed).item() == 0);
      CHECK(el::count_nonzero(tiny * tiny).item() == tiny.size());
    });
  }
}
#endif
