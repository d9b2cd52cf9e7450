// What pooling does at one window, on every back end. See each_pixel for `Planes`.
#pragma once

#include "etl_like/nn/kernels.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// The part of a window that lies inside the image, which is never empty. Offsets within a plane fit an int.
struct window_area {
  int top, bottom, left, right, width;

  ETL_LIKE_FN ETL_LIKE_INLINE window_area(const pooling& p, index_t row, index_t column)
      : top(inside(p.down.start(row), p.down)),
        bottom(inside(p.down.start(row) + p.down.kernel, p.down)),
        left(inside(p.across.start(column), p.across)),
        right(inside(p.across.start(column) + p.across.kernel, p.across)),
        width(static_cast<int>(p.across.input)) {}

  ETL_LIKE_FN ETL_LIKE_INLINE int first() const { return top * width + left; }

  ETL_LIKE_FN ETL_LIKE_INLINE index_t divisor(const pooling& p, bool with_padding) const {
    return with_padding ? p.down.kernel * p.across.kernel : index_t{bottom - top} * (right - left);
  }

 private:
  static ETL_LIKE_FN ETL_LIKE_INLINE int inside(index_t place, const sliding& axis) {
    return static_cast<int>(place < 0 ? 0 : place < axis.input ? place : axis.input);
  }
};

template <class Number, class T, int... I>
ETL_LIKE_INLINE auto strided_pack(const T* x, index_t step, std::integer_sequence<int, I...>) {
  return simd::pack<Number, sizeof...(I)>::of(
      simd::register_t<Number, sizeof...(I)>{static_cast<Number>(x[I * step])...});
}

// One element of each plane, as lanes.
template <class Number, int Planes, class T>
ETL_LIKE_FN ETL_LIKE_INLINE simd::lanes_t<Number, Planes> across_planes(const T* x, index_t pixels) {
  if constexpr (Planes == 1) {
    return static_cast<Number>(*x);
  } else if constexpr (simd::is_split<Number, Planes>) {
    return {across_planes<Number, Planes / 2>(x, pixels),
            across_planes<Number, Planes / 2>(x + Planes / 2 * pixels, pixels)};
  } else {
    return strided_pack<Number>(x, pixels, std::make_integer_sequence<int, Planes>{});
  }
}

// A window's greatest element in each plane, and its offset. As in PyTorch, the first tie wins, or the last NaN.
template <class T, int Planes>
struct peaks {
  using number = rule::no_bool<compute_t<T>>;
  using offsets = simd::lanes_t<int, Planes>;

  number value[Planes];
  int offset[Planes];

  ETL_LIKE_FN ETL_LIKE_INLINE peaks(const T* x, index_t pixels, const window_area& window) {
    simd::lanes_t<number, Planes> best(simd::lowest<number>);
    offsets place(window.first());
    for (int row = window.top; row < window.bottom; ++row) {
      for (int at = row * window.width + window.left; at < row * window.width + window.right; ++at) {
        const auto next = across_planes<number, Planes>(x + at, pixels);
        const auto wins = next > best || next != next;
        best = simd::select(wins, next, best);
        place = simd::select(wins, offsets(at), place);
      }
    }
    __builtin_memcpy(value, &best, sizeof value);
    __builtin_memcpy(offset, &place, sizeof offset);
  }
};

template <class T>
struct max_pool_body {
  pooling p;
  const T* x;
  T* y;

  template <int Planes>
  ETL_LIKE_FN ETL_LIKE_INLINE void at(index_t first, index_t row, index_t column) const {
    const peaks<T, Planes> peak(x + first * p.pixels(), p.pixels(), window_area(p, row, column));
    T* const out = y + first * p.windows() + row * p.across.output + column;
    for (int plane = 0; plane < Planes; ++plane) out[plane * p.windows()] = static_cast<T>(peak.value[plane]);
  }
};

template <class T>
struct avg_pool_body {
  pooling p;
  bool with_padding;
  const T* x;
  T* y;

  template <int Planes>
  ETL_LIKE_FN ETL_LIKE_INLINE void at(index_t first, index_t row, index_t column) const {
    const window_area window(p, row, column);
    const T* const in = x + first * p.pixels();
    double total[Planes] = {};  // a window may be a whole image, and error must not grow with it
    for (int i = window.top; i < window.bottom; ++i) {
      for (int j = i * window.width + window.left; j < i * window.width + window.right; ++j) {
        for (int plane = 0; plane < Planes; ++plane) total[plane] += in[plane * p.pixels() + j];
      }
    }
    T* const out = y + first * p.windows() + row * p.across.output + column;
    const auto count = static_cast<double>(window.divisor(p, with_padding));
    for (int plane = 0; plane < Planes; ++plane) out[plane * p.windows()] = static_cast<T>(total[plane] / count);
  }
};

// The backward bodies add a window's gradient to the image's.
template <class T, class X>
struct max_unpool_body {
  pooling p;
  const X* x;
  const T* dy;
  T* dx;

  template <int Planes>
  ETL_LIKE_FN ETL_LIKE_INLINE void at(index_t first, index_t row, index_t column) const {
    const peaks<X, Planes> peak(x + first * p.pixels(), p.pixels(), window_area(p, row, column));
    const T* const in = dy + first * p.windows() + row * p.across.output + column;
    for (int plane = 0; plane < Planes; ++plane) {
      dx[(first + plane) * p.pixels() + peak.offset[plane]] += in[plane * p.windows()];
    }
  }
};

template <class T>
struct avg_unpool_body {
  pooling p;
  bool with_padding;
  const T* dy;
  T* dx;

  template <int Planes>
  ETL_LIKE_FN ETL_LIKE_INLINE void at(index_t first, index_t row, index_t column) const {
    const window_area window(p, row, column);
    const auto count = static_cast<T>(window.divisor(p, with_padding));
    for (index_t plane = first; plane < first + Planes; ++plane) {
      const T share = dy[plane * p.windows() + row * p.across.output + column] / count;
      for (int i = window.top; i < window.bottom; ++i) {
        for (int j = window.left; j < window.right; ++j) dx[plane * p.pixels() + i * window.width + j] += share;
      }
    }
  }
};

// Runs a body on every so many windows.
template <class Body>
struct spaced_body {
  Body body;
  index_t top, left, rows_apart, columns_apart;

  template <int Planes>
  ETL_LIKE_FN ETL_LIKE_INLINE void at(index_t first, index_t row, index_t column) const {
    body.template at<Planes>(first, top + row * rows_apart, left + column * columns_apart);
  }
};

template <class Space, class Body>
void each_window(const pooling& p, const Body& body) {
  backend<Space>::each_pixel({p.images * p.channels, p.down.output, p.across.output}, p.down.kernel * p.across.kernel,
                             body);
}

// Takes the windows in rounds, within which none overlap. So bodies may add to the image without atomics, and every
// back end adds in the same order.
template <class Space, class Body>
void each_window_apart(const pooling& p, const Body& body) {
  const auto apart = [](const sliding& s) { return std::min((s.kernel - 1) / s.stride + 1, s.output); };
  const index_t rows = apart(p.down), columns = apart(p.across);
  for (index_t top = 0; top < rows; ++top) {
    for (index_t left = 0; left < columns; ++left) {
      pooling round = p;
      round.down.output = (p.down.output - top - 1) / rows + 1;
      round.across.output = (p.across.output - left - 1) / columns + 1;
      each_window<Space>(round, spaced_body<Body>{body, top, left, rows, columns});
    }
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
