// DLPack: what is described, who frees it, and what is refused.
#include <doctest/doctest.h>

#include <etl_like/dlpack.hpp>
#include <optional>

#include "interop/versioned.hpp"

namespace el = etl_like;

namespace {

// Another library's 2 x 3 floats, which counts the calls of its deleter.
struct producer {
  float values[7] = {-1, 0, 1, 2, 3, 4, 5};
  std::int64_t shape[2] = {2, 3};
  int deletions = 0;
  DLManagedTensorVersioned managed{
      {1, 0},
      this,
      [](DLManagedTensorVersioned* m) { ++static_cast<producer*>(m->manager_ctx)->deletions; },
      0,
      {values, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, nullptr, sizeof(float)}};
};

// Host memory that the library must treat as a GPU's.
struct far_space : el::host {
  static constexpr bool is_host = false;
};

}  // namespace

TEST_CASE("dlpack: an export describes the view, and keeps its tensor alive") {
  DLManagedTensor* managed = nullptr;
  {
    el::tensor<std::int16_t, 2> m{{1, 2, 3}, {4, 5, 6}};
    managed = el::to_dlpack(el::flip<0>(el::transpose(m)));
    CHECK(managed->dl_tensor.data == &m(0, 2));
  }
  const DLTensor& t = managed->dl_tensor;
  CHECK(t.device.device_type == kDLCPU);
  CHECK(t.dtype.code == kDLInt);
  CHECK(t.dtype.bits == 16);
  REQUIRE(t.ndim == 2);
  CHECK(std::vector(t.shape, t.shape + 2) == std::vector<std::int64_t>{3, 2});
  CHECK(std::vector(t.strides, t.strides + 2) == std::vector<std::int64_t>{-1, 3});
  CHECK(el::from_dlpack<std::int16_t, 2>(managed)(2, 1) == 4);
}

TEST_CASE("dlpack: a const tensor is exported read-only") {
  const el::tensor<el::bfloat16, 1> t(3);
  auto* managed = el::to_dlpack<DLManagedTensorVersioned>(t);
  CHECK(managed->dl_tensor.dtype.code == kDLBfloat);
  CHECK_THROWS_WITH((el::from_dlpack<el::bfloat16, 1>(managed)),
                    "dlpack: the tensor is read-only; ask for const elements");
  CHECK(el::from_dlpack<const el::bfloat16, 1>(managed).data() == t.data());
}

TEST_CASE_FIXTURE(producer, "dlpack: an import is freed once, after the last expression that reads it") {
  {
    const auto total = el::sum(el::from_dlpack<float, 2>(&managed));
    values[6] = 105;
    CHECK(total.item() == 115);
    CHECK(deletions == 0);
  }
  CHECK(deletions == 1);
}

TEST_CASE_FIXTURE(producer, "dlpack: a refused import stays the caller's") {
  CHECK_THROWS_WITH((el::from_dlpack<double, 2>(&managed)), "dlpack: the tensor holds float32, not float64");
  CHECK_THROWS_AS((el::from_dlpack<float, 1>(&managed)), el::shape_error);
  CHECK_THROWS_WITH((el::from_dlpack<float, 2, far_space>(&managed)), "dlpack: device type 1 is not GPU memory");
  SUBCASE("version") { managed.version.major = 2; }
  SUBCASE("device") { managed.dl_tensor.device.device_type = kDLCUDA; }
  SUBCASE("vector elements") { managed.dl_tensor.dtype.lanes = 4; }
  SUBCASE("alignment") { managed.dl_tensor.byte_offset = 1; }
  SUBCASE("extent") { shape[0] = -2; }
  SUBCASE("null data") { managed.dl_tensor.data = nullptr; }
  CHECK_THROWS_AS((el::from_dlpack<float, 2>(&managed)), std::invalid_argument);
  CHECK(deletions == 0);
}

TEST_CASE_FIXTURE(producer, "dlpack: another memory space passes through with its device") {
  managed.dl_tensor.device = {kDLROCM, 1};
  auto* again = el::to_dlpack(el::from_dlpack<float, 2, far_space>(&managed), {kDLROCM, 1});
  CHECK(again->dl_tensor.data == values + 1);
  CHECK(again->dl_tensor.device.device_type == kDLROCM);
  CHECK(again->dl_tensor.device.device_id == 1);
  CHECK(deletions == 0);
  again->deleter(again);
  CHECK(deletions == 1);
}
