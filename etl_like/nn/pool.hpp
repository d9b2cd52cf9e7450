// Max and average pooling.
#pragma once

#include "etl_like/nn/operands.hpp"
#include "etl_like/nn/pool_bodies.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

struct max_pool_op : on_dense_operands {
  pooling plan;

  template <class T, class Space, class X>
  void operator()(const view<T, 4, Space>& y, const X& x) const {
    if constexpr (Space::is_host && one_of<T, float, double>) {
      if (cpu::pools_pairs(plan, sizeof(T))) return cpu::max_pool_pairs(plan, x.data(), y.data());
      if (cpu::pools_lines(plan, sizeof(T))) return cpu::max_pool_lines(plan, x.data(), y.data());
    }
    each_window<Space>(plan, max_pool_body<T>{plan, x.data(), y.data()});
  }

  template <class T, class Space, class DY, class X>
  void operator()(const view<T, 4, Space>& dx, const DY& dy, const X& x) const {
    if constexpr (Space::is_host && std::same_as<T, value_t<X>>) {
      if (cpu::pools_pairs(plan, sizeof(T))) return cpu::max_unpool_pairs(plan, x.data(), dy.data(), dx.data());
    }
    clear(dx);
    each_window_apart<Space>(plan, max_unpool_body<T, value_t<X>>{plan, x.data(), dy.data(), dx.data()});
  }

  template <int, class G>
  auto gradient(const G& g, const auto&, const auto& x) const {
    return make_external<value_t<G>>("max_pool2d_backward", x.shape(), *this, g, x);
  }
};

template <bool Backward>
struct avg_pool_op : on_dense_operands {
  pooling plan;
  bool with_padding;

  template <class T, class Space, class E>
  void operator()(const view<T, 4, Space>& out, const E& in) const {
    if constexpr (Backward) {
      clear(out);
      each_window_apart<Space>(plan, avg_unpool_body<T>{plan, with_padding, in.data(), out.data()});
    } else {
      each_window<Space>(plan, avg_pool_body<T>{plan, with_padding, in.data(), out.data()});
    }
  }

  template <int, class G>
  auto gradient(const G& g, const auto&, const auto& x) const {
    return make_external<value_t<G>>(Backward ? "avg_pool2d" : "avg_pool2d_backward", x.shape(),
                                     avg_pool_op<!Backward>{{}, plan, with_padding}, g);
  }
};

template <class X>
pooling plan_pool2d(const char* layer, const X& x, const nn::pool2d_options& options) {
  static_assert(X::rank == 4, "etl_like: pooling takes x [N, C, H, W]; use expand_dims");
  static_assert(!complex_number<value_t<X>>, "etl_like: pooling takes real numbers; pool real(x), imag(x) or abs(x)");
  return plan_pooling(layer, x.shape(), options);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// The greatest element of each window of `x` [N, C, H, W], of any real type. Padding never wins, and NaN always does.
template <expression X>
auto max_pool2d(const X& x, const pool2d_options& options = {}) {
  const auto plan = detail::plan_pool2d("max_pool2d", x, options);
  return detail::make_external<value_t<X>>("max_pool2d", plan.result_shape(), detail::max_pool_op{{}, plan}, x);
}

/// The gradient of `x`. Each window's goes to its first greatest element.
template <expression DY, expression X>
auto max_pool2d_backward(const DY& dy, const X& x, const pool2d_options& options = {}) {
  const auto plan = detail::plan_pool2d("max_pool2d_backward", x, options);
  detail::require_shape("max_pool2d_backward", "dy", dy.shape(), plan.result_shape());
  return detail::cast_node<detail::layer_t<DY>>(detail::make_external<detail::working_t<DY>>(
      "max_pool2d_backward", x.shape(), detail::max_pool_op{{}, plan}, detail::working(dy), x));
}

/// The mean of each window of `x` [N, C, H, W], of any real type. Integers give `float`.
template <expression X>
auto avg_pool2d(const X& x, const pool2d_options& options = {}) {
  const auto plan = detail::plan_pool2d("avg_pool2d", x, options);
  return detail::cast_node<detail::layer_t<X>>(detail::make_external<detail::working_t<X>>(
      "avg_pool2d", plan.result_shape(), detail::avg_pool_op<false>{{}, plan, options.count_include_pad},
      detail::working(x)));
}

/// The gradient of `x`, of which only the shape is read.
template <expression DY, expression X>
auto avg_pool2d_backward(const DY& dy, const X& x, const pool2d_options& options = {}) {
  const auto plan = detail::plan_pool2d("avg_pool2d_backward", x, options);
  detail::require_shape("avg_pool2d_backward", "dy", dy.shape(), plan.result_shape());
  return detail::cast_node<detail::layer_t<DY>>(detail::make_external<detail::working_t<DY>>(
      "avg_pool2d_backward", x.shape(), detail::avg_pool_op<true>{{}, plan, options.count_include_pad},
      detail::working(dy)));
}

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
