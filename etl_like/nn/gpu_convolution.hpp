// Convolution on the GPU: as many windows as the scratch holds are copied into matrices, and multiplied as a batch.
// Where each window is one pixel, the images are those matrices already.
#pragma once

#include "etl_like/gpu/gemm.hpp"
#include "etl_like/gpu/pixels.hpp"
#include "etl_like/gpu/tensor.hpp"
#include "etl_like/nn/window.hpp"

namespace etl_like::detail::device {

// The calling thread's limit. Tests shrink it to reach every edge with small tensors.
inline thread_local index_t convolution_scratch_bytes = index_t{64} << 20;

// The windows [begin, begin + count) of some images. Its matrices are [images, groups, depth, count].
struct window_chunk {
  index_t image, images, begin, count;
};

// Padding is zeros, which a filter's infinity turns into NaN.
template <class T>
ETL_LIKE_FN T pixel_or_zero(const convolution& c, const T* plane, index_t row, index_t column) {
  return 0 <= row && row < c.down.input && 0 <= column && column < c.across.input ? plane[row * c.across.input + column]
                                                                                  : T{};
}

template <class T>
struct unfold_body {
  convolution c;
  window_chunk chunk;
  const T* x;
  T* matrices;

  template <int>
  ETL_LIKE_FN void at(index_t channel, index_t tap, index_t window) const {
    const index_t place = chunk.begin + window;
    const index_t row = c.down.start(place / c.across.output) + tap / c.across.kernel * c.down.dilation;
    const index_t column = c.across.start(place % c.across.output) + tap % c.across.kernel * c.across.dilation;
    matrices[(channel * c.down.kernel * c.across.kernel + tap) * chunk.count + window] =
        pixel_or_zero(c, x + channel * c.pixels(), row, column);
  }
};

// Each pixel gathers from the windows that read it, so no atomics are needed.
template <class T>
struct fold_body {
  convolution c;
  window_chunk chunk;
  const T* matrices;
  T* dx;

  template <int>
  ETL_LIKE_FN void at(index_t channel, index_t row, index_t column) const {
    T& result = dx[channel * c.pixels() + row * c.across.input + column];
    T total = chunk.begin == 0 ? T{} : result;
    for (index_t i = 0; i < c.down.kernel; ++i) {
      const index_t top = c.down.reader(row, i);
      for (index_t j = 0; j < c.across.kernel && top >= 0; ++j) {
        const index_t left = c.across.reader(column, j), window = top * c.across.output + left - chunk.begin;
        if (left < 0 || window < 0 || window >= chunk.count) continue;
        total += matrices[((channel * c.down.kernel + i) * c.across.kernel + j) * chunk.count + window];
      }
    }
    result = total;
  }
};

template <class T>
class convolver {
 public:
  // `per_image` counts the elements of other scratch that each image of a chunk needs.
  explicit convolver(const convolution& c, index_t per_image = 0)
      : c_(c),
        copied_(is_pointwise(c.down) && is_pointwise(c.across) && c.windows() <= largest_blas_extent
                    ? 0
                    : c.groups * c.depth()),
        windows_(fitting(copied_, c.windows())),
        images_(fitting(copied_ * c.windows() + per_image, c.images)),
        matrices_(static_cast<std::size_t>(images_ * copied_ * windows_) * sizeof(T)) {}

  void forward(const T* x, const T* w, T* y) const {
    each_chunk([&](const window_chunk& chunk) {
      multiply_sheets(chunk, {dtype_of<T>, c_.outputs, chunk.count, c_.depth(), filters<const void>(w, 0),
                              unfolded(chunk, x), results<void>(chunk, y)});
    });
  }

  void to_input(const T* dy, const T* w, T* dx) const {
    each_chunk([&](const window_chunk& chunk) {
      multiply_sheets(chunk, {dtype_of<T>, c_.depth(), chunk.count, c_.outputs, flipped(filters<const void>(w, 0)),
                              results<const void>(chunk, dy), columns<void>(chunk, dx)});
      if (copied_ == 0) return;
      device::each_pixel({chunk.images * channels(), c_.down.input, c_.across.input},
                         fold_body<T>{c_, chunk, matrices_.get<T>(), dx + chunk.image * channels() * c_.pixels()});
    });
  }

  // Each image of a chunk has a partial sum of its own, which fills the chip and fixes the order.
  void to_weight(const T* dy, const T* x, T* dw) const {
    const index_t size = c_.groups * c_.outputs * c_.depth();
    gpu::tensor<T, 2> partials(images_, size);
    each_chunk([&](const window_chunk& chunk) {
      multiply_sheets(chunk, {dtype_of<T>, c_.outputs, c_.depth(), chunk.count, results<const void>(chunk, dy),
                              flipped(unfolded(chunk, x)), filters<void>(partials.data(), size), true});
    });
    gpu::borrow(dw, size) = etl_like::sum<0>(partials);
  }

 private:
  static bool is_pointwise(const sliding& s) {
    return s.kernel == 1 && s.stride == 1 && s.padding == 0 && s.output == s.input;
  }

  static index_t fitting(index_t elements_each, index_t most) {
    if (elements_each == 0) return most;
    return std::clamp<index_t>(convolution_scratch_bytes / index_t{sizeof(T)} / elements_each, 1, most);
  }

  index_t channels() const { return c_.groups * c_.inputs; }

  template <class Visit>
  void each_chunk(const Visit& visit) const {
    for (index_t image = 0; image < c_.images; image += images_) {
      for (index_t begin = 0; begin < c_.windows(); begin += windows_) {
        visit({image, std::min(images_, c_.images - image), begin, std::min(windows_, c_.windows() - begin)});
      }
    }
  }

  matrix_batch<const void> unfolded(const window_chunk& chunk, const T* x) const {
    if (copied_ > 0) {
      device::each_pixel({chunk.images * channels(), c_.down.kernel * c_.across.kernel, chunk.count},
                         unfold_body<T>{c_, chunk, x + chunk.image * channels() * c_.pixels(), matrices_.get<T>()});
    }
    return columns<const void>(chunk, x);
  }

  // The three operands. Their batch strides are a group's and then an image's.
  template <class Void>
  matrix_batch<Void> filters(Void* w, index_t per_image) const {
    return {w, c_.depth(), 1, {c_.outputs * c_.depth(), per_image}};
  }
  template <class Void, class Element>
  matrix_batch<Void> columns(const window_chunk& chunk, Element* x) const {
    const index_t sheet = c_.depth() * chunk.count;
    return {copied_ > 0 ? matrices_.get<Element>() : x + chunk.image * c_.groups * sheet,
            chunk.count,
            1,
            {sheet, c_.groups * sheet}};
  }
  template <class Void, class Element>
  matrix_batch<Void> results(const window_chunk& chunk, Element* y) const {
    const index_t sheet = c_.outputs * c_.windows();
    return {y + chunk.image * c_.groups * sheet + chunk.begin, c_.windows(), 1, {sheet, c_.groups * sheet}};
  }

  static matrix_batch<const void> flipped(matrix_batch<const void> matrix) {
    std::swap(matrix.row, matrix.column);
    return matrix;
  }

  void multiply_sheets(const window_chunk& chunk, product p) const {
    p.batch_rank = 2;
    p.batch_shape[0] = c_.groups;
    p.batch_shape[1] = chunk.images;
    device::multiply<T>(p);
  }

  convolution c_;
  index_t copied_;            // elements for each window
  index_t windows_, images_;  // in a chunk
  scratch matrices_;
};

}  // namespace etl_like::detail::device
