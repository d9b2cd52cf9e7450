// CBLAS on the calling thread.
#pragma once

#include "etl_like/plan/product.hpp"

namespace etl_like::detail::cpu {

// While one exists, OpenBLAS starts no threads of its own: they would fight TBB's, and change the bits with their
// number. The count is the whole process's, so it is put back when the last of these goes.
class serial_blas {
 public:
  serial_blas();
  ~serial_blas();
  serial_blas(const serial_blas&) = delete;
  serial_blas& operator=(const serial_blas&) = delete;
};

// One product; the batch is ignored.
void gemm(const product& p);

// Multiplications that are worth waking a thread for.
inline constexpr double task_multiplies = 1 << 19;

}  // namespace etl_like::detail::cpu
