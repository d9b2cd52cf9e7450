// Resizing images. Each pixel of the result is a weighted sum of a run of rows and a run of columns, and so is each
// pixel of the gradient.
#pragma once

#include "etl_like/nn/kernels.hpp"
#include "etl_like/nn/operands.hpp"

namespace etl_like::nn {

/// How `interpolate` finds a pixel's value.
enum class interpolation {
  nearest,   ///< That of the pixel at floor(index * old extent / new extent), as in PyTorch.
  bilinear,  ///< From the four pixels around its centre, as in PyTorch without `align_corners`.
};

inline constexpr interpolation nearest = interpolation::nearest;    ///< For `interpolate`.
inline constexpr interpolation bilinear = interpolation::bilinear;  ///< For `interpolate`.

}  // namespace etl_like::nn

namespace etl_like::detail {

enum class resize_rule { nearest, bilinear, averaging };

// Throws shape_error unless x has pixels and the size is positive.
void check_resizing(const char* layer, const shape_t<4>& x, const shape_t<2>& size);

inline namespace ETL_LIKE_ISA {

// The pixels along one axis that one pixel is made of, or that are made of it.
struct pixel_run {
  index_t first, end;
  double first_weight = 1, other_weights = 1;

  ETL_LIKE_FN double weight(index_t pixel) const { return pixel == first ? first_weight : other_weights; }
};

struct resized_axis {
  resize_rule rule;
  index_t from, to;
  pixel_run *sources, *readers;  // for each new pixel; for each old one, if it is the gradient that is wanted

  // Neither end of the run falls as i rises.
  ETL_LIKE_FN pixel_run sources_of(index_t i) const {
    if (rule == resize_rule::averaging) {
      const index_t first = i * from / to, end = ((i + 1) * from + to - 1) / to;
      const double weight = 1 / static_cast<double>(end - first);
      return {first, end, weight, weight};
    }
    if (rule == resize_rule::nearest) {
      // In float, as PyTorch does it, since another rounding would now and then pick the neighbour.
      const float scale = static_cast<float>(from) / static_cast<float>(to);
      const index_t nearest = from == to ? i : static_cast<index_t>(static_cast<float>(i) * scale);
      return nearest < from ? pixel_run{nearest, nearest + 1} : pixel_run{from - 1, from};
    }
    // The centre is at halves / (2 * to).
    const index_t halves = (2 * i + 1) * from - to, below = halves / (2 * to), past = halves % (2 * to);
    if (past <= 0 || below == from - 1) return {below, below + 1};
    const double share = static_cast<double>(past) / static_cast<double>(2 * to);
    return {below, below + 2, 1 - share, share};
  }

  // The first new pixel whose run has that end past an old one.
  ETL_LIKE_FN index_t first_past(index_t pixel, bool by_end) const {
    index_t low = 0;
    for (index_t high = to; low < high;) {
      const index_t middle = (low + high) / 2;
      const pixel_run run = sources_of(middle);
      if ((by_end ? run.end : run.first) > pixel) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  ETL_LIKE_FN void fill(index_t i) const {
    if (i < to) sources[i] = sources_of(i);
    if (i < from && readers != nullptr) readers[i] = {first_past(i, true), first_past(i, false)};
  }

  // These three are of the operation that is running, forwards or backwards.
  ETL_LIKE_FN index_t inputs() const { return readers == nullptr ? from : to; }
  ETL_LIKE_FN const pixel_run& run(index_t output) const { return (readers == nullptr ? sources : readers)[output]; }
  ETL_LIKE_FN double weight(index_t output, index_t input) const {
    return readers == nullptr ? sources[output].weight(input) : sources[input].weight(output);
  }
};

// The tables are made where they are used, since to upload them would make a GPU's host wait.
struct resize_tables_body {
  resized_axis down, across;

  template <int>
  ETL_LIKE_FN void at(index_t, index_t, index_t i) const {
    down.fill(i);
    across.fill(i);
  }
};

template <class T>
struct resize_body {
  resized_axis down, across;
  index_t height, width;
  const T* in;
  T* out;

  template <int Planes>
  ETL_LIKE_FN void at(index_t plane, index_t row, index_t column) const {
    const pixel_run &rows = down.run(row), &columns = across.run(column);
    const index_t pixels = down.inputs() * across.inputs();
    double totals[Planes] = {};
    for (index_t i = rows.first; i < rows.end; ++i) {
      for (index_t j = columns.first; j < columns.end; ++j) {
        const T* const first = in + plane * pixels + i * across.inputs() + j;
        const double weight = down.weight(row, i) * across.weight(column, j);
        for (int k = 0; k < Planes; ++k) totals[k] += weight * first[k * pixels];
      }
    }
    for (int k = 0; k < Planes; ++k) out[((plane + k) * height + row) * width + column] = static_cast<T>(totals[k]);
  }
};

struct resize_op : on_dense_operands {
  const char* name;
  resize_rule rule;
  bool is_gradient;

  template <class T, class Space, class In>
  void operator()(const view<T, 4, Space>& out, const In& in) const {
    const shape_t<4> from = is_gradient ? out.shape() : in.shape(), to = is_gradient ? in.shape() : out.shape();
    const index_t longest = std::max({to[2], to[3], is_gradient ? std::max(from[2], from[3]) : 0});
    const buffer tables = Space::allocate(4 * static_cast<std::size_t>(longest) * sizeof(pixel_run));
    const auto along = [&](int axis) {
      pixel_run* const own = static_cast<pixel_run*>(tables.data()) + (axis == 2 ? 0 : 2 * longest);
      return resized_axis{rule, from[axis], to[axis], own, is_gradient ? own + longest : nullptr};
    };
    backend<Space>::each_pixel({1, 1, longest}, 1, resize_tables_body{along(2), along(3)});
    const index_t reach = rule == resize_rule::bilinear ? 2 : 1;
    const index_t terms = (reach * in.extent(2) / out.extent(2) + 1) * (reach * in.extent(3) / out.extent(3) + 1);
    backend<Space>::each_pixel({out.extent(0) * out.extent(1), out.extent(2), out.extent(3)}, terms,
                               resize_body<T>{along(2), along(3), out.extent(2), out.extent(3), in.data(), out.data()});
  }

  template <int, class G>
  auto gradient(const G& g, const auto&, const auto& x) const {
    return make_external<value_t<G>>(name, x.shape(), resize_op{{}, name, rule, !is_gradient}, g);
  }
};

template <class X>
auto resized(const char* layer, resize_rule rule, const X& x, const shape_t<2>& size) {
  static_assert(X::rank == 4, "etl_like: resizing takes x [N, C, H, W]; use expand_dims");
  static_assert(!complex_number<value_t<X>>, "etl_like: resizing takes real numbers; resize real(x) and imag(x) apart");
  check_resizing(layer, x.shape(), size);
  return cast_node<layer_t<X>>(make_external<working_t<X>>(
      layer, shape_t<4>{x.extent(0), x.extent(1), size[0], size[1]}, resize_op{{}, layer, rule, false}, working(x)));
}

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like::detail

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// The means of windows that divide `x` [N, C, H, W] into this `{height, width}`, as evenly as they can. Integers give
/// `float`.
template <expression X>
auto adaptive_avg_pool2d(const X& x, const window_pair& size) {
  return detail::resized("adaptive_avg_pool2d", detail::resize_rule::averaging, x, size);
}

/// `x` [N, C, H, W] at this `{height, width}`, with no smoothing where it shrinks. Integers give `float`.
template <expression X>
auto interpolate(const X& x, const window_pair& size, interpolation mode = nearest) {
  using by = detail::resize_rule;
  return detail::resized("interpolate", mode == nearest ? by::nearest : by::bilinear, x, size);
}

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
