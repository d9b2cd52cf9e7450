// Image statistics on the GPU: two launches for a whole batch, whatever its regions and strides.
#pragma once

#include "etl_like/gpu/grouped.hpp"
#include "etl_like/gpu/space.hpp"
#include "etl_like/image/roi.hpp"
#include "etl_like/memory/view.hpp"

namespace etl_like::detail::device {

// Regions travel in the kernel's argument if they fit, since copying them to the device would make the host wait.
struct region_table {
  static constexpr index_t room = 112;

  const region* uploaded;  // if not null, `listed` is all zeros
  index_t step;            // 0 if every image has the same region
  region listed[room];

  ETL_LIKE_DEVICE region operator[](index_t image) const {
    // Choosing between two addresses would make hipcc copy the whole argument to each thread's stack.
    const region own = listed[uploaded == nullptr ? image * step : 0];
    const region other = uploaded == nullptr ? region{} : uploaded[image];
    return {own.top + other.top, own.left + other.left, own.rows + other.rows, own.columns + other.columns};
  }
};

// Slots are [image, split, channel], so that blocks which read the same interleaved pixels run together. A run goes
// down a column, and neighbouring threads take neighbouring columns.
template <class Reducer, class T>
struct region_parts {
  using state = typename Reducer::state;

  Reducer reducer;
  const T* pixels;
  index_t image_step, channel_step, row_step, column_step, channels, splits;
  state* partials;
  region_table regions;

  ETL_LIKE_DEVICE state gather(index_t slot, int member, int group) const {
    const index_t part = slot / channels, image = part / splits;
    const region r = regions[image];
    state total = reducer.identity();
    if (r.rows == 0) return total;
    const T* corner =
        pixels + (image * image_step + slot % channels * channel_step + r.top * row_step + r.left * column_step);
    const index_t first = part % splits * group + member, leap = splits * group;
    const index_t rows_a_leap = leap / r.columns * run_length, columns_a_leap = leap % r.columns;
    for (index_t row = first / r.columns * run_length, column = first % r.columns; row < r.rows;) {
      const int count = r.rows - row < run_length ? static_cast<int>(r.rows - row) : run_length;
      total = reducer.merge(total,
                            state_of_run(reducer, corner + (row * row_step + column * column_step), row_step, count));
      row += rows_a_leap;
      column += columns_a_leap;
      if (column >= r.columns) row += run_length, column -= r.columns;
    }
    return total;
  }

  ETL_LIKE_DEVICE void put(index_t slot, const state& total) const { partials[slot] = total; }
};

// Slots are [image, result].
template <class Reducer, class Result>
struct region_totals {
  using state = typename Reducer::state;

  Reducer reducer;
  const state* partials;
  index_t channels, splits;
  Result* results;
  region_table regions;

  ETL_LIKE_DEVICE state gather(index_t slot, int member, int group) const {
    const state* own = partials + slot / results_for(channels) * splits * channels;
    const index_t channel = slot % results_for(channels);
    return channel == channels ? merge_states(reducer, own, splits * channels, 1, member, group)
                               : merge_states(reducer, own + channel, splits, channels, member, group);
  }

  ETL_LIKE_DEVICE void put(index_t slot, const state& total) const {
    const region r = regions[slot / results_for(channels)];
    const index_t planes = slot % results_for(channels) == channels ? channels : 1;
    results[slot] = static_cast<Result>(reducer.finish(total, r.rows * r.columns * planes));
  }
};

}  // namespace etl_like::detail::device

namespace etl_like::detail {

template <class Reducer, class T, class Result>
void reduce_regions(const Reducer& reducer, const view<const T, 4, gpu::device>& batch, std::span<const region> regions,
                    Result* results) {
  using namespace device;
  using state = typename Reducer::state;
  const index_t images = batch.extent(0), channels = batch.extent(1);
  if (images == 0) return;

  index_t runs = 0;
  region_table where{};
  for (const region& r : regions) {
    runs = std::max(runs, (r.rows + run_length - 1) / run_length * r.columns);
    if (r != regions[0]) where.step = 1;
  }
  const bool fits = where.step == 0 || images <= region_table::room;
  const scratch uploaded(fits ? 0 : regions.size_bytes());
  where.uploaded = uploaded.get<region>();
  if (fits) {
    std::copy_n(regions.begin(), where.step == 0 ? 1 : images, where.listed);
  } else {
    copy_to_device(uploaded.get(), regions.data(), regions.size_bytes());
  }

  const index_t splits = channels == 0 ? 1 : splits_for(images * channels, runs), parts = images * splits * channels;
  const scratch partials(static_cast<std::size_t>(parts) * sizeof(state));
  const shape_t<4>& step = batch.strides();
  if (parts > 0) {
    launch_grouped(region_parts<Reducer, T>{reducer, batch.data(), step[0], step[1], step[2], step[3], channels, splits,
                                            partials.get<state>(), where},
                   parts, group_for(runs));
  }
  launch_grouped(region_totals<Reducer, Result>{reducer, partials.get<state>(), channels, splits, results, where},
                 images * results_for(channels), group_for(splits * channels / tuning::split_tiles));
}

}  // namespace etl_like::detail
