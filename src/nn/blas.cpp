// The only file that calls CBLAS.
#include "blas.hpp"

#include <cblas.h>

#include <algorithm>
#include <complex>
#include <mutex>

#if defined(__ELF__)
// Weak, since the BLAS that is loaded need not be the one whose header is here.
extern "C" __attribute__((weak)) int openblas_get_num_threads();
extern "C" __attribute__((weak)) void openblas_set_num_threads(int);
#endif

namespace etl_like::detail::cpu {
namespace {

// Returns the count that there was.
int exchange_blas_threads([[maybe_unused]] int count) {
#if defined(__ELF__)
  if (openblas_get_num_threads == nullptr || openblas_set_num_threads == nullptr) return 1;
#endif
#if defined(__ELF__) || defined(OPENBLAS_VERSION)
  const int before = openblas_get_num_threads();
  if (before != count) openblas_set_num_threads(count);
  return before;
#else
  return 1;
#endif
}

std::mutex serial_mutex;
int serial_users = 0, threads_before = 1;

CBLAS_TRANSPOSE flag(bool transposed) { return transposed ? CblasTrans : CblasNoTrans; }

// Complex routines take their factors by address.
template <class T>
auto factor(const T& value) {
  if constexpr (complex_number<T>) {
    return &value;
  } else {
    return value;
  }
}

template <class T>
void call(const product& p, auto* gemm_routine, auto* gemv_routine) {
  const gemm_arguments g(p);
  const T one = 1;
  const auto *a = static_cast<const T*>(p.a.data), *b = static_cast<const T*>(p.b.data);
  auto* c = static_cast<T*>(p.c.data);
  // A factor of 0 would do, but OpenBLAS clears slowly, and some BLAS routines keep a NaN that was there.
  if (!p.accumulate) {
    const index_t together = g.result_leading == p.n ? p.m : 1;
    for (index_t row = 0; row < p.m; row += together) std::fill_n(c + row * g.result_leading, together * p.n, T{});
  }
  // gemm would copy the whole matrix only to use each element once.
  const auto by_vector = [&](const T* matrix, int leading, bool transposed, int length, const T* x, index_t x_step,
                             int y_step) {
    gemv_routine(CblasColMajor, flag(transposed), transposed ? g.depth : length, transposed ? length : g.depth,
                 factor(one), matrix, leading, x, p.k == 1 ? 1 : static_cast<int>(x_step), factor(one), c, y_step);
  };
  if (p.m == 1) return by_vector(b, g.first.leading, g.first.transposed, g.rows, a, p.a.column, 1);
  if (p.n == 1) return by_vector(a, g.second.leading, !g.second.transposed, g.columns, b, p.b.row, g.result_leading);
  gemm_routine(CblasColMajor, flag(g.first.transposed), flag(g.second.transposed), g.rows, g.columns, g.depth,
               factor(one), b, g.first.leading, a, g.second.leading, factor(one), c, g.result_leading);
}

}  // namespace

serial_blas::serial_blas() {
  const std::lock_guard lock(serial_mutex);
  if (serial_users++ == 0) threads_before = exchange_blas_threads(1);
}

serial_blas::~serial_blas() {
  const std::lock_guard lock(serial_mutex);
  if (--serial_users == 0) exchange_blas_threads(threads_before);
}

void gemm(const product& p) {
  switch (p.type) {
    case dtype::float32: return call<float>(p, cblas_sgemm, cblas_sgemv);
    case dtype::float64: return call<double>(p, cblas_dgemm, cblas_dgemv);
    case dtype::complex64: return call<std::complex<float>>(p, cblas_cgemm, cblas_cgemv);
    default: return call<std::complex<double>>(p, cblas_zgemm, cblas_zgemv);
  }
}

}  // namespace etl_like::detail::cpu
