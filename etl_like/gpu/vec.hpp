// A few values that one thread holds together.
#pragma once

#include <cstddef>

#include "etl_like/core/config.hpp"

namespace etl_like::gpu {

/// `N` values in one thread's registers, built as `vec<float, 2>{1, 2}`.
///
/// When its size is a power of two it is aligned to that size, up to 16 bytes, which allows wide loads.
template <class T, int N>
  requires(N > 0)
struct alignas((sizeof(T) * N & (sizeof(T) * N - 1)) != 0 ? alignof(T)
               : sizeof(T) * N < 16                       ? sizeof(T) * N
               : alignof(T) < 16                          ? 16
                                                          : alignof(T)) vec {
  T values[N];  ///< The components.

  /// The number of components.
  ETL_LIKE_FN static constexpr int size() { return N; }
  /// Component `i`.
  ETL_LIKE_FN constexpr T& operator[](int i) { return values[i]; }
  /// Component `i`.
  ETL_LIKE_FN constexpr const T& operator[](int i) const { return values[i]; }
};

}  // namespace etl_like::gpu
