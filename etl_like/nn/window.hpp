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

// Each set of options starts with members that catch values given without names. There a pair is always two numbers,
// with or without braces of their own.

/// How `conv2d` moves its filters.
struct conv2d_options {
  /// @cond
  shape_t<2> unnamed_stride{1, 1}, unnamed_padding{0, 0}, unnamed_dilation{1, 1};
  index_t unnamed_groups = 1;
  /// @endcond
  window_pair stride = unnamed_stride;      ///< The step between windows; 1 unless given.
  window_pair padding = unnamed_padding;    ///< Zeros added on each side; 0 unless given.
  window_pair dilation = unnamed_dilation;  ///< The step between a filter's elements; 1 unless given.
  index_t groups = unnamed_groups;  ///< Independent convolutions, over equal shares of the channels; 1 unless given.
};

/// The windows of `max_pool2d` and `avg_pool2d`.
struct pool2d_options {
  /// @cond
  shape_t<2> unnamed_kernel{2, 2}, unnamed_stride = unnamed_kernel, unnamed_padding{0, 0};
  bool unnamed_count_include_pad = true;
  /// @endcond
  window_pair kernel = unnamed_kernel;  ///< A window's extents; 2 unless given.
  /// The step between windows; the kernel's extents unless given.
  window_pair stride = unnamed_stride == unnamed_kernel ? kernel : window_pair(unnamed_stride);
  window_pair padding = unnamed_padding;  ///< Added on each side; 0 unless given, and at most half the kernel.
  bool count_include_pad =
      unnamed_count_include_pad;  ///< Whether an average counts the padding as zeros, as it does unless told.
};

}  // namespace etl_like::nn

/// @cond
template <>
struct std::tuple_size<etl_like::nn::window_pair> : std::tuple_size<etl_like::shape_t<2>> {};
template <std::size_t I>
struct std::tuple_element<I, etl_like::nn::window_pair> : std::tuple_element<I, etl_like::shape_t<2>> {};
/// @endcond

namespace etl_like::detail {

// Along one axis, element `tap` of window `place` is input element start(place) + tap * dilation.
struct sliding {
  index_t input, output, kernel, stride, padding, dilation;

  ETL_LIKE_FN index_t start(index_t place) const { return place * stride - padding; }
};

// Its tensors are dense: x [images, groups × inputs, H, W], w [groups × outputs, inputs, h, w], and y.
struct convolution {
  index_t images, groups, inputs, outputs;
  sliding down, across;

  ETL_LIKE_FN index_t pixels() const { return down.input * across.input; }
  ETL_LIKE_FN index_t windows() const { return down.output * across.output; }
  ETL_LIKE_FN index_t depth() const { return inputs * down.kernel * across.kernel; }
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

// Both throw shape_error, naming the layer, unless the shapes and options fit.
convolution plan_convolution(const char* layer, const shape_t<4>& x, const shape_t<4>& w, const nn::conv2d_options& o);
pooling plan_pooling(const char* layer, const shape_t<4>& x, const nn::pool2d_options& o);

// The shape of a layer's filters. Throws shape_error unless the groups share the channels equally.
shape_t<4> filter_shape(index_t inputs, index_t outputs, const shape_t<2>& kernel, index_t groups);

namespace cpu {

// For float and double. `bias` may be null.
template <class T>
void convolve(const convolution& c, const T* x, const T* w, const T* bias, T* y);
template <class T>
void convolve_to_input(const convolution& c, const T* dy, const T* w, T* dx);
template <class T>
void convolve_to_weight(const convolution& c, const T* dy, const T* x, T* dw);

}  // namespace cpu
}  // namespace etl_like::detail
