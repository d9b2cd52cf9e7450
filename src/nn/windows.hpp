// The windows of a convolution as a matrix that is never stored: a row for each channel and element of the filter, and
// a column for each window.
#pragma once

#include <vector>

#include "../product/multiplier.hpp"
#include "planes.hpp"

namespace etl_like::detail::cpu {

class window_matrix final : public panel_source {
 public:
  window_matrix(const convolution& c, const access& x, dtype type) : c_(c), images_(c, x, type) {}

  image_planes& images() { return images_; }

  // `planes` is the address of one group's channels of one image. Column 0 is the window numbered `first`.
  window_matrix& aim(index_t planes, index_t first);

  void pack(const product_kernels& kernels, const matrix& to, index_t top, index_t depth, index_t left,
            index_t width) override;

  // The transpose of packing: adds each element of `from`, which has adjacent rows, to its pixel. The planes are dense,
  // and need scatter_margin on each side.
  void add_to_pixels(const product_kernels& kernels, const matrix& from, index_t channels, index_t width);

 private:
  // The moves that fill these columns from any one plane. Those for each element of the filter start at tap_starts_.
  struct recipe {
    index_t window, width, row_bytes;
    std::size_t first_tap;
  };

  struct found_moves {
    index_t offset;  // of the pixel that they are from
    const std::size_t* tap_starts;
  };

  found_moves moves_for(const product_kernels& kernels, const matrix& to, index_t window, index_t width);
  void add_moves(index_t lanes, const matrix& to, index_t window, index_t width);

  const convolution& c_;
  image_planes images_;
  index_t planes_ = 0, first_ = 0;
  std::vector<recipe> recipes_;
  std::vector<window_move> moves_;
  std::vector<std::size_t> tap_starts_;
};

}  // namespace etl_like::detail::cpu
