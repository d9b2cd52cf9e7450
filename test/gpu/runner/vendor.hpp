// The device operations of etl_like/gpu/vendor.hpp, as the runner provides them.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <type_traits>

#include "etl_like/core/half.hpp"

#define ETL_LIKE_DEVICE inline
#define ETL_LIKE_UNROLL
#define ETL_LIKE_NO_UNROLL
#define ETL_LIKE_GPU_MMA 1
#define ETL_LIKE_GPU_MFMA 1

namespace runner {

// What a kernel's address points to: a function that copies the argument, as a real launch does.
using kernel_entry = std::function<void()> (*)(const void* argument);

// Fails the kernel, as hardware would, unless the address is aligned to `bytes` and outside shared memory.
void* checked_access(std::int64_t address, std::size_t bytes);

enum class matrix_shape { mma_16_bit, mma_tf32, mfma_16_bit, mfma_float };

// The warp's c += a · b, given this lane's fragments.
void matrix_multiply(matrix_shape shape, const float* a, const float* b, float* c);

template <class T, int A, int B>
void multiply_widened(matrix_shape shape, const T (&a)[A], const T (&b)[B], float* c) {
  float wide_a[4] = {}, wide_b[4] = {};
  for (int i = 0; i < A; ++i) wide_a[i] = a[i];
  for (int i = 0; i < B; ++i) wide_b[i] = b[i];
  matrix_multiply(shape, wide_a, wide_b, c);
}

}  // namespace runner

namespace etl_like::detail::device {

inline constexpr int max_lanes = 64;

int thread_index();
int block_threads();
unsigned block_index();
unsigned grid_blocks();
int lane_count();
int lane_index();
void sync_block();
void trap();
std::uint32_t shuffle_word(std::uint32_t word, int mask);
std::uint32_t first_word(std::uint32_t word, int count);
void* shared_memory();
inline void* pinned(void* in_shared) { return in_shared; }
inline int opaque(int value) { return value; }
bool has_mma();
bool has_mfma();

template <class Words>
Words load_global(std::int64_t address) {
  Words words;
  std::memcpy(&words, runner::checked_access(address, sizeof words), sizeof words);
  return words;
}

template <class Words>
void store_global(std::int64_t address, const Words& words) {
  std::memcpy(runner::checked_access(address, sizeof words), &words, sizeof words);
}

template <class T>
void mma(const T (&a)[4], const T (&b)[2], float (&c)[4]) {
  using runner::matrix_shape;
  runner::multiply_widened(std::is_same_v<T, float> ? matrix_shape::mma_tf32 : matrix_shape::mma_16_bit, a, b, c);
}

template <class T, int N>
void mfma(const T (&a)[N], const T (&b)[N], float (&c)[4]) {
  using runner::matrix_shape;
  static_assert(N == (std::is_same_v<T, float> ? 1 : 4));
  runner::multiply_widened(N == 1 ? matrix_shape::mfma_float : matrix_shape::mfma_16_bit, a, b, c);
}

// Not a template, so that a kernel costs the compiler no std::function of its own.
std::function<void()> bind_body(const void* body, std::size_t bytes, int max_threads, void (*call)(const void*));

template <class Body>
std::function<void()> kernel(const void* body) {
  return bind_body(body, sizeof(Body), Body::max_threads,
                   [](const void* copy) { (*static_cast<const Body*>(copy))(); });
}

}  // namespace etl_like::detail::device
