// Merging across a block, for every size and stride of group.
#include "etl_like/gpu/block.hpp"

#include <doctest/doctest.h>

#include "gpu/support/per_thread.hpp"

#if defined(ETL_LIKE_TEST_RUNNER)
#include "gpu/runner/runner.hpp"
#endif

namespace block_test {

namespace device = test::device;

// The total depends on the members, and the ends on the order in which they were merged.
template <int Padding>
struct span {
  int first, last;
  unsigned total;
  char padding[Padding];
};

// Merges twice, because only the second use of shared memory needs the barrier that ends the first.
template <class Span>
struct merge_twice {
  int count, stride;

  ETL_LIKE_DEVICE Span operator()(int thread) const {
    const auto merge = [](const Span& a, const Span& b) { return Span{a.first, b.last, a.total + b.total, {}}; };
    const Span once = device::block_merge(Span{thread, thread, unsigned(thread), {}}, count, stride, merge);
    return device::block_merge(once, count, stride, merge);
  }
};

template <class Span>
bool merges_rightly(int count, int stride) {
  const auto spans =
      test::per_thread<Span>(256, merge_twice<Span>{count, stride}, device::tuning::merge_bytes(sizeof(Span)));
  bool right = true;
  for (int thread = 0; thread < 256; ++thread) {
    const int first = thread - thread / stride % count * stride, last = first + (count - 1) * stride;
    right = right && spans[thread].first == first && spans[thread].last == last &&
            spans[thread].total == unsigned(count * (count * (first + last) / 2));
  }
  return right;
}

TEST_CASE_TEMPLATE("each thread gets its group's values merged in order", Span, span<1>, span<70>) {
  for (int count = 1; count <= 256; count *= 2) {
    for (int stride = 1; count * stride <= 256; stride *= 2) {
      CAPTURE(count);
      CAPTURE(stride);
      CHECK(merges_rightly<Span>(count, stride));
    }
  }
}

#if defined(ETL_LIKE_TEST_RUNNER)
TEST_CASE("the runner catches a barrier removed from block_merge") {
  for (const int barrier : {0, 1, 2}) {
    const runner::scoped_settings settings;
    settings->skipped_barrier = barrier;
    CAPTURE(barrier);
    CHECK_FALSE(merges_rightly<span<1>>(256, 1));
  }
}
#endif

}  // namespace block_test
