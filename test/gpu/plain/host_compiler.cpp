// What a file that no device compiler sees can do with the vendor's real runtime, with or without a GPU.
#include <doctest/doctest.h>

#include <string>

#include "etl_like/egblas.hpp"
#include "etl_like/gpu.hpp"
#include "support/skip.hpp"

namespace el = etl_like;

TEST_CASE("without a GPU, work throws an error that names the call" * doctest::test_suite("without_gpu")) {
  if (el::gpu::device_count() > 0) return suite::skip("there is a GPU");
  std::string message;
  try {
    el::gpu::to_device(el::tensor<float, 1>{1, 2, 3});
  } catch (const el::gpu::error& problem) {
    message = problem.what();
  }
  CAPTURE(message);
  CHECK(message.find("GetDevice: ") != std::string::npos);
  CHECK(message.ends_with("(no GPU or no driver was found)"));
  CHECK_THROWS_AS(el::gpu::stream(), el::gpu::error);
  CHECK_THROWS_AS(el::gpu::synchronize(), el::gpu::error);
}

TEST_CASE("transfers and strided copies need no device compiler" * doctest::test_suite("with_gpu")) {
  if (el::gpu::device_count() == 0) return suite::skip("there is no GPU");
  const auto there = el::gpu::to_device(el::tensor<float, 2>{{1, 2, 3}, {4, 5, 6}});
  const auto back = el::gpu::to_host(el::transpose(there));
  CHECK(back(2, 0) == 3);
  CHECK(back(0, 1) == 4);
}

TEST_CASE("the precompiled primitives link, and check their arguments before they touch the GPU") {
  double result = 0;
  const double* const null = nullptr;
  CHECK_THROWS_AS(el::egblas::bias_batch_var4(1, 1, 1, 1, null, null, &result), std::invalid_argument);
  CHECK_THROWS_AS(el::gpu::asum(1, null, 1, &result), std::invalid_argument);
}

TEST_CASE("the precompiled primitives need no device compiler" * doctest::test_suite("with_gpu")) {
  if (el::gpu::device_count() == 0) return suite::skip("there is no GPU");
  const auto x = el::gpu::to_device(el::tensor<float, 2>{{1, -2}, {3, -4}});
  el::gpu::tensor<float, 1> sums(2);
  el::egblas::bias_batch_sum(2, 2, x.data(), 1, sums.data(), 1);
  sums = el::scaled_sum({1, 2}, std::vector{sums, sums});
  float total = 0;
  el::gpu::asum(2, sums.data(), 1, &total);
  CHECK(total == 30);
}
