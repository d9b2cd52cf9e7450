// Whole registers at addresses, for the kernels of products.
#pragma once

#include <functional>

#include "etl_like/core/unrolled.hpp"
#include "etl_like/cpu/kernel_table.hpp"
#include "etl_like/simd/load_as.hpp"
#include "etl_like/simd/math.hpp"
#include "src/product/kernels.hpp"

ETL_LIKE_BEGIN_INTRINSICS

namespace etl_like::detail::cpu::inline ETL_LIKE_ISA {

#if ETL_LIKE_VECTOR_BYTES == 64 || defined(__aarch64__)
inline constexpr int register_count = 32;
#else
inline constexpr int register_count = 16;
#endif

template <class T>
inline constexpr int lanes_of = simd::vector_bytes / sizeof(T);
template <class T>
using vector_of = simd::pack<T, lanes_of<T>>;

ETL_LIKE_INLINE index_t lesser(index_t a, index_t b) { return a < b ? a : b; }

// Calls f with `count`, which is from 1 to Most, as a constant.
template <int Most, class F>
ETL_LIKE_INLINE void with_constant(index_t count, const F& f) {
  if constexpr (Most > 1) {
    if (count < Most) return with_constant<Most - 1>(count, f);
  }
  f(std::integral_constant<int, Most>{});
}

// Calls f with a value of a type that sums in T take.
template <class T, class F>
ETL_LIKE_INLINE void with_factor(dtype type, const F& f) {
  if (type == dtype_of<T>) return f(T{});
  if constexpr (std::same_as<T, float>) {
    if (type == dtype::int8) return f(std::int8_t{});
    if (type == dtype::uint8) return f(std::uint8_t{});
    if (type == dtype::int16) return f(std::int16_t{});
  } else if (type == dtype::float32) {
    return f(float{});
  }
  type == dtype::bfloat16 ? f(bfloat16{}) : f(half{});
}

// Into the first cache, or with Level 2 the second. GCC would take a lambda that only prefetches for one with no
// effect, and drop it.
template <int Level = 1>
ETL_LIKE_INLINE void fetch(index_t address) {
  __builtin_prefetch(to_pointer(address), 0, 4 - Level);
  asm volatile("");
}

template <class T, class Stored = T>
ETL_LIKE_INLINE T element_at(index_t address) {
  return static_cast<T>(simd::load_one<Stored>(to_pointer(address)));
}

template <class T, class Stored = T>
ETL_LIKE_INLINE vector_of<T> load_at(index_t address) {
  return simd::load_as<T, Stored, lanes_of<T>>(to_pointer(address));
}

// The other lanes are 0.
template <class T, class Stored = T>
ETL_LIKE_INLINE vector_of<T> load_some(index_t address, index_t count) {
  if (count >= lanes_of<T>) return load_at<T, Stored>(address);
  return simd::load_as<T, Stored, lanes_of<T>>(to_pointer(address), static_cast<int>(count));
}

// Touches only the lanes whose bits are set. The others are 0.
template <class T>
ETL_LIKE_INLINE vector_of<T> load_chosen(index_t address, unsigned chosen) {
  [[maybe_unused]] const auto* from = reinterpret_cast<const T*>(to_pointer(address));
#if ETL_LIKE_AVX512_INTRINSICS
  if constexpr (sizeof(T) == 4) {
    return vector_of<T>::of(_mm512_maskz_loadu_ps(static_cast<__mmask16>(chosen), from));
  } else {
    return vector_of<T>::of(_mm512_maskz_loadu_pd(static_cast<__mmask8>(chosen), from));
  }
#elif ETL_LIKE_AVX2_INTRINSICS
  const __m256i bits = _mm256_set1_epi32(static_cast<int>(chosen));
  if constexpr (sizeof(T) == 4) {
    return vector_of<T>::of(
        _mm256_maskload_ps(from, _mm256_sllv_epi32(bits, _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24))));
  } else {
    return vector_of<T>::of(_mm256_maskload_pd(from, _mm256_sllv_epi64(bits, _mm256_setr_epi64x(63, 62, 61, 60))));
  }
#else
  vector_of<T> result = 0;
  unrolled<lanes_of<T>>([&](int i) {
    if ((chosen >> i & 1U) != 0) result.v[i] = element_at<T>(address + i * index_t{sizeof(T)});
  });
  return result;
#endif
}

template <class T, int N>
ETL_LIKE_INLINE void store_at(index_t address, simd::pack<T, N> x) {
  simd::store_raw(to_pointer(address), x);
}

template <class T>
ETL_LIKE_INLINE void store_some(index_t address, vector_of<T> x, index_t count) {
  if (count >= lanes_of<T>) return store_at(address, x);
#if ETL_LIKE_AVX512_INTRINSICS
  const auto words = static_cast<unsigned>(count * index_t{sizeof(T) / 4});
  _mm512_mask_storeu_ps(to_pointer(address), static_cast<__mmask16>((1U << words) - 1), (__m512)x.v);
#else
  simd::store<T>(to_pointer(address), x, static_cast<int>(count));
#endif
}

// One instruction where there is one.
template <class T, int N>
ETL_LIKE_INLINE void add_product(simd::pack<T, N>& total, simd::pack<T, N> a, simd::pack<T, N> b) {
  total.v = a.v * b.v + total.v;
}

// Swaps the odd runs of Half lanes in `upper` with the even runs in `lower`.
template <int Half, class T, int N, std::size_t... I>
ETL_LIKE_INLINE void swap_runs(simd::pack<T, N>& upper, simd::pack<T, N>& lower, std::index_sequence<I...>) {
  const auto a = upper.v, b = lower.v;
  upper.v = simd::shuffled<((I & Half) == 0 ? I : N + I - Half)...>(a, b);
  lower.v = simd::shuffled<((I & Half) == 0 ? I + Half : N + I)...>(a, b);
}

// Swaps the off-diagonal quarters of ever smaller squares, which transposes the whole.
template <class T, int Half = lanes_of<T> / 2>
ETL_LIKE_INLINE void transpose_registers(vector_of<T>* rows) {
  unrolled<lanes_of<T> / 2>([&](int pair) {
    const int upper = pair / Half * 2 * Half + pair % Half;
    swap_runs<Half>(rows[upper], rows[upper + Half], std::make_index_sequence<lanes_of<T>>{});
  });
  if constexpr (Half > 1) transpose_registers<T, Half / 2>(rows);
}

// Lane i is the lanes of rows[i], combined. It spoils the rows.
template <class T, int Half = lanes_of<T> / 2, class Combine>
ETL_LIKE_INLINE vector_of<T> fold_lanes(vector_of<T>* rows, Combine combine) {
  if constexpr (Half == 0) {
    return rows[0];
  } else {
    unrolled<Half>([&](int i) {
      swap_runs<Half>(rows[i], rows[i + Half], std::make_index_sequence<lanes_of<T>>{});
      rows[i] = combine(rows[i], rows[i + Half]);
    });
    return fold_lanes<T, Half / 2>(rows, combine);
  }
}

}  // namespace etl_like::detail::cpu::inline ETL_LIKE_ISA

ETL_LIKE_END_INTRINSICS
