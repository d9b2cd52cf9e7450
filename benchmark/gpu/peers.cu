// CUB and cuBLAS, each called as its manual shows.
#include <cub/device/device_reduce.cuh>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#if defined(BENCH_WITH_CUBLAS)
#include <cublas_v2.h>
#endif

#include "etl_like/gpu/runtime.hpp"
#include "peers.hpp"

namespace bench {
namespace {

namespace device = etl_like::detail::device;

// Both libraries give 0 for success.
void check(int status, const char* call) {
  if (status != 0) throw std::runtime_error(std::string(call) + " failed with status " + std::to_string(status));
}

peer peer_sum(const float* x, int count, float* result) {
  std::size_t bytes = 0;
  check(cub::DeviceReduce::Sum(nullptr, bytes, x, result, count), "cub::DeviceReduce::Sum");
  const auto workspace = std::make_shared<device::scratch>(bytes);
  return {"CUB", [=]() mutable {
            check(cub::DeviceReduce::Sum(workspace->get(), bytes, x, result, count), "cub::DeviceReduce::Sum");
          }};
}

#if defined(BENCH_WITH_CUBLAS)
std::shared_ptr<cublasContext> blas_handle(cublasPointerMode_t mode) {
  cublasHandle_t handle{};
  check(cublasCreate(&handle), "cublasCreate");
  std::shared_ptr<cublasContext> owner(handle, cublasDestroy);
  check(cublasSetPointerMode(handle, mode), "cublasSetPointerMode");
  return owner;
}

peer peer_dot(const float* a, const float* b, int count, float* result) {
  const auto handle = blas_handle(CUBLAS_POINTER_MODE_DEVICE);
  return {"cuBLAS", [=] { check(cublasSdot(handle.get(), count, a, 1, b, 1, result), "cublasSdot"); }};
}

peer peer_column_mean(const float* x, int rows, int columns, float* result) {
  const auto handle = blas_handle(CUBLAS_POINTER_MODE_HOST);
  const std::vector<float> host_ones(rows, 1.F);
  const auto ones = std::make_shared<device::scratch>(rows * sizeof(float));
  device::copy_to_device(ones->get(), host_ones.data(), rows * sizeof(float));
  return {"cuBLAS", [=] {
            const float scale = 1.F / static_cast<float>(rows), zero = 0;
            check(cublasSgemv(handle.get(), CUBLAS_OP_N, columns, rows, &scale, x, columns, ones->get<float>(), 1,
                              &zero, result, 1),
                  "cublasSgemv");
          }};
}
#endif

}  // namespace

peer vendor_peer(const row& r, const arrays& device) {
  const auto columns = static_cast<int>(r.columns);
  if (r.kind == formula::sum) return peer_sum(device.a, columns, device.out);
#if defined(BENCH_WITH_CUBLAS)
  if (r.kind == formula::dot) return peer_dot(device.a, device.b, columns, device.out);
  if (r.kind == formula::channel_mean && r.inner == 1)
    return peer_column_mean(device.a, static_cast<int>(r.rows), columns, device.out);
#endif
  return {};
}

}  // namespace bench
