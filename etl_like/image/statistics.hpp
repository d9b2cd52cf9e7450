// RPP's statistics of a batch of images, each over its own region.
#pragma once

#include "etl_like/expr/reductions.hpp"
#include "etl_like/expr/views.hpp"
#include "etl_like/image/on_host.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class E>
using image_mean_t = std::conditional_t<std::same_as<value_t<E>, double>, double, float>;

template <class Result, class Reducer, class E>
tensor<Result, 2, home_of<E>> image_statistic(const char* operation, const Reducer& reducer, const E& batch,
                                              image::layout order, const roi_list& regions) {
  static_assert(E::rank == 4, "etl_like: an image batch has rank 4; use expand_dims for one image or one channel");
  static_assert(floating<value_t<E>> || (integer<value_t<E>> && sizeof(value_t<E>) <= 4),
                "etl_like: pixels must be floating, or integers of up to 32 bits; use etl_like::cast");
  const auto stored = stored_form<home_of<E>>(batch);
  const auto planes = order == image::nchw ? stored : permute<0, 3, 1, 2>(stored);
  const auto clipped = clip_regions(operation, planes.shape(), regions.items, needs_an_element<Reducer>);
  tensor<Result, 2, home_of<E>> results(uninitialized, {planes.extent(0), results_for(planes.extent(1))});
  reduce_regions(reducer, planes, std::span<const region>(clipped), results.data());
  return results;
}

template <extreme Which, class E>
auto image_extreme(const char* operation, const E& batch, image::layout order, const roi_list& regions) {
  return image_statistic<value_t<E>>(operation, extreme_reducer<summed_t<E>, Which>{}, batch, order, regions);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::image {
inline namespace ETL_LIKE_ISA {

/// The sum of each image of a rank-4 batch over its region, as a new tensor in the batch's memory space.
///
/// One channel gives [N, 1]. C channels give [N, C + 1]: each channel, then all together. `regions` has one `roi` for
/// each image, or none for whole images; another count, or a negative size, throws `shape_error`. The result's type is
/// that of `etl_like::sum`, and an empty region gives 0.
template <expression E>
auto sum(const E& batch, layout order, const roi_list& regions = {}) {
  using value = detail::summed_t<E>;
  return detail::image_statistic<detail::total_t<E>>("image::sum", detail::sum_reducer<value>{}, batch, order, regions);
}

/// The least pixels, laid out as for `sum`, in the batch's type. NaN propagates; an empty region throws `shape_error`.
template <expression E>
auto min(const E& batch, layout order, const roi_list& regions = {}) {
  return detail::image_extreme<detail::extreme::least>("image::min", batch, order, regions);
}

/// The greatest pixels, laid out as for `sum`, in the batch's type. NaN propagates; an empty region throws
/// `shape_error`.
template <expression E>
auto max(const E& batch, layout order, const roi_list& regions = {}) {
  return detail::image_extreme<detail::extreme::greatest>("image::max", batch, order, regions);
}

/// The means, laid out as for `sum`, as `float` (`double` for `double`). An empty region gives NaN.
template <expression E>
auto mean(const E& batch, layout order, const roi_list& regions = {}) {
  using value = detail::summed_t<E>;
  return detail::image_statistic<detail::image_mean_t<E>>("image::mean", detail::mean_reducer<value>{}, batch, order,
                                                          regions);
}

/// The population standard deviations, from centred values, with the layout and type of `mean`.
template <expression E>
auto stddev(const E& batch, layout order, const roi_list& regions = {}) {
  using value =
      std::conditional_t<(sizeof(value_t<E>) < 4), float, detail::statistic_t<E>>;  // float holds those exactly
  return detail::image_statistic<detail::image_mean_t<E>>("image::stddev", detail::variance_reducer<value, true>{{}, 0},
                                                          batch, order, regions);
}

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like::image
