// Device memory going out and coming in through DLPack.
#include <doctest/doctest.h>

#if __has_include(<dlpack/dlpack.h>)
#include <etl_like/dlpack.hpp>
#include <etl_like/gpu.hpp>
#include <vector>

namespace el = etl_like;

TEST_CASE("dlpack: device memory is shared with no copy, and outlives its tensor" * doctest::test_suite("dlpack")) {
#if defined(__HIPCC__)
  constexpr DLDeviceType vendor = kDLROCM;
#else
  constexpr DLDeviceType vendor = kDLCUDA;
#endif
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
#else
#include "support/skip.hpp"

TEST_CASE("dlpack" * doctest::test_suite("dlpack")) { suite::skip("dlpack/dlpack.h was not found"); }
#endif
