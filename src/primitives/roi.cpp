// Checks regions and intersects them with their images.
#include "etl_like/image/roi.hpp"

#include <algorithm>
#include <limits>
#include <string>

namespace etl_like {
namespace {

__extension__ using wide = __int128;

// Saturating moves an edge only where it is far outside any image.
index_t last_of(index_t first, index_t count) {
  using limits = std::numeric_limits<index_t>;
  return static_cast<index_t>(std::clamp<wide>(wide{first} + count - 1, limits::min(), limits::max()));
}

[[noreturn]] void refuse(const char* operation, std::size_t index, const image::roi& r, const std::string& problem) {
  throw shape_error(std::string(operation) + ": the region of image " + std::to_string(index) +
                    ", whose left, top, right and bottom are " +
                    detail::shape_text(shape_t<4>{r.left, r.top, r.right, r.bottom}) + ", " + problem);
}

}  // namespace

image::roi image::roi::xywh(index_t x, index_t y, index_t width, index_t height) {
  return {x, y, last_of(x, width), last_of(y, height)};
}

std::vector<detail::region> detail::clip_regions(const char* operation, const shape_t<4>& batch,
                                                 std::span<const image::roi> regions, bool needs_a_pixel) {
  const auto [images, channels, height, width] = batch;
  std::vector<region> clipped(static_cast<std::size_t>(images));
  if (!regions.empty() && regions.size() != clipped.size()) {
    throw shape_error(std::string(operation) + ": needs one region for each image, but has " +
                      std::to_string(regions.size()) + " for " + std::to_string(images));
  }
  for (std::size_t i = 0; i < clipped.size(); ++i) {
    const image::roi r = regions.empty() ? image::roi::xywh(0, 0, width, height) : regions[i];
    if (wide{r.right} + 1 < r.left || wide{r.bottom} + 1 < r.top) refuse(operation, i, r, "has a negative size");
    const index_t left = std::max<index_t>(r.left, 0), right = std::min(r.right, width - 1);
    const index_t top = std::max<index_t>(r.top, 0), bottom = std::min(r.bottom, height - 1);
    if (left <= right && top <= bottom && channels > 0) {
      clipped[i] = {top, left, bottom - top + 1, right - left + 1};
    } else if (needs_a_pixel) {
      refuse(operation, i, r,
             "holds nothing of an image whose channels, height and width are " +
                 shape_text(shape_t<3>{channels, height, width}));
    }
  }
  return clipped;
}

}  // namespace etl_like
