// Two-dimensional convolution.
#pragma once

#include "etl_like/nn/kernels.hpp"
#include "etl_like/nn/operands.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <conv_pass Pass>
struct conv_op : on_dense_operands {
  convolution plan;

  template <class T, class Space, class A, class B, class... Bias>
  void operator()(const view<T, 4, Space>& out, const A& a, const B& b, const Bias&... bias) const {
    if (plan.images == 0) return clear(out);
    const auto kernels = convolver_in(Space{}, plan, Pass, std::type_identity<T>{});
    if constexpr (Pass == conv_pass::forward) {
      kernels.forward(a.data(), b.data(), view<const T, 1, Space>{bias...}.data(), out.data());
    } else if constexpr (Pass == conv_pass::to_input) {
      kernels.to_input(a.data(), b.data(), out.data());
    } else {
      kernels.to_weight(a.data(), b.data(), out.data());
    }
  }
};

template <conv_pass Pass, class... Es>
auto convolved(const convolution& plan, const shape_t<4>& shape, const Es&... operands) {
  static_assert(floating<layer_t<Es...>>, "etl_like: conv2d takes real numbers; convolve real(x) and imag(x) apart");
  using type = working_t<Es...>;
  return cast_node<layer_t<Es...>>(
      make_external<type>("conv2d", shape, conv_op<Pass>{{}, plan}, cast_node<type>(operands)...));
}

template <class X, class W>
convolution plan_conv2d(const char* layer, const X& x, const W& weight, const nn::conv2d_options& options) {
  static_assert(X::rank == 4 && W::rank == 4,
                "etl_like: conv2d takes x [N, C, H, W] and weight [outputs, C / groups, h, w]; use expand_dims");
  return plan_convolution(layer, x.shape(), weight.shape(), options);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// Correlates `x` [N, C, H, W] with the filters `weight` [outputs, C / groups, h, w]. Its scratch memory does not grow
/// with the batch or the images.
template <expression X, expression W>
auto conv2d(const X& x, const W& weight, const conv2d_options& options = {}) {
  const auto plan = detail::plan_conv2d("conv2d", x, weight, options);
  return detail::convolved<detail::conv_pass::forward>(plan, plan.result_shape(), x, weight);
}

/// The same plus `bias` [outputs], with no further pass.
template <expression X, expression W, expression B>
auto conv2d(const X& x, const W& weight, const B& bias, const conv2d_options& options = {}) {
  const auto plan = detail::plan_conv2d("conv2d", x, weight, options);
  detail::require_shape("conv2d", "bias", bias.shape(), shape_t<1>{weight.extent(0)});
  return detail::convolved<detail::conv_pass::forward>(plan, plan.result_shape(), x, weight, bias);
}

/// The gradients of `x`, `weight` and the bias. One that is not assigned costs nothing.
template <expression DY, expression X, expression W>
auto conv2d_backward(const DY& dy, const X& x, const W& weight, const conv2d_options& options = {}) {
  const auto plan = detail::plan_conv2d("conv2d_backward", x, weight, options);
  detail::require_shape("conv2d_backward", "dy", dy.shape(), plan.result_shape());
  return std::tuple{detail::convolved<detail::conv_pass::to_input>(plan, x.shape(), dy, weight),
                    detail::convolved<detail::conv_pass::to_weight>(plan, weight.shape(), dy, x), bias_batch_sum(dy)};
}

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
