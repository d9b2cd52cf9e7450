// The windows of a convolution as a matrix that is never stored: a row for each channel and element of the filter, and a
// column for each window.
#pragma once

#include "../product/multiplier.hpp"
#include "etl_like/nn/window.hpp"

namespace etl_like::detail::cpu {

// The windows [first, last) of an axis whose element `tap` is inside the image; window w's is w * stride + shift.
struct reach {
  index_t first, last, shift;

  reach(const sliding& s, index_t tap);
};

class window_matrix final : public panel_source {
 public:
  // `planes` is the address of one group's channels of one image. Column 0 is the window numbered `first`.
  window_matrix(const convolution& c, index_t planes, index_t first) : c_(c), planes_(planes), first_(first) {}

  void pack(const product_kernels& kernels, const matrix& to, index_t top, index_t depth, index_t left,
            index_t width) const override;

  // The transpose of packing: adds each element of `from`, which has adjacent rows, to its pixel.
  void add_to_pixels(const matrix& from, index_t channels, index_t width) const;

 private:
  const convolution& c_;
  index_t planes_, first_;
};

}  // namespace etl_like::detail::cpu
