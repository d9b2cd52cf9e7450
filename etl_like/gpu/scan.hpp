// Running reductions along the middle axis of a dense [outer, length, inner] array, in place. Each thread scans a
// segment, starting from the scan of the segments' totals, so the order of operations depends on the shape alone.
#pragma once

#include <algorithm>

#include "etl_like/gpu/launch.hpp"
#include "etl_like/gpu/tile.hpp"

namespace etl_like::detail::device {

// T is an element or, on the levels above the first, a state.
template <class Reducer, class T>
struct scan_body {
  static constexpr int max_threads = tuning::threads;
  using state = typename Reducer::state;

  Reducer reducer;
  T* data;
  state* totals;  // [outer, segments, inner]
  index_t jobs, length, segment;
  divider segments, inner;
  bool only_totals;

  ETL_LIKE_DEVICE void operator()() const {
    const auto width = static_cast<index_t>(inner.divisor);
    for (index_t job = index_t{block_index()} * max_threads + thread_index(); job < jobs;
         job += index_t{grid_blocks()} * max_threads) {
      const auto strip = static_cast<index_t>(inner.quotient(job)),
                 outer = static_cast<index_t>(segments.quotient(strip));
      const index_t begin = (strip - outer * static_cast<index_t>(segments.divisor)) * segment;
      T* const line = data + outer * length * width + (job - strip * width);
      state running = only_totals || begin == 0 ? reducer.identity() : totals[job - width];
      for (index_t i = begin; i < begin + segment && i < length; ++i) {
        T& element = line[i * width];
        if constexpr (std::same_as<T, state>) {
          running = reducer.merge(running, element);
          if (!only_totals) element = running;
        } else {
          running = reducer.step(running, element);
          if (!only_totals) element = bit_cast<T>(reducer.finish(running, i + 1));
        }
      }
      if (only_totals) totals[job] = running;
    }
  }
};

template <class Reducer, class T>
void scan_lines(const Reducer& reducer, T* data, index_t outer, index_t length, index_t inner) {
  using state = typename Reducer::state;
  const properties chip = current_properties();
  const bool lines_fill_chip =
      inner >= chip.lanes && outer * inner >= tuning::busy_blocks * tuning::threads * chip.processors;
  const index_t segment = lines_fill_chip ? length : tuning::scan_segment;
  const index_t segments = (length + segment - 1) / segment, jobs = outer * segments * inner;
  const auto blocks =
      static_cast<unsigned>(std::min((jobs + tuning::threads - 1) / tuning::threads, tuning::max_blocks));

  const scratch totals(segments > 1 ? jobs * sizeof(state) : 0);
  scan_body<Reducer, T> body{
      reducer, data, totals.get<state>(), jobs, length, segment, divider::by(segments), divider::by(inner), true};
  if (segments > 1) {
    launch(body, blocks, tuning::threads);
    device::scan_lines(reducer, totals.get<state>(), outer, segments, inner);
  }
  body.only_totals = false;
  launch(body, blocks, tuning::threads);
}

}  // namespace etl_like::detail::device
