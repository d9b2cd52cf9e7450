// The part of cuBLAS's interface that src/gpu calls, as the runner provides it: by plain loops, and only at 32 lanes.
#pragma once

#include <cstddef>

// The runner would spend most of its time poisoning a real one.
#define GPU_BLAS_WORKSPACE_BYTES 256

struct CUstream_st;
struct cublasContext;
using cublasHandle_t = cublasContext*;

enum cublasStatus_t {
  CUBLAS_STATUS_SUCCESS,
  CUBLAS_STATUS_INVALID_VALUE,
  CUBLAS_STATUS_ARCH_MISMATCH,
  CUBLAS_STATUS_EXECUTION_FAILED,
  CUBLAS_STATUS_NOT_SUPPORTED
};
enum cudaDataType { CUDA_R_16F, CUDA_R_16BF, CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F };
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T };
enum cublasComputeType_t { CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_64F };
enum cublasMath_t { CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION };
enum cublasGemmAlgo_t { CUBLAS_GEMM_DEFAULT };

const char* cublasGetStatusString(cublasStatus_t status);
cublasStatus_t cublasCreate(cublasHandle_t* handle);
cublasStatus_t cublasDestroy(cublasHandle_t handle);
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode);
cublasStatus_t cublasSetStream(cublasHandle_t handle, CUstream_st* stream);
cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, std::size_t bytes);

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t a_operation,
                                          cublasOperation_t b_operation, int m, int n, int k, const void* alpha,
                                          const void* a, cudaDataType a_type, int a_leading, long long a_stride,
                                          const void* b, cudaDataType b_type, int b_leading, long long b_stride,
                                          const void* beta, void* c, cudaDataType c_type, int c_leading,
                                          long long c_stride, int count, cublasComputeType_t sums, cublasGemmAlgo_t);
cublasStatus_t cublasGemmBatchedEx(cublasHandle_t handle, cublasOperation_t a_operation, cublasOperation_t b_operation,
                                   int m, int n, int k, const void* alpha, const void* const* a, cudaDataType a_type,
                                   int a_leading, const void* const* b, cudaDataType b_type, int b_leading,
                                   const void* beta, void* const* c, cudaDataType c_type, int c_leading, int count,
                                   cublasComputeType_t sums, cublasGemmAlgo_t);
