// Takes a run again by steps, if its fold overflowed or underflowed; see op/fold.hpp. This is compiled once for each
// reducer, and a formula adds only the function that reads its elements.
#pragma once

#include <algorithm>

#include "etl_like/cpu/lanes.hpp"
#include "etl_like/cpu/state_kernels.hpp"
#include "etl_like/op/fold.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class T>
struct run_elements {
  static constexpr index_t chunk = 256;

  index_t rows, columns;
  // Stores up to a chunk of a row's elements, and may store on to the end of a vector.
  void (*read)(const void* context, index_t row, index_t column, index_t count, T* to);
  const void* context;

  template <class Read>
  run_elements(index_t height, index_t width, const Read& reader) : rows(height), columns(width), context(&reader) {
    read = [](const void* own, index_t row, index_t column, index_t count, T* to)
               ETL_LIKE_FLATTEN { (*static_cast<const Read*>(own))(row, column, count, to); };
  }

  // Whether the greatest finite magnitude of some column, or else of them all, is outside safe_range.
  bool is_extreme(bool by_column) const {
    using real = real_t<T>;
    constexpr int width = loop_widths<sizeof(real)>::tail, parts = complex_number<T> ? 2 : 1;
    using lanes = simd::lanes_t<real, width>;
    real overall = 0;
    for (index_t left = 0; left < columns; left += chunk) {
      const index_t count = std::min(chunk, columns - left), reals = count * parts;
      T values[chunk];
      real tops[chunk * parts] = {};
      for (index_t row = 0; row < rows; ++row) {
        read(context, row, left, count, values);
        for (index_t i = 0; i < reals; i += width) {
          auto* const top = reinterpret_cast<std::byte*>(tops + (by_column ? i : 0));
          const lanes next = simd::load<real, width>(reinterpret_cast<const std::byte*>(values) + i * sizeof(real),
                                                     static_cast<int>(std::min<index_t>(width, reals - i)));
          simd::store<real>(top, greatest_finite(simd::load<real, width>(top), next));
        }
      }
      if (by_column && std::any_of(tops, tops + reals, safe_range<real>::template excludes<real>)) return true;
      overall = std::max(overall, *std::max_element(tops, tops + width));
    }
    return safe_range<real>::excludes(overall);
  }
};

// Column c is merged into states[(phase + c) % period]. With `results` in place of states, it is finished there.
template <class Reducer, class T>
__attribute__((noinline)) bool step_if_extreme(const Reducer& reducer, const run_elements<T>& run,
                                               typename Reducer::state* states, index_t period, index_t phase = 0,
                                               typename Reducer::result* results = nullptr) {
  if (!steps_when_doubted<Reducer> && !run.is_extreme(period > 1)) return false;
  constexpr index_t chunk = run_elements<T>::chunk;
  for (index_t left = 0; left < run.columns; left += chunk) {
    const index_t count = std::min(chunk, run.columns - left);
    T values[chunk];
    typename Reducer::state own[chunk];
    std::fill_n(own, count, reducer.identity());
    for (index_t row = 0; row < run.rows; ++row) {
      run.read(run.context, row, left, count, values);
      for (index_t i = 0; i < count; ++i) own[i] = reducer.step(own[i], to_compute(values[i]));
    }
    for (index_t i = 0; i < count; ++i) {
      if (results != nullptr) {
        put_result(reinterpret_cast<std::byte*>(results), left + i, reducer.finish(own[i], run.rows));
      } else {
        auto& total = states[(phase + left + i) % period];
        total = reducer.merge(total, own[i]);
      }
    }
  }
  return true;
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
