// Column-major products as cuBLAS's manual defines them, queued on the runner's streams.
#include <cublas_v2.h>

#include <array>
#include <complex>
#include <cstdint>
#include <stdexcept>

#include "etl_like/core/half.hpp"
#include "grid.hpp"
#include "runner.hpp"

struct cublasContext {
  CUstream_st* stream = nullptr;
};

namespace runner {
namespace {

struct gemm_call {
  cublasOperation_t a_operation, b_operation;
  std::int64_t m, n, k, a_leading, b_leading, c_leading;
  int count;
  const void *alpha, *beta;
  // The three matrices at a place in the batch, for elements of this size.
  std::function<std::array<const void*, 3>(int place, std::int64_t bytes)> matrices;
};

template <class T, class Sum>
std::function<void()> work_for(const gemm_call& g) {
  return [g, alpha = *static_cast<const Sum*>(g.alpha), beta = *static_cast<const Sum*>(g.beta)] {
    for (int place = 0; place < g.count; ++place) {
      const auto [a, b, c] = g.matrices(place, sizeof(T));
      const auto at = [](const void* x, cublasOperation_t operation, std::int64_t leading, std::int64_t row,
                         std::int64_t column) {
        return Sum(
            static_cast<const T*>(x)[operation == CUBLAS_OP_N ? row + column * leading : column + row * leading]);
      };
      for (std::int64_t i = 0; i < g.m * g.n; ++i) {
        Sum total = 0;
        for (std::int64_t term = 0; term < g.k; ++term)
          total += at(a, g.a_operation, g.a_leading, i % g.m, term) * at(b, g.b_operation, g.b_leading, term, i / g.m);
        T& result = static_cast<T*>(const_cast<void*>(c))[i % g.m + i / g.m * g.c_leading];
        if (alpha != Sum(1)) total *= alpha;
        result = T(beta == Sum(0) ? total : total + beta * Sum(result));
      }
    }
  };
}

cublasStatus_t multiply(cublasHandle_t handle, const gemm_call& g, std::array<cudaDataType, 3> types,
                        cublasComputeType_t sums) {
  const cudaDataType type = types[0];
  if (current().lanes != 32) return CUBLAS_STATUS_ARCH_MISMATCH;
  if (types[1] != type || types[2] != type ||
      (sums == CUBLAS_COMPUTE_64F) != (type == CUDA_R_64F || type == CUDA_C_64F) ||
      g.a_leading < (g.a_operation == CUBLAS_OP_N ? g.m : g.k) ||
      g.b_leading < (g.b_operation == CUBLAS_OP_N ? g.k : g.n) || g.c_leading < g.m)
    return CUBLAS_STATUS_INVALID_VALUE;
  constexpr std::array by_type{work_for<etl_like::half, float>,
                               work_for<etl_like::bfloat16, float>,
                               work_for<float, float>,
                               work_for<double, double>,
                               work_for<std::complex<float>, std::complex<float>>,
                               work_for<std::complex<double>, std::complex<double>>};
  return call_library(handle->stream, by_type.at(type)(g)) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

}  // namespace
}  // namespace runner

const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_INVALID_VALUE ? "invalid value" : "execution failed";
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t) { return CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasSetWorkspace(cublasHandle_t, void*, std::size_t) { return CUBLAS_STATUS_SUCCESS; }

cublasStatus_t cublasSetStream(cublasHandle_t handle, CUstream_st* stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t a_operation,
                                          cublasOperation_t b_operation, int m, int n, int k, const void* alpha,
                                          const void* a, cudaDataType a_type, int a_leading, long long a_stride,
                                          const void* b, cudaDataType b_type, int b_leading, long long b_stride,
                                          const void* beta, void* c, cudaDataType c_type, int c_leading,
                                          long long c_stride, int count, cublasComputeType_t sums, cublasGemmAlgo_t) {
  const auto matrices = [=](int place, std::int64_t bytes) -> std::array<const void*, 3> {
    const auto moved = [&](const void* x, long long stride) {
      return static_cast<const char*>(x) + place * stride * bytes;
    };
    return {moved(a, a_stride), moved(b, b_stride), moved(c, c_stride)};
  };
  return runner::multiply(
      handle, {a_operation, b_operation, m, n, k, a_leading, b_leading, c_leading, count, alpha, beta, matrices},
      {a_type, b_type, c_type}, sums);
}

cublasStatus_t cublasGemmBatchedEx(cublasHandle_t handle, cublasOperation_t a_operation, cublasOperation_t b_operation,
                                   int m, int n, int k, const void* alpha, const void* const* a, cudaDataType a_type,
                                   int a_leading, const void* const* b, cudaDataType b_type, int b_leading,
                                   const void* beta, void* const* c, cudaDataType c_type, int c_leading, int count,
                                   cublasComputeType_t sums, cublasGemmAlgo_t) {
  const auto matrices = [=](int place, std::int64_t) {
    const std::array<const void*, 3> own{a[place], b[place], c[place]};
    for (const void* x : own) {
      if (reinterpret_cast<std::uintptr_t>(x) % 16 != 0) throw std::runtime_error("a listed matrix is misaligned");
    }
    return own;
  };
  return runner::multiply(
      handle, {a_operation, b_operation, m, n, k, a_leading, b_leading, c_leading, count, alpha, beta, matrices},
      {a_type, b_type, c_type}, sums);
}
