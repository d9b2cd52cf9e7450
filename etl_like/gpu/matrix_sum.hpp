// A warp's total as a product with a matrix of ones, on whichever matrix unit the chip has.
#pragma once

#include <cstdint>
#include <type_traits>

#include "etl_like/core/half.hpp"
#include "etl_like/gpu/block.hpp"
#include "etl_like/gpu/vec.hpp"

namespace etl_like::detail::device {

// Keeps 10 bits of fraction, with ties away from zero as NVIDIA's cvt.rna has them. The unit itself would truncate.
ETL_LIKE_DEVICE float round_to_tf32(float value) {
  const auto bits = bit_cast<std::uint32_t>(value);
  return bit_cast<float>(value != value ? 0x7fc00000U : (bits + 0x1000U) & ~0x1fffU);
}

template <class Intermediate, class T>
ETL_LIKE_DEVICE Intermediate to_multiplicand(T value) {
  if constexpr (std::is_same_v<Intermediate, float>) {
    return round_to_tf32(static_cast<float>(value));
  } else {
    return Intermediate(value);
  }
}

// Components `first` onwards as one instruction's fragment, padded with zeros.
template <class Intermediate, int Size, class T, int N>
ETL_LIKE_DEVICE void fill_fragment(Intermediate (&fragment)[Size], const gpu::vec<T, N>& values, int first) {
  ETL_LIKE_UNROLL
  for (int i = 0; i < Size; ++i) {
    fragment[i] = first + i < N ? to_multiplicand<Intermediate>(values[first + i]) : Intermediate(0.F);
  }
}

// The unit leaves several partial totals. A second product would round them to Intermediate, so shuffles add them.
template <class Intermediate, class T, int N>
ETL_LIKE_DEVICE float matrix_sum(const gpu::vec<T, N>& values) {
  const auto add = [](float a, float b) { return a + b; };
#if defined(ETL_LIKE_GPU_MMA)
  if (has_mma()) {
    // Ones times B puts B's 8 column sums in every row, and four neighbouring lanes hold a row in c[0] and c[1].
    const Intermediate one(1.F);
    const Intermediate ones[4] = {one, one, one, one};
    float c[4] = {};
    ETL_LIKE_UNROLL
    for (int first = 0; first < N; first += 2) {
      Intermediate b[2];
      fill_fragment(b, values, first);
      mma(ones, b, c);
    }
    return warp_merge(c[0] + c[1], 4, 1, add);
  }
#endif
#if defined(ETL_LIKE_GPU_MFMA)
  if (has_mfma()) {
    // A times ones puts A's 16 row sums in every column, and four lanes, 16 apart, hold a column.
    constexpr int size = std::is_same_v<Intermediate, float> ? 1 : 4;
    Intermediate ones[size];
    for (Intermediate& one : ones) one = Intermediate(1.F);
    float c[4] = {};
    ETL_LIKE_UNROLL
    for (int first = 0; first < N; first += size) {
      Intermediate a[size];
      fill_fragment(a, values, first);
      mfma(a, ones, c);
    }
    return warp_merge((c[0] + c[1]) + (c[2] + c[3]), 4, 16, add);
  }
#endif
  float total = 0;
  ETL_LIKE_UNROLL
  for (int i = 0; i < N; ++i) total += static_cast<float>(to_multiplicand<Intermediate>(values[i]));
  return warp_merge(total, lane_count(), 1, add);
}

}  // namespace etl_like::detail::device
