// The options and geometry of a window that slides over images, shared by convolution and pooling.
#pragma once

#include "etl_like/plan/product.hpp"

namespace etl_like::nn {

/// {height, width}, or one number for both.
struct window_pair : shape_t<2> {
  constexpr window_pair() : window_pair(0, 0) {}                                       ///< Zeros.
  constexpr window_pair(index_t both) : window_pair(both, both) {}                     ///< The same on both axes.
  constexpr window_pair(index_t height, index_t width) : shape_t<2>{height, width} {}  ///< One for each axis.
  constexpr window_pair(const shape_t<2>& pair) : shape_t<2>(pair) {}                  ///< One for each axis.
};

/// How `conv2d` moves its filters.
struct conv2d_options {
  window_pair stride = 1;    ///< The step between windows.
  window_pair padding = 0;   ///< Zeros added on each side.
  window_pair dilation = 1;  ///< The step between a filter's elements.
  index_t groups = 1;        ///< Independent convolutions, over equal shares of the channels.
};

/// How `conv1d` moves its filters; see `conv2d_options`.
struct conv1d_options {
  index_t stride = 1;    ///< The step between windows.
  index_t padding = 0;   ///< Zeros added at each end.
  index_t dilation = 1;  ///< The step between a filter's elements.
  index_t groups = 1;    ///< Independent convolutions, over equal shares of the channels.
};

/// The settings of the `conv2d` that `conv_transpose2d` is the transpose of.
struct conv_transpose2d_options {
  window_pair stride = 1;          ///< The step in the result between neighbouring pixels of `x`.
  window_pair padding = 0;         ///< Dropped from each side of the result.
  window_pair output_padding = 0;  ///< Added at the bottom and right; less than the stride or the dilation.
  window_pair dilation = 1;        ///< The step between a filter's elements.
  index_t groups = 1;              ///< Independent convolutions, over equal shares of the channels.
};

/// The windows of `max_pool2d` and `avg_pool2d`.
struct pool2d_options {
  window_pair kernel = 2;         ///< A window's extents.
  window_pair stride = kernel;    ///< The step between windows.
  window_pair padding = 0;        ///< Added on each side; at most half the kernel.
  bool count_include_pad = true;  ///< Whether an average counts the padding as zeros.
};

}  // namespace etl_like::nn

namespace etl_like::detail {

// Along one axis, element `tap` of window `place` is input element start(place) + tap * dilation.
struct sliding {
  index_t input, output, kernel, stride, padding, dilation;

  ETL_LIKE_FN index_t start(index_t place) const { return place * stride - padding; }

  // The window whose element `tap` is this input element, or -1.
  ETL_LIKE_FN index_t reader(index_t element, index_t tap) const {
    const index_t distance = element + padding - tap * dilation;
    if (stride == 1) return distance >= 0 && distance < output ? distance : -1;
    return distance >= 0 && distance % stride == 0 && distance / stride < output ? distance / stride : -1;
  }
};

// Its tensors are dense: x [images, groups × inputs, H, W], w [groups × outputs, inputs, h, w], and y.
struct convolution {
  index_t images, groups, inputs, outputs;
  sliding down, across;

  ETL_LIKE_FN index_t pixels() const { return down.input * across.input; }
  ETL_LIKE_FN index_t windows() const { return down.output * across.output; }
  ETL_LIKE_FN index_t depth() const { return inputs * down.kernel * across.kernel; }
  shape_t<4> input_shape() const { return {images, groups * inputs, down.input, across.input}; }
  shape_t<4> result_shape() const { return {images, groups * outputs, down.output, across.output}; }
};

enum class conv_pass { forward, to_input, to_weight };

struct pooling {
  index_t images, channels;
  sliding down, across;

  ETL_LIKE_FN index_t pixels() const { return down.input * across.input; }
  ETL_LIKE_FN index_t windows() const { return down.output * across.output; }
  shape_t<4> result_shape() const { return {images, channels, down.output, across.output}; }
};

// These throw shape_error, naming the layer, unless the shapes and options fit.
convolution plan_convolution(const char* layer, const shape_t<4>& x, const shape_t<4>& w, const nn::conv2d_options& o);
convolution plan_convolution(const char* layer, const shape_t<3>& x, const shape_t<3>& w, const nn::conv1d_options& o);
// The convolution whose result has the shape `x`.
convolution plan_transposed(const char* layer, const shape_t<4>& x, const shape_t<4>& w,
                            const nn::conv_transpose2d_options& o);
pooling plan_pooling(const char* layer, const shape_t<4>& x, const nn::pool2d_options& o);

// The shape of a layer's filters. Throws shape_error unless the groups share the channels equally.
shape_t<4> filter_shape(index_t inputs, index_t outputs, const shape_t<2>& kernel, index_t groups);

}  // namespace etl_like::detail
