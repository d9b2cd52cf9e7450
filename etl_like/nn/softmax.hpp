// Softmax and its logarithm.
#pragma once

#include "etl_like/nn/operands.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Any constant may be taken off, so the maximum needs no gradient.
template <int Axis, class X>
auto less_its_maximum(const X& x) {
  const auto z = working(x);
  return z - stopped(max<Axis>(z, keepdims));
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// exp(x) over its sum along `Axis`, without overflow. An element of -inf gets 0; a line of nothing else is NaN.
template <int Axis, expression X>
auto softmax(const X& x) {
  const auto weights = exp(detail::less_its_maximum<Axis>(x));
  return detail::cast_node<detail::layer_t<X>>(weights / sum<Axis>(weights, keepdims));
}

/// The gradient of `softmax`, from its result `y`.
template <int Axis, expression DY, expression Y>
auto softmax_backward(const DY& dy, const Y& y) {
  detail::require_shape("softmax_backward", "dy", dy.shape(), y.shape());
  return detail::cast_node<detail::layer_t<DY, Y>>(y * (dy - dot<Axis>(dy, y, keepdims)));
}

/// The logarithm of `softmax`, which stays finite where that would round to 0.
template <int Axis, expression X>
auto log_softmax(const X& x) {
  const auto shifted = detail::less_its_maximum<Axis>(x);
  return detail::cast_node<detail::layer_t<X>>(shifted - log(sum<Axis>(exp(shifted), keepdims)));
}

/// The gradient of `log_softmax`, from its result `y`.
template <int Axis, expression DY, expression Y>
auto log_softmax_backward(const DY& dy, const Y& y) {
  detail::require_shape("log_softmax_backward", "dy", dy.shape(), y.shape());
  return detail::cast_node<detail::layer_t<DY, Y>>(dy - exp(detail::working(y)) * sum<Axis>(dy, keepdims));
}

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
