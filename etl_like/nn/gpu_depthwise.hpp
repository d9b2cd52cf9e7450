// A convolution on the GPU in which each filter reads one channel. As products it would have one row each.
#pragma once

#include "etl_like/nn/gpu_convolution.hpp"

namespace etl_like::detail::device {

inline bool is_depthwise(const convolution& c) { return c.inputs == 1 && c.groups > 1; }

template <class T>
struct depthwise_body {
  convolution c;
  divider filters, outputs;
  const T *x, *w;
  T* y;

  template <int>
  ETL_LIKE_FN void at(index_t plane, index_t row, index_t column) const {
    const T* const image = x + outputs.quotient(plane) * c.pixels();
    const T* tap = w + (plane - filters.quotient(plane) * filters.divisor) * c.depth();
    T total = 0;
    for (index_t i = 0, down = c.down.start(row); i < c.down.kernel; ++i, down += c.down.dilation) {
      for (index_t j = 0, across = c.across.start(column); j < c.across.kernel; ++j, across += c.across.dilation)
        total += *tap++ * pixel_or_zero(c, image, down, across);
    }
    y[plane * c.windows() + row * c.across.output + column] = total;
  }
};

// Each pixel gathers from the windows that read it.
template <class T>
struct depthwise_input_body {
  convolution c;
  divider groups;
  const T *dy, *w;
  T* dx;

  template <int>
  ETL_LIKE_FN void at(index_t plane, index_t row, index_t column) const {
    const T* const filters = w + (plane - groups.quotient(plane) * groups.divisor) * c.outputs * c.depth();
    T total = 0;
    for (index_t output = 0; output < c.outputs; ++output) {
      const T* const slopes = dy + (plane * c.outputs + output) * c.windows();
      for (index_t i = 0; i < c.down.kernel; ++i) {
        const index_t top = c.down.reader(row, i);
        for (index_t j = 0; j < c.across.kernel && top >= 0; ++j) {
          if (const index_t left = c.across.reader(column, j); left >= 0)
            total += filters[output * c.depth() + i * c.across.kernel + j] * slopes[top * c.across.output + left];
        }
      }
    }
    dx[plane * c.pixels() + row * c.across.input + column] = total;
  }
};

// A thread sums one weight's terms down a column of the result, over a run of the rows of all the images.
template <class T>
struct depthwise_weight_body {
  convolution c;
  index_t runs, run_rows;
  const T *dy, *x;
  T* partials;

  template <int>
  ETL_LIKE_FN void at(index_t weight, index_t run, index_t column) const {
    const index_t filter = weight / c.depth(), tap = weight % c.depth();
    const index_t down = tap / c.across.kernel * c.down.dilation;
    const index_t across = c.across.start(column) + tap % c.across.kernel * c.across.dilation;
    index_t image = run * run_rows / c.down.output, row = run * run_rows % c.down.output;
    const index_t channel = filter / c.outputs;
    T total = 0;
    for (index_t i = 0; i < run_rows && image < c.images; ++i) {
      total += dy[(image * c.groups * c.outputs + filter) * c.windows() + row * c.across.output + column] *
               pixel_or_zero(c, x + (image * c.groups + channel) * c.pixels(), c.down.start(row) + down, across);
      if (++row == c.down.output) row = 0, ++image;
    }
    partials[(weight * runs + run) * c.across.output + column] = total;
  }
};

template <class T>
void convolve_depthwise(const convolution& c, conv_pass pass, const T* a, const T* b, T* result) {
  const index_t filters = c.groups * c.outputs;
  if (pass == conv_pass::forward) {
    return device::each_pixel({c.images * filters, c.down.output, c.across.output},
                              depthwise_body<T>{c, divider::by(filters), divider::by(c.outputs), a, b, result});
  }
  if (pass == conv_pass::to_input) {
    return device::each_pixel({c.images * c.groups, c.down.input, c.across.input},
                              depthwise_input_body<T>{c, divider::by(c.groups), a, b, result});
  }
  const index_t weights = filters * c.depth(), rows = c.images * c.down.output;
  const index_t wanted = tuning::depthwise_sums * current_properties().processors / (weights * c.across.output);
  const index_t run_rows = std::max<index_t>(rows / std::max<index_t>(wanted, 1), 1), runs = (rows - 1) / run_rows + 1;
  const auto partials = allocate_view<T, gpu::device>("conv2d", shape_t<2>{weights, runs * c.across.output});
  device::each_pixel({weights, runs, c.across.output},
                     depthwise_weight_body<T>{c, runs, run_rows, a, b, partials.data()});
  gpu::borrow(result, weights) = etl_like::sum<1>(partials);
}

}  // namespace etl_like::detail::device
