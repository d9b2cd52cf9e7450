// The only file that calls cuBLAS.
#include "blas.hpp"

#if defined(ETL_LIKE_WITH_CUBLAS)
#include <cublas_v2.h>

#include <bit>
#include <map>
#include <memory>

#include "api.hpp"
#include "etl_like/gpu/matvec_grid.hpp"
#include "etl_like/gpu/tuning.hpp"

namespace etl_like::detail::device {
namespace {

#if defined(GPU_BLAS_WORKSPACE_BYTES)
constexpr std::size_t workspace_bytes = GPU_BLAS_WORKSPACE_BYTES;
#else
constexpr std::size_t workspace_bytes = std::size_t{32} << 20;  // the most that its manual advises for any chip
#endif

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

// False if cuBLAS has no kernel for these types on this chip.
bool is_done(cublasStatus_t status, const std::string& call) {
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH) return false;
  check_blas(status, call);
  return true;
}

product with_merged_batch(const product& p) {
  product merged = p;
  merged.batch_rank = 0;
  for (int i = 0; i < p.batch_rank; ++i)
    merged.add_batch_axis(p.batch_shape[i], p.a.batch[i], p.b.batch[i], p.c.batch[i]);
  if (merged.batch_rank == 0) merged.a.batch[0] = merged.b.batch[0] = merged.c.batch[0] = 0;
  return merged;
}

template <class To, class From>
matrix_batch<To> as_batch_of(const matrix_batch<From>& operand) {
  return std::bit_cast<matrix_batch<To>>(operand);
}

// cuBLAS cannot see the addresses in a list, and some of its kernels assume that they are multiples of 16. So this
// points an operand whose matrices start elsewhere at scratch memory, in which they lie row by row.
template <class Void>
std::unique_ptr<scratch> line_up(const product& p, matrix_batch<Void>& operand, index_t bytes, index_t rows,
                                 index_t columns, bool is_read) {
  const auto given = as_batch_of<const void>(operand);
  if (starts_packs(p, given, bytes, 1, 0)) return nullptr;
  index_t elements =
      (rows * columns * bytes + tuning::pack_bytes - 1) / tuning::pack_bytes * tuning::pack_bytes / bytes;
  for (int axis = p.batch_rank; axis-- > 0;) {
    if (operand.batch[axis] != 0) operand.batch[axis] = std::exchange(elements, elements * p.batch_shape[axis]);
  }
  auto memory = std::make_unique<scratch>(static_cast<std::size_t>(elements * bytes));
  operand.data = memory->get(), operand.row = columns, operand.column = 1;
  if (is_read) copy_matrices(p, bytes, rows, columns, given, as_batch_of<void>(operand));
  return memory;
}

// One call: with a stride, or else with lists of addresses.
template <class T>
bool call_gemm(const product& p, bool is_strided) {
  const index_t count = p.batch_size();
  using real = std::conditional_t<float16<T>, float, real_t<T>>;
  alignas(16) const real one[2] = {1, 0};
  alignas(16) const real kept[2] = {p.accumulate ? real{1} : real{0}, 0};
  const gemm_arguments g(p);
  const cudaDataType type = data_type(p.type);
  const cublasComputeType_t sums = sizeof(real) == 8 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
  cublasHandle_t handle = current_handle();
  // cuBLAS gives equal bits only if no two streams share a workspace.
  const scratch workspace(workspace_bytes);
  check_blas(cublasSetWorkspace(handle, workspace.get(), workspace_bytes), "cublasSetWorkspace");
  if (is_strided) {
    return is_done(cublasGemmStridedBatchedEx(handle, flag(g.first), flag(g.second), g.rows, g.columns, g.depth, one,
                                              p.b.data, type, g.first.leading, p.b.batch[0], p.a.data, type,
                                              g.second.leading, p.a.batch[0], kept, p.c.data, type, g.result_leading,
                                              p.c.batch[0], static_cast<int>(count), sums, CUBLAS_GEMM_DEFAULT),
                   "cublasGemmStridedBatchedEx");
  }
  const scratch lists(3 * static_cast<std::size_t>(count) * sizeof(void*));
  void** const a = lists.get<void*>();
  list_matrices(p, sizeof(T), a);
  return is_done(cublasGemmBatchedEx(handle, flag(g.first), flag(g.second), g.rows, g.columns, g.depth, one, a + count,
                                     type, g.first.leading, a, type, g.second.leading, kept, a + 2 * count, type,
                                     g.result_leading, static_cast<int>(count), sums, CUBLAS_GEMM_DEFAULT),
                 "cublasGemmBatchedEx");
}

template <class T>
bool multiply_batch(const product& p) {
  if (p.batch_size() > largest_blas_extent) return false;
  if (p.batch_rank <= 1 && p.a.batch[0] >= 0 && p.b.batch[0] >= 0) return call_gemm<T>(p, true);
  constexpr index_t bytes = sizeof(T);
  if (bytes >= 4 && p.m * p.n <= tuning::listed_multiplies / p.k) return false;
  product listed = p;
  const auto of_a = line_up(p, listed.a, bytes, p.m, p.k, true), of_b = line_up(p, listed.b, bytes, p.k, p.n, true),
             of_c = line_up(p, listed.c, bytes, p.m, p.n, p.accumulate);
  if (!call_gemm<T>(listed, false)) return false;
  if (of_c) copy_matrices(p, bytes, p.m, p.n, as_batch_of<const void>(listed.c), p.c);
  return true;
}

}  // namespace

bool vendor_multiply(const product& p) {
  bool done = false;
  visit_dtype(p.type, [&]<class T>(std::type_identity<T>) {
    // cuBLAS needs a complex number aligned to its whole size, and C++ only to a part's.
    for (const void* data : {p.a.data, p.b.data, static_cast<const void*>(p.c.data)}) {
      if (reinterpret_cast<std::uintptr_t>(data) % sizeof(T) != 0) return;
    }
    if constexpr (floating<real_t<T>>) done = multiply_batch<T>(with_merged_batch(p));
  });
  return done;
}

}  // namespace etl_like::detail::device

#else

namespace etl_like::detail::device {

bool vendor_multiply(const product&) { return false; }

}  // namespace etl_like::detail::device

#endif
