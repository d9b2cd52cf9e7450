// The twelve bias-batch functions of ETL's EGBLAS, on device pointers and the current stream. The GPU libraries hold
// the kernels, so plain C++ can call them.
#pragma once

#include <cstddef>

#include "etl_like/gpu/runtime.hpp"

/// Per-channel sums, means and variances of a batch in device memory.
///
/// `lda`, `ldb` and `ldy` are increments between elements, 1 for dense data. No call waits. A null or misaligned
/// pointer that would be used, an increment of 0 between results, or sizes that overflow throw `std::invalid_argument`.
namespace etl_like::egblas {

/// `B[j * ldb]` becomes the sum over i in [0, b) of `A[(i * n + j) * lda]`, for j in [0, n).
void bias_batch_sum(std::size_t b, std::size_t n, const float* A, std::size_t lda, float* B, std::size_t ldb);
/// The same for `double`.
void bias_batch_sum(std::size_t b, std::size_t n, const double* A, std::size_t lda, double* B, std::size_t ldb);

/// That sum divided by `b`: NaN if `b` is 0.
void bias_batch_mean(std::size_t b, std::size_t n, const float* A, std::size_t lda, float* B, std::size_t ldb);
/// The same for `double`.
void bias_batch_mean(std::size_t b, std::size_t n, const double* A, std::size_t lda, double* B, std::size_t ldb);

/// `Y[j * ldy]` becomes the mean of `(A[(i * n + j) * lda] - B[j * ldb])^2`. `B` is an input, used as given.
void bias_batch_var(std::size_t b, std::size_t n, const float* A, std::size_t lda, const float* B, std::size_t ldb,
                    float* Y, std::size_t ldy);
/// The same for `double`.
void bias_batch_var(std::size_t b, std::size_t n, const double* A, std::size_t lda, const double* B, std::size_t ldb,
                    double* Y, std::size_t ldy);

/// `B[j]` becomes the sum over axes 0, 2 and 3 of the dense [b, n, w, h] array `A`.
void bias_batch_sum4(std::size_t b, std::size_t n, std::size_t w, std::size_t h, const float* A, float* B);
/// The same for `double`.
void bias_batch_sum4(std::size_t b, std::size_t n, std::size_t w, std::size_t h, const double* A, double* B);

/// That sum divided by `b * w * h`: NaN if that is 0.
void bias_batch_mean4(std::size_t b, std::size_t n, std::size_t w, std::size_t h, const float* A, float* B);
/// The same for `double`.
void bias_batch_mean4(std::size_t b, std::size_t n, std::size_t w, std::size_t h, const double* A, double* B);

/// `Y[j]` becomes the mean of `(A - B[j])^2` over axes 0, 2 and 3. `B` is an input, used as given.
void bias_batch_var4(std::size_t b, std::size_t n, std::size_t w, std::size_t h, const float* A, const float* B,
                     float* Y);
/// The same for `double`.
void bias_batch_var4(std::size_t b, std::size_t n, std::size_t w, std::size_t h, const double* A, const double* B,
                     double* Y);

}  // namespace etl_like::egblas
