// Element-wise activations. Each is a formula, so it fuses with whatever comes before and after it.
#pragma once

#include <numbers>

#include "etl_like/nn/operands.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// A maximum, but with no gradient at the kink.
struct relu_fn : maximum_fn {
  static constexpr auto slopes(auto y, auto, auto) { return !(y <= 0); }
};

// A maximum with a bound that only minus infinity is under.
struct floored_fn : maximum_fn {
  static constexpr auto slopes(auto, auto, auto) { return slope::one{}; }
};

// log(1 + exp(x)), whose two terms have kinks that cancel.
struct softplus_fn : functor<rule::inexact, 2 * cost::heavy, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    return simd::maximum(x, L(0)) + simd::log1p(simd::exp(-simd::abs(x)));
  }
  static constexpr auto slopes(auto, auto x) { return sigmoid(x); }
};

template <expression E>
auto normal_below(const E& x) {
  return apply<normal_below_fn>("gelu", x);
}

// Times a factor that vanishes at an infinity, these give the limit, 0, and not NaN.
template <expression E>
auto above_minus_infinity(const E& x) {
  return apply<floored_fn>("maximum", x, std::numeric_limits<value_t<E>>::lowest());
}
template <expression E>
auto finite(const E& x) {
  return minimum(above_minus_infinity(x), std::numeric_limits<value_t<E>>::max());
}

// One function, so that it is one stage however often a formula names it.
struct gelu_fn : functor<rule::inexact, normal_below_fn::cost + cost::cheap, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    return simd::maximum(x, L(least<simd::scalar_t<L>>)) * simd::normal_below(x);
  }
  static constexpr auto slopes(auto, auto x) {
    return normal_below(x) + finite(x) * (exp(-0.5 * square(x)) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2));
  }

  template <class T>
  static constexpr T least = std::numeric_limits<T>::lowest();
};

// (1 + tanh(u)) / 2 is sigmoid(2 u), which keeps the digits of the lower tail. For gelu_tanh, 2 u = a x + b x^3.
inline constexpr double gelu_linear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi,
                        gelu_cubic = 0.044715 * gelu_linear;

template <expression E>
auto gelu_gate(const E& x) {
  return sigmoid(x * (gelu_linear + gelu_cubic * square(x)));
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::nn::inline ETL_LIKE_ISA {

using etl_like::sigmoid;
using etl_like::tanh;

/// max(x, 0). NaN stays NaN.
template <expression X>
auto relu(const X& x) {
  return detail::apply<detail::relu_fn>("relu", x, 0);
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
  return where(x > 0, x, where(slope == 0 && x < 0, 0, x) * slope);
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

/// `x` times the normal distribution's probability below `x`: the exact form.
template <expression X>
auto gelu(const X& x) {
  return detail::cast_node<detail::layer_t<X>>(detail::apply<detail::gelu_fn>("gelu", detail::working(x)));
}

/// The gradient of `gelu`, from its input.
template <expression DY, expression X>
auto gelu_backward(const DY& dy, const X& x) {
  detail::require_shape("gelu_backward", "dy", dy.shape(), x.shape());
  return detail::cast_node<detail::layer_t<DY, X>>(dy * detail::gelu_fn::slopes(0, detail::working(x)));
}

/// The approximation x (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))) / 2, which GPT-2 and others were trained with.
template <expression X>
auto gelu_tanh(const X& x) {
  const auto z = detail::working(x);
  return detail::cast_node<detail::layer_t<X>>(detail::above_minus_infinity(z) * detail::gelu_gate(z));
}

/// The gradient of `gelu_tanh`, from its input.
template <expression DY, expression X>
auto gelu_tanh_backward(const DY& dy, const X& x) {
  detail::require_shape("gelu_tanh_backward", "dy", dy.shape(), x.shape());
  const auto z = detail::working(x);
  const auto gate = detail::gelu_gate(z);
  const auto steepness = detail::finite(z * (detail::gelu_linear + 3 * detail::gelu_cubic * square(z)));
  return detail::cast_node<detail::layer_t<DY, X>>(dy * (gate + gate * (1 - gate) * steepness));
}

/// `x * sigmoid(x)`.
template <expression X>
auto silu(const X& x) {
  const auto z = detail::working(x);
  return detail::cast_node<detail::layer_t<X>>(detail::above_minus_infinity(z) * sigmoid(z));
}

/// The gradient of `silu`, from its input.
template <expression DY, expression X>
auto silu_backward(const DY& dy, const X& x) {
  detail::require_shape("silu_backward", "dy", dy.shape(), x.shape());
  const auto z = detail::working(x);
  const auto gate = sigmoid(z);
  return detail::cast_node<detail::layer_t<DY, X>>(dy * gate * (1 + detail::finite(z) * (1 - gate)));
}

/// log(1 + exp(beta * x)) / beta, or `x` itself where `beta * x` is above `threshold`.
template <expression X>
auto softplus(const X& x, double beta = 1, double threshold = 20) {
  const auto scaled = detail::working(x) * beta;
  const auto smooth = detail::apply<detail::softplus_fn>("softplus", scaled);
  return detail::cast_node<detail::layer_t<X>>(where(scaled > threshold, x, smooth / beta));
}

/// The gradient of `softplus`, from its input.
template <expression DY, expression X>
auto softplus_backward(const DY& dy, const X& x, double beta = 1, double threshold = 20) {
  detail::require_shape("softplus_backward", "dy", dy.shape(), x.shape());
  return where(x * beta > threshold, dy, dy * sigmoid(x * beta));
}

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
