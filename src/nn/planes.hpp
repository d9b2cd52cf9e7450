// The channels of images in any layout, as planes whose pixels are adjacent. If they lie otherwise, as when channels
// come last, the part that is about to be read is turned in the cache.
#pragma once

#include "../product/kernels.hpp"
#include "etl_like/memory/buffer.hpp"
#include "etl_like/nn/window.hpp"

namespace etl_like::detail::cpu {

struct window_run {
  index_t first, count;
};

class image_planes {
 public:
  struct found {
    index_t at, step;  // of the first channel's first pixel, and from channel to channel
    index_t channels;
  };

  // `x` is [images, channels, height, width].
  image_planes(const convolution& c, const access& x, dtype type);

  // Where a group's channels of an image start; `sheet` counts those.
  index_t sheet_at(index_t sheet) const;
  // Its channels by its pixels, if those lie at equal steps.
  bool has_even_pixels() const { return has_even_pixels_; }
  matrix pixels_at(index_t sheet_at) const { return {sheet_at, x_.strides[2], pixel_step_, type_}; }

  // Only the pixels that these windows read are there, and only until the next call. So that they stay in the cache, it
  // may give fewer channels than it is asked for.
  found planes(const product_kernels& kernels, index_t sheet_at, window_run channels, window_run down,
               window_run across);

 private:
  const convolution& c_;
  access x_;
  dtype type_;
  index_t pixel_step_;
  bool has_even_pixels_;
  buffer turned_;
  index_t turned_bytes_ = 0;
};

// A dense batch of images of this type.
access dense_images(const convolution& c, const void* x, dtype type);

}  // namespace etl_like::detail::cpu
