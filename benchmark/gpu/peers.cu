// CUB, cuBLAS and cuDNN, each called as its manual shows.
#include <cublas_v2.h>

#include <cub/device/device_reduce.cuh>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#if defined(BENCH_WITH_CUDNN)
#include <cudnn.h>
#endif

#include "etl_like/gpu/runtime.hpp"
#include "peers.hpp"

namespace bench {
namespace {

namespace device = etl_like::detail::device;

// All three libraries give 0 for success.
void check(int status, const char* call) {
  if (status != 0) throw std::runtime_error(std::string(call) + " failed with status " + std::to_string(status));
}

std::shared_ptr<cublasContext> blas_handle(cublasPointerMode_t mode) {
  cublasHandle_t handle{};
  check(cublasCreate(&handle), "cublasCreate");
  std::shared_ptr<cublasContext> owner(handle, cublasDestroy);
  check(cublasSetPointerMode(handle, mode), "cublasSetPointerMode");
  return owner;
}

}  // namespace

peer peer_sum(const float* x, int count, float* result) {
  std::size_t bytes = 0;
  check(cub::DeviceReduce::Sum(nullptr, bytes, x, result, count), "cub::DeviceReduce::Sum");
  const auto workspace = std::make_shared<device::scratch>(bytes);
  return {"CUB", [=]() mutable {
            check(cub::DeviceReduce::Sum(workspace->get(), bytes, x, result, count), "cub::DeviceReduce::Sum");
          }};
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

#if defined(BENCH_WITH_CUDNN)
peer peer_softmax(const float* x, int rows, int columns, float* result) {
  cudnnHandle_t raw_handle{};
  check(cudnnCreate(&raw_handle), "cudnnCreate");
  const std::shared_ptr<cudnnContext> handle(raw_handle, cudnnDestroy);
  cudnnTensorDescriptor_t raw_layout{};
  check(cudnnCreateTensorDescriptor(&raw_layout), "cudnnCreateTensorDescriptor");
  const std::shared_ptr<cudnnTensorStruct> layout(raw_layout, cudnnDestroyTensorDescriptor);
  check(cudnnSetTensor4dDescriptor(raw_layout, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, rows, columns, 1, 1),
        "cudnnSetTensor4dDescriptor");
  return {"cuDNN", [=] {
            const float one = 1, zero = 0;
            check(cudnnSoftmaxForward(handle.get(), CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_MODE_INSTANCE, &one,
                                      layout.get(), x, &zero, layout.get(), result),
                  "cudnnSoftmaxForward");
          }};
}
#else
peer peer_softmax(const float*, int, int, float*) { return {}; }
#endif

}  // namespace bench
