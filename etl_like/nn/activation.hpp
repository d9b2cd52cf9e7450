// Element-wise activations. Each is a formula, so it fuses with whatever comes before and after it.
#pragma once

#include <numbers>

#include "etl_like/nn/operands.hpp"

namespace etl_like::nn::inline ETL_LIKE_ISA {

using etl_like::sigmoid;
using etl_like::tanh;

/// max(x, 0). NaN stays NaN.
template <expression X>
auto relu(const X& x) {
  return maximum(x, 0);
}

/// The gradient of `relu`, from its input or, equally, its result.
template <expression DY, expression X>
auto relu_backward(const DY& dy, const X& x) {
  detail::require_shape("relu_backward", "dy", dy.shape(), x.shape());
  return where(x <= 0, 0, dy);
}

/// `x` where it is positive, else `slope * x`.
template <expression X>
auto leaky_relu(const X& x, double slope = 0.01) {
  return where(x > 0, x, x * slope);
}

/// The gradient of `leaky_relu`, from its input.
template <expression DY, expression X>
auto leaky_relu_backward(const DY& dy, const X& x, double slope = 0.01) {
  detail::require_shape("leaky_relu_backward", "dy", dy.shape(), x.shape());
  return where(x > 0, dy, dy * slope);
}

/// The gradient of `sigmoid`, from its result `y`.
template <expression DY, expression Y>
auto sigmoid_backward(const DY& dy, const Y& y) {
  detail::require_shape("sigmoid_backward", "dy", dy.shape(), y.shape());
  return dy * y * (1 - y);
}

/// The gradient of `tanh`, from its result `y`.
template <expression DY, expression Y>
auto tanh_backward(const DY& dy, const Y& y) {
  detail::require_shape("tanh_backward", "dy", dy.shape(), y.shape());
  return dy * (1 - square(y));
}

/// `x` times the normal distribution's probability below `x`: the exact form, with `erf`.
template <expression X>
auto gelu(const X& x) {
  const auto z = detail::working(x);
  return cast<detail::layer_t<X>>(0.5 * z * (1 + erf(z * (1 / std::numbers::sqrt2))));
}

/// The gradient of `gelu`, from its input.
template <expression DY, expression X>
auto gelu_backward(const DY& dy, const X& x) {
  detail::require_shape("gelu_backward", "dy", dy.shape(), x.shape());
  const auto z = detail::working(x);
  const auto below = 0.5 * (1 + erf(z * (1 / std::numbers::sqrt2)));
  const auto density = exp(-0.5 * square(z)) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2);
  return cast<detail::layer_t<DY, X>>(dy * (below + z * density));
}

/// `x * sigmoid(x)`.
template <expression X>
auto silu(const X& x) {
  return x * sigmoid(x);
}

/// The gradient of `silu`, from its input.
template <expression DY, expression X>
auto silu_backward(const DY& dy, const X& x) {
  detail::require_shape("silu_backward", "dy", dy.shape(), x.shape());
  const auto gate = sigmoid(detail::working(x));
  return cast<detail::layer_t<DY, X>>(dy * gate * (1 + x * (1 - gate)));
}

/// log(1 + exp(beta * x)) / beta, or `x` itself where `beta * x` is above `threshold`.
template <expression X>
auto softplus(const X& x, double beta = 1, double threshold = 20) {
  const auto scaled = detail::working(x) * beta;
  return cast<detail::layer_t<X>>(where(scaled > threshold, x, log1p(exp(scaled)) / beta));
}

/// The gradient of `softplus`, from its input.
template <expression DY, expression X>
auto softplus_backward(const DY& dy, const X& x, double beta = 1, double threshold = 20) {
  detail::require_shape("softplus_backward", "dy", dy.shape(), x.shape());
  return where(x * beta > threshold, dy, dy * sigmoid(x * beta));
}

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
