// The only file that calls cuBLAS.
#include "etl_like/plan/product.hpp"

#if defined(ETL_LIKE_WITH_CUBLAS)
#include <cublas_v2.h>

#include <map>
#include <memory>

#include "api.hpp"

namespace etl_like::detail::device {
namespace {

constexpr std::size_t workspace_bytes = std::size_t{32} << 20;  // the most that its manual advises for any chip

void check_blas(cublasStatus_t status, const std::string& call) {
  if (status != CUBLAS_STATUS_SUCCESS) throw gpu::error(call + ": " + cublasGetStatusString(status));
}

// A handle belongs to one device, and holds the stream that it is set to, so each thread has its own.
cublasHandle_t current_handle() {
  using owner = std::unique_ptr<cublasContext, decltype(&cublasDestroy)>;
  thread_local std::map<int, owner> handles;
  owner& handle = handles.try_emplace(current_device(), nullptr, &cublasDestroy).first->second;
  if (!handle) {
    cublasHandle_t created = nullptr;
    check_blas(cublasCreate(&created), "cublasCreate");
    handle.reset(created);
    check_blas(cublasSetMathMode(created, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION), "cublasSetMathMode");
  }
  check_blas(cublasSetStream(handle.get(), work_stream()), "cublasSetStream");
  return handle.get();
}

cudaDataType data_type(dtype type) {
  switch (type) {
    case dtype::float16: return CUDA_R_16F;
    case dtype::bfloat16: return CUDA_R_16BF;
    case dtype::float32: return CUDA_R_32F;
    case dtype::float64: return CUDA_R_64F;
    case dtype::complex64: return CUDA_C_32F;
    default: return CUDA_C_64F;
  }
}

cublasOperation_t flag(const blas_matrix& matrix) { return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

// cuBLAS takes one batch axis, so it gets the longest of those that step forwards, and the others are looped over.
template <class T>
void multiply_batches(const product& p) {
  using real = std::conditional_t<float16<T>, float, real_t<T>>;
  alignas(16) const real one[2] = {1, 0};
  alignas(16) const real kept[2] = {p.accumulate ? real{1} : real{0}, 0};
  int axis = 0;
  index_t count = 1;
  for (int i = 0; i < p.batch_rank; ++i) {
    if (p.a.batch[i] >= 0 && p.b.batch[i] >= 0 && count < p.batch_shape[i] && p.batch_shape[i] <= largest_blas_extent) {
      axis = i;
      count = p.batch_shape[i];
    }
  }
  product others = p;
  others.batch_shape[axis] /= count;

  const gemm_arguments g(p);
  const cudaDataType type = data_type(p.type);
  const bool batched = count > 1;
  cublasHandle_t handle = current_handle();
  // cuBLAS gives equal bits only if no two streams share a workspace.
  const scratch workspace(workspace_bytes);
  check_blas(cublasSetWorkspace(handle, workspace.get(), workspace_bytes), "cublasSetWorkspace");
  for (index_t place = 0; place < others.batch_size(); ++place) {
    check_blas(
        cublasGemmStridedBatchedEx(handle, flag(g.first), flag(g.second), g.rows, g.columns, g.depth, one,
                                   others.matrix<const T>(p.b, place), type, g.first.leading,
                                   batched ? p.b.batch[axis] : 0, others.matrix<const T>(p.a, place), type,
                                   g.second.leading, batched ? p.a.batch[axis] : 0, kept, others.matrix<T>(p.c, place),
                                   type, g.result_leading, batched ? p.c.batch[axis] : 0, static_cast<int>(count),
                                   sizeof(real) == 8 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
        "cublasGemmStridedBatchedEx");
  }
}

}  // namespace

bool vendor_multiply(const product& p) {
  bool is_aligned = true;
  visit_dtype(p.type, [&]<class T>(std::type_identity<T>) {
    // cuBLAS needs a complex number aligned to its whole size, and C++ only to a part's.
    for (const void* data : {p.a.data, p.b.data, static_cast<const void*>(p.c.data)})
      is_aligned = is_aligned && reinterpret_cast<std::uintptr_t>(data) % sizeof(T) == 0;
    if constexpr (floating<real_t<T>>) {
      if (is_aligned) multiply_batches<T>(p);
    }
  });
  return is_aligned;
}

}  // namespace etl_like::detail::device

#else

namespace etl_like::detail::device {

bool vendor_multiply(const product&) { return false; }

}  // namespace etl_like::detail::device

#endif
