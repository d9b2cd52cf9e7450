// BLAS's sum of magnitudes on host pointers, alone and in batches.
#pragma once

#include "etl_like/expr/reductions.hpp"
#include "etl_like/primitives/raw_arguments.hpp"
#include "etl_like/tensor/eval.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class T>
__attribute__((noinline)) void planned_asum(const view<const T, 3>& vectors, T* result) {
  view<T, 1>(result, {vectors.extent(0)}, {1}) = asum<1, 2>(vectors);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

/// BLAS's calls, on host pointers.
namespace etl_like::blas {
inline namespace ETL_LIKE_ISA {

/// The sum of `|x[i * incx]|` for i in [0, n), where a complex element counts |re| + |im|. It has the accuracy of
/// `sum`. It is 0 if `n <= 0` or `incx <= 0`; otherwise a null `x` throws `std::invalid_argument`.
template <detail::blas_element T>
detail::real_t<T> asum(index_t n, const T* x, index_t incx) {
  using real = detail::real_t<T>;
  if (n > 0 && n <= std::numeric_limits<int>::max() && incx == 1 && x != nullptr)
    return etl_like::asum(view<const real, 1>(reinterpret_cast<const real*>(x), {n * detail::parts_of<T>}, {1}));
  real total = 0;
  detail::planned_asum(detail::blas_vectors<host>("asum", n, x, incx, 0, 1), &total);
  return total;
}

/// `result[k] = asum(n, x[k], incx)` for k in [0, batch_count). A null `result` throws `std::invalid_argument`, and so
/// does a null pointer that would be read, before anything is written.
template <detail::blas_element T>
void asum_batched(index_t n, const T* const* x, index_t incx, index_t batch_count, detail::real_t<T>* result) {
  detail::check_pointer("asum_batched", "result", result);
  if (batch_count <= 0) return;
  if (n <= 0 || incx <= 0) return static_cast<void>(std::fill_n(result, batch_count, 0));
  detail::check_pointer("asum_batched", "x", x);
  detail::check_reach("asum_batched", shape_t<1>{n}, shape_t<1>{incx}, sizeof(T));
  for (index_t k = 0; k < batch_count; ++k) detail::check_pointer("asum_batched", "an element of x", x[k]);
  // Kept apart until all are known, since `result` may lie in a vector.
  tensor<detail::real_t<T>, 1> totals(uninitialized, {batch_count});
  const auto add = [&](index_t begin, index_t end) {
    for (index_t k = begin; k < end; ++k) totals(k) = blas::asum(n, x[k], incx);
  };
  n < detail::cpu::current_tuning().task_elements / batch_count ? add(0, batch_count)
                                                                : detail::cpu::parallel_for(batch_count, add);
  std::copy_n(totals.data(), batch_count, result);
}

/// `result[k] = asum(n, x + k * stride, incx)` for k in [0, batch_count). The stride may be 0 or negative, and the
/// vectors may overlap. A null `result` throws `std::invalid_argument`.
template <detail::blas_element T>
void asum_strided_batched(index_t n, const T* x, index_t incx, index_t stride, index_t batch_count,
                          detail::real_t<T>* result) {
  detail::check_pointer("asum_strided_batched", "result", result);
  if (batch_count <= 0) return;
  detail::planned_asum(detail::blas_vectors<host>("asum_strided_batched", n, x, incx, stride, batch_count), result);
}

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like::blas
