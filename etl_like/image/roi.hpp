// Regions of images, and the two orders of a batch's axes.
#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include "etl_like/memory/view.hpp"

/// Statistics of image batches, each image over its own region.
namespace etl_like::image {

/// The order of a batch's axes.
enum class layout {
  nchw,  ///< Images, channels, rows, columns.
  nhwc   ///< Images, rows, columns, channels.
};

inline constexpr layout nchw = layout::nchw;  ///< Each channel is a plane.
inline constexpr layout nhwc = layout::nhwc;  ///< Each pixel holds its channels.

/// A rectangle of pixels. It may reach outside its image, and only the part inside counts.
struct roi {
  index_t left;    ///< The first column.
  index_t top;     ///< The first row.
  index_t right;   ///< The last column; `left - 1` if there are none.
  index_t bottom;  ///< The last row; `top - 1` if there are none.

  /// Columns `x` to `x + width - 1` and rows `y` to `y + height - 1`. A statistic throws if a size is negative.
  static roi xywh(index_t x, index_t y, index_t width, index_t height);

  /// Columns `l` to `r` and rows `t` to `b`, all inclusive.
  static constexpr roi ltrb(index_t l, index_t t, index_t r, index_t b) { return {l, t, r, b}; }

  /// Whether the corners are equal.
  bool operator==(const roi&) const = default;
};

}  // namespace etl_like::image

namespace etl_like::detail {

// Regions from braces or from a contiguous container, for the length of one call.
struct roi_list {
  std::span<const image::roi> items;

  roi_list(std::initializer_list<image::roi> regions = {}) : items(regions.begin(), regions.size()) {}
  template <std::convertible_to<std::span<const image::roi>> R>
  roi_list(const R& regions) : items(regions) {}
};

// The part of a region that is inside its image. An empty one is all zeros.
struct region {
  index_t top, left, rows, columns;

  bool operator==(const region&) const = default;
};

// One region for each image of an [N, C, H, W] batch. Throws `shape_error` for a wrong count, for a negative size, and
// if `needs_a_pixel` for an empty region.
std::vector<region> clip_regions(const char* operation, const shape_t<4>& batch, std::span<const image::roi> regions,
                                 bool needs_a_pixel);

// One channel gives one result. More give one each, and then one for all together.
ETL_LIKE_FN constexpr index_t results_for(index_t channels) { return channels == 1 ? 1 : channels + 1; }

// on_host.hpp and on_gpu.hpp overload this, for a view whose axes are [N, C, H, W].
template <class Reducer, class T, class Space, class Result>
void reduce_regions(const Reducer&, const view<const T, 4, Space>&, std::span<const region>, Result*) {
  static_assert(never<Space>,
                "etl_like: for images on the GPU, include etl_like/gpu.hpp and compile with nvcc or hipcc");
}

}  // namespace etl_like::detail

namespace etl_like::image {

/// The regions that a statistic takes: braces or a contiguous container of `roi`, for the length of one call.
using roi_list = detail::roi_list;

}  // namespace etl_like::image
