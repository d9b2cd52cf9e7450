// Resizing images. Each pixel of the result is a weighted sum of a run of rows and a run of columns, and so is each
// pixel of the gradient.
#pragma once

#include <memory>
#include <vector>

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

// Along one axis, result i is the sum of weights[k] times element sources[k], for k from starts[i] to starts[i + 1].
struct axis_weights {
  enum class by { nearest, bilinear, averaging };

  std::vector<index_t> starts{0}, sources{};
  std::vector<double> weights{};

  static axis_weights resizing(by rule, index_t from, index_t to);
  axis_weights transposed(index_t from) const;
};

// Throws shape_error unless x has pixels and the size is positive.
void check_resizing(const char* layer, const shape_t<4>& x, const shape_t<2>& size);

inline namespace ETL_LIKE_ISA {

template <class T>
struct resize_body {
  struct axis {
    const index_t *starts, *sources;
    const double* weights;
    index_t from, to;
  };

  axis down, across;
  const T* in;
  T* out;

  template <int Planes>
  ETL_LIKE_FN void at(index_t plane, index_t row, index_t column) const {
    double totals[Planes] = {};
    for (index_t i = down.starts[row]; i < down.starts[row + 1]; ++i) {
      for (index_t j = across.starts[column]; j < across.starts[column + 1]; ++j) {
        const T* const first = in + (plane * down.from + down.sources[i]) * across.from + across.sources[j];
        const double weight = down.weights[i] * across.weights[j];
        for (int k = 0; k < Planes; ++k) totals[k] += weight * first[k * down.from * across.from];
      }
    }
    for (int k = 0; k < Planes; ++k)
      out[((plane + k) * down.to + row) * across.to + column] = static_cast<T>(totals[k]);
  }
};

struct resize_op : on_dense_operands {
  const char* name;
  axis_weights::by rule;
  bool is_gradient;

  template <class T, class Space, class In>
  void operator()(const view<T, 4, Space>& out, const In& in) const {
    std::vector<buffer> tables;
    const auto upload = [&]<class U>(const std::vector<U>& values) {
      tables.push_back(Space::allocate(values.size() * sizeof(U)));
      Space::upload(tables.back().data(), values.data(), values.size() * sizeof(U));
      return static_cast<const U*>(tables.back().data());
    };
    index_t terms = 1;
    const auto along = [&](int axis) -> typename resize_body<T>::axis {
      const index_t from = in.extent(axis), to = out.extent(axis);
      const axis_weights own =
          is_gradient ? axis_weights::resizing(rule, to, from).transposed(to) : axis_weights::resizing(rule, from, to);
      terms *= std::ssize(own.sources) / to + 1;
      return {upload(own.starts), upload(own.sources), upload(own.weights), from, to};
    };
    const resize_body<T> body{along(2), along(3), in.data(), out.data()};
    backend<Space>::each_pixel({out.extent(0) * out.extent(1), out.extent(2), out.extent(3)}, terms, body);
  }

  template <int, class G>
  auto gradient(const G& g, const auto&, const auto& x) const {
    return make_external<value_t<G>>(name, x.shape(), resize_op{{}, name, rule, !is_gradient}, g);
  }
};

template <class X>
auto resized(const char* layer, axis_weights::by rule, const X& x, const shape_t<2>& size) {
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
  return detail::resized("adaptive_avg_pool2d", detail::axis_weights::by::averaging, x, size);
}

/// `x` [N, C, H, W] at this `{height, width}`, with no smoothing where it shrinks. Integers give `float`.
template <expression X>
auto interpolate(const X& x, const window_pair& size, interpolation mode = nearest) {
  using by = detail::axis_weights::by;
  return detail::resized("interpolate", mode == nearest ? by::nearest : by::bilinear, x, size);
}

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
