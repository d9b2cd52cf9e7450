// The loops of a depthwise convolution, whose plane is laid out as one long row.
#pragma once

#include "etl_like/core/unrolled.hpp"
#include "registers.hpp"

ETL_LIKE_BEGIN_INTRINSICS

namespace etl_like::detail::cpu::inline ETL_LIKE_ISA {

template <class T>
ETL_LIKE_FLATTEN void apply_taps(const filter_taps& taps, index_t to, const void* weights) {
  constexpr index_t step = simd::vector_bytes;
  const index_t end = taps.length * index_t{sizeof(T)};
  index_t at = 0;
  const auto run = [&]<int Vectors>(index_t last) ETL_LIKE_INLINE_LAMBDA {
    for (; at < last; at += Vectors * step) {
      vector_of<T> sums[Vectors];
      unrolled<Vectors>([&](int v) { sums[v] = 0; });
      for (index_t tap = 0; tap < taps.count; ++tap) {
        const vector_of<T> weight = static_cast<const T*>(weights)[tap];
        const index_t from = taps.origin + taps.offsets[tap] + at;
        unrolled<Vectors>([&](int v) { sums[v] += weight * load_at<T>(from + v * step); });
      }
      unrolled<Vectors>([&](int v) { store_at(to + at + v * step, sums[v]); });
    }
  };
  run.template operator()<8>(end - 4 * step);
  run.template operator()<4>(end);
}

template <class T>
ETL_LIKE_FLATTEN void sum_taps(const filter_taps& taps, index_t factors, double* totals) {
  constexpr index_t step = simd::vector_bytes;
  constexpr int together = 3;
  for (index_t first = 0; first < taps.count; first += together) {
    index_t from[together];
    vector_of<T> even[together], odd[together];
    unrolled<together>([&](int i) {
      from[i] = taps.origin + taps.offsets[lesser(first + i, taps.count - 1)];
      even[i] = odd[i] = 0;
    });
    for (index_t at = 0, end = taps.length * index_t{sizeof(T)}; at < end; at += 2 * step) {
      const vector_of<T> low = load_at<T>(factors + at), high = load_at<T>(factors + at + step);
      unrolled<together>([&](int i) {
        even[i] += low * load_at<T>(from[i] + at);
        odd[i] += high * load_at<T>(from[i] + at + step);
      });
    }
    unrolled<together>([&](int i) {
      if (first + i < taps.count) totals[first + i] += simd::fold_to<1>(even[i] + odd[i], [](auto a, auto b) { return a + b; });
    });
  }
}

}  // namespace etl_like::detail::cpu::inline ETL_LIKE_ISA

ETL_LIKE_END_INTRINSICS
