// Running reductions along the middle axis of a dense [outer, length, inner] array, in place.
#pragma once

#include <algorithm>

#include "etl_like/cpu/kernel_table.hpp"
#include "etl_like/simd/element.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Each line is serial, with the reducer's accurate state; threads take different lines.
template <class Reducer, class T>
void scan_lines(const Reducer& reducer, T* data, index_t outer, index_t length, index_t inner) {
  constexpr index_t strip = 256;
  const index_t strips = (inner + strip - 1) / strip;
  const auto body = [&](index_t begin, index_t end) {
    for (index_t job = begin; job < end; ++job) {
      const index_t left = job % strips * strip;
      const index_t width = std::min(strip, inner - left);
      T* line = data + job / strips * length * inner + left;
      typename Reducer::state states[strip];
      std::fill_n(states, width, reducer.identity());
      for (index_t i = 0; i < length; ++i, line += i < length ? inner : 0) {
        for (index_t c = 0; c < width; ++c) {
          states[c] = reducer.step(states[c], to_compute(line[c]));
          line[c] = reducer.finish(states[c], i + 1);
        }
      }
    }
  };
  outer* length* inner < cpu::current_tuning().task_elements ? body(0, outer * strips)
                                                             : cpu::parallel_for(outer * strips, body);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
