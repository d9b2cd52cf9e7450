// hipBLAS's sums of magnitudes on device pointers. The GPU libraries hold the kernels, so plain C++ can call them.
#pragma once

#include "etl_like/core/element.hpp"

namespace etl_like::gpu {

/// @name asum
/// Writes the sum of `|x[i * incx]|` for i in [0, n), where a complex element counts |re| + |im|; or 0 if `n <= 0` or
/// `incx <= 0`. `x` is in device memory. If `result` is too the call does not wait, and otherwise it does.
/// A null `result`, or a null `x` that would be read, throws `std::invalid_argument`.
/// @{
void asum(index_t n, const float* x, index_t incx, float* result);
void asum(index_t n, const double* x, index_t incx, double* result);
void asum(index_t n, const std::complex<float>* x, index_t incx, float* result);
void asum(index_t n, const std::complex<double>* x, index_t incx, double* result);
/// @}

/// @name asum_batched
/// Writes `asum` of `x[k]` to `result[k]` for k in [0, batch_count). The array of device pointers may be on the device
/// or, at the cost of a wait, on the host. A null among them throws if it is on the host, and gives NaN if not.
/// @{
void asum_batched(index_t n, const float* const* x, index_t incx, index_t batch_count, float* result);
void asum_batched(index_t n, const double* const* x, index_t incx, index_t batch_count, double* result);
void asum_batched(index_t n, const std::complex<float>* const* x, index_t incx, index_t batch_count, float* result);
void asum_batched(index_t n, const std::complex<double>* const* x, index_t incx, index_t batch_count, double* result);
/// @}

/// @name asum_strided_batched
/// Writes `asum` of `x + k * stride` to `result[k]` for k in [0, batch_count). The stride may be 0 or negative, and the
/// vectors may overlap.
/// @{
void asum_strided_batched(index_t n, const float* x, index_t incx, index_t stride, index_t batch_count, float* result);
void asum_strided_batched(index_t n, const double* x, index_t incx, index_t stride, index_t batch_count,
                          double* result);
void asum_strided_batched(index_t n, const std::complex<float>* x, index_t incx, index_t stride, index_t batch_count,
                          float* result);
void asum_strided_batched(index_t n, const std::complex<double>* x, index_t incx, index_t stride, index_t batch_count,
                          double* result);
/// @}

}  // namespace etl_like::gpu
