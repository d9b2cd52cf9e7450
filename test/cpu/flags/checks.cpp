// Files built for AVX2 and for SSE2 share tensors in one program, and each keeps its own kernels.
#include <doctest/doctest.h>

#include "side.hpp"

namespace {

bool has_avx2() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2");
}

}  // namespace

TEST_CASE("a tensor made under one instruction set is summed and freed under the other" * doctest::skip(!has_avx2())) {
  CHECK(sse2.sum_and_free(avx2.count_up(1001)) == 500500);
  CHECK(avx2.sum_and_free(sse2.count_up(1001)) == 500500);
}

TEST_CASE("each file runs its own kernels" * doctest::skip(!has_avx2())) {
  CHECK(avx2.lanes_used() == std::array{8, 8});
  CHECK(sse2.lanes_used() == std::array{4, 4});
}
