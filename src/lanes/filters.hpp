// The loops of a depthwise convolution, on a plane that has its padding.
#pragma once

#include "etl_like/core/unrolled.hpp"
#include "registers.hpp"

ETL_LIKE_BEGIN_INTRINSICS

namespace etl_like::detail::cpu::inline ETL_LIKE_ISA {

// Adds `Taps` taps to `Count` vectors of results that are `step` bytes apart in the plane. So are the taps, and so each
// load serves several of them.
template <class T, int Count, int Taps>
ETL_LIKE_INLINE void add_taps(vector_of<T> (&sums)[Count], index_t from, index_t step, const T* weights) {
  vector_of<T> factors[Taps];
  unrolled<Taps>([&](int tap) { factors[tap] = weights[tap]; });
  unrolled<Count + Taps - 1>([&](int row) {
    const vector_of<T> pixels = simd::rounded(load_at<T>(from + row * step));  // or it is loaded for each use
    unrolled<Taps>([&](int tap) {
      if (tap <= row && row - tap < Count) sums[row - tap] += factors[tap] * pixels;
    });
  });
}

// A stack is taken in pieces of 7, 3 and 1 if the results too lie one below another.
template <class T, int Count, bool Stacks>
ETL_LIKE_INLINE void filter_vectors(const filter_job& job, index_t at, index_t step, vector_of<T> (&sums)[Count]) {
  const T* weights = static_cast<const T*>(job.weights);
  unrolled<Count>([&](int i) { sums[i] = 0; });
  for (const tap_stack* stack = job.first; stack != job.last; ++stack) {
    index_t from = at + stack->offset, left = stack->count;
    const auto take = [&]<int Taps>() ETL_LIKE_INLINE_LAMBDA {
      for (; left >= Taps; left -= Taps, from += Taps * job.pitch, weights += Taps)
        add_taps<T, Count, Taps>(sums, from, step, weights);
    };
    if constexpr (Stacks) take.template operator()<7>(), take.template operator()<3>();
    take.template operator()<1>();
  }
}

// The last rows step back.
template <class T, int Rows>
ETL_LIKE_INLINE void filter_rows(const filter_job& job) {
  constexpr index_t size = sizeof(T);
  for (index_t next = 0; next < job.rows; next += Rows) {
    const index_t top = lesser(next, job.rows - Rows);
    for (index_t column = 0; column < job.columns; column += lanes_of<T>) {
      const index_t left = job.columns < lanes_of<T> ? 0 : lesser(column, job.columns - lanes_of<T>);
      vector_of<T> sums[Rows];
      filter_vectors<T, Rows, true>(job, job.origin + top * job.pitch + left * size, job.pitch, sums);
      unrolled<Rows>(
          [&](int i) { store_some<T>(job.to + (top + i) * job.to_row + left * size, sums[i], job.columns); });
    }
  }
}

template <class T>
ETL_LIKE_FLATTEN void apply_taps(const filter_job& given) {
  constexpr int together = filter_margin / 64, many_rows = 7, few_rows = 4;
  constexpr index_t size = sizeof(T);
  const filter_job job = given;
  if (job.rows >= many_rows) return filter_rows<T, many_rows>(job);
  if (job.rows >= few_rows) return filter_rows<T, few_rows>(job);
  for (index_t row = 0; row < job.rows; ++row) {
    for (index_t left = 0; left < job.columns; left += together * lanes_of<T>) {
      vector_of<T> sums[together];
      filter_vectors<T, together, false>(job, job.origin + row * job.pitch + left * size, simd::vector_bytes, sums);
      unrolled<together>([&](int i) {
        if (const index_t column = left + i * lanes_of<T>; column < job.columns)
          store_some<T>(job.to + row * job.to_row + column * size, sums[i], job.columns - column);
      });
    }
  }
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
      if (first + i < taps.count)
        totals[first + i] += simd::fold_to<1>(even[i] + odd[i], [](auto a, auto b) { return a + b; });
    });
  }
}

}  // namespace etl_like::detail::cpu::inline ETL_LIKE_ISA

ETL_LIKE_END_INTRINSICS
