// Cuts each region of a batch into patches, shares those among threads, and merges their states in a fixed order.
#pragma once

#include "etl_like/image/patch.hpp"
#include "etl_like/image/roi.hpp"
#include "etl_like/tensor/eval.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class Reducer, class T, class Result>
void reduce_regions(const Reducer& reducer, const view<const T, 4>& batch, std::span<const region> regions,
                    Result* results) {
  using kernel = patch_reducer<Reducer, T>;
  using state = typename Reducer::state;
  const index_t channels = batch.extent(1);
  const shape_t<4>& step = batch.strides();
  const bool is_narrow = batch.extent(3) == 1;
  const bool interleaved = channels > 1 && step[1] == 1 && (step[3] == channels || is_narrow);
  if (!interleaved && step[3] != 1 && !is_narrow && !batch.empty()) {
    const tensor<T, 4> planes = batch;
    return reduce_regions(reducer, view_of(planes), regions, results);
  }
  const index_t period = interleaved ? channels : 1;

  struct task {
    patch part;
    index_t phase, first_result;
  };
  std::vector<task> tasks;
  index_t elements = 0, image = 0;
  for (const region& r : regions) {
    const index_t columns = r.columns * period, bands = (r.rows + kernel::most_rows - 1) / kernel::most_rows;
    elements += r.rows * r.columns * channels;
    for (index_t plane = 0; plane < channels; plane += period) {
      for (index_t band = 0; band < bands; ++band) {
        const index_t top = r.rows * band / bands, rows = r.rows * (band + 1) / bands - top;
        const T* row = batch.data() + (image * step[0] + plane * step[1] + (r.top + top) * step[2] + r.left * step[3]);
        for (index_t left = 0; left < columns; left += kernel::most_columns) {
          const patch part{reinterpret_cast<const std::byte*>(row + left), step[2] * index_t{sizeof(T)}, rows,
                           std::min(kernel::most_columns, columns - left), period};
          tasks.push_back({part, left % period, image * channels + plane});
        }
      }
    }
    ++image;
  }

  const auto count = static_cast<index_t>(tasks.size());
  std::vector<state> partials(tasks.size() * period, reducer.identity());
  const auto run = [&](index_t begin, index_t end) {
    for (index_t t = begin; t < end; ++t) kernel::reduce(reducer, tasks[t].part, tasks[t].phase, &partials[t * period]);
  };
  elements < 4 * cpu::current_tuning().task_elements ? run(0, count) : cpu::parallel_for(count, run);

  std::vector<state> states(regions.size() * channels, reducer.identity());
  for (index_t t = 0; t < count; ++t) {
    state* own = &states[tasks[t].first_result];
    for (index_t c = 0; c < period; ++c) own[c] = reducer.merge(own[c], partials[t * period + c]);
  }
  auto next = states.begin();
  for (const region& r : regions) {
    state all = reducer.identity();
    for (index_t c = 0; c < channels; ++c, ++next) {
      *results++ = static_cast<Result>(reducer.finish(*next, r.rows * r.columns));
      all = reducer.merge(all, *next);
    }
    if (results_for(channels) > channels)
      *results++ = static_cast<Result>(reducer.finish(all, r.rows * r.columns * channels));
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
