// Device memory going out and coming in through DLPack.
#include <doctest/doctest.h>

#if __has_include(<dlpack/dlpack.h>)
#include <etl_like/dlpack.hpp>
#include <etl_like/gpu.hpp>
#include <optional>
#include <vector>

#if defined(ETL_LIKE_TEST_RUNNER)
#include "gpu/runner/api.hpp"
#endif

namespace el = etl_like;

namespace {
#if defined(__HIPCC__)
constexpr DLDeviceType vendor = kDLROCM, other_vendor = kDLCUDA;
#else
constexpr DLDeviceType vendor = kDLCUDA, other_vendor = kDLROCM;
#endif
}  // namespace

TEST_CASE("dlpack: device memory is shared with no copy, and outlives its tensor" * doctest::test_suite("dlpack")) {
  DLManagedTensor* managed = nullptr;
  {
    auto dx = el::gpu::to_device(el::tensor<float, 2>{{1, 2, 3}, {4, 5, 6}});
    CHECK_THROWS_WITH((void)el::to_dlpack(dx, {kDLCPU, 0}), "dlpack: device type 1 is not GPU memory");
    managed = el::to_dlpack(el::transpose(dx), {vendor, 0});
    CHECK(managed->dl_tensor.data == dx.data());
  }
  CHECK(managed->dl_tensor.device.device_type == vendor);
  CHECK_THROWS_AS((el::from_dlpack<float, 2>(managed)), std::invalid_argument);

  const auto theirs = el::from_dlpack<float, 2, el::gpu::device>(managed);
  CHECK(theirs.data() == managed->dl_tensor.data);
  const auto sums = el::gpu::to_host(el::eval(el::sum<1>(theirs)));
  CHECK(std::vector<float>(sums.begin(), sums.end()) == std::vector<float>{5, 7, 9});
}

TEST_CASE("dlpack: another GPU's or vendor's memory is refused" * doctest::test_suite("dlpack")) {
  el::gpu::tensor<float, 1> x(3);
  CHECK_THROWS_WITH((void)el::to_dlpack(x, {vendor, 1}), "dlpack: the tensor is on GPU 0, not 1");
  CHECK_THROWS_AS((void)el::to_dlpack(x, {other_vendor, 0}), std::invalid_argument);

  DLManagedTensor* managed = el::to_dlpack(x, {vendor, 0});
  managed->dl_tensor.device = {vendor, 1};
  CHECK_THROWS_WITH((el::from_dlpack<float, 1, el::gpu::device>(managed)),
                    "dlpack: the tensor is on GPU 1, but the current one is 0");
  managed->dl_tensor.device = {other_vendor, 0};
  CHECK_THROWS_AS((el::from_dlpack<float, 1, el::gpu::device>(managed)), std::invalid_argument);
  managed->deleter(managed);
}

#if defined(ETL_LIKE_TEST_RUNNER)
TEST_CASE("dlpack: the producer gets its memory back only when kernels are done with it" *
          doctest::test_suite("dlpack")) {
  el::gpu::tensor<float, 1> x{1, 2, 3};
  el::index_t extent = 3;
  // On the runner the host can overwrite device memory, as a producer's next kernel would.
  DLManagedTensor managed{{x.data(), {vendor, 0}, 1, {kDLFloat, 32, 1}, &extent, nullptr, 0},
                          nullptr,
                          [](DLManagedTensor* done) { *static_cast<float*>(done->dl_tensor.data) = 100; }};
  const el::gpu::stream stream, later;
  el::gpu::tensor<float, 0> total;
  SUBCASE("while another device is current") {
    const el::gpu::stream_scope on(stream);
    const auto theirs = el::from_dlpack<float, 1, el::gpu::device>(&managed);
    total = el::sum(theirs);
    runner::api::SetDevice(1);
  }
  SUBCASE("in a later scope") {
    std::optional theirs(el::from_dlpack<float, 1, el::gpu::device>(&managed));
    {
      const el::gpu::stream_scope on(stream);
      total = el::sum(*theirs);
    }
    const el::gpu::stream_scope on(later);
    theirs.reset();
  }
  runner::api::SetDevice(0);
  CHECK(total.item() == 6);
  CHECK(el::sum(x).item() == 105);
}
#endif
#else
#include "support/skip.hpp"

TEST_CASE("dlpack" * doctest::test_suite("dlpack")) { suite::skip("dlpack/dlpack.h was not found"); }
#endif
