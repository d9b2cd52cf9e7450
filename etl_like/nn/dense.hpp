// The fully connected layer.
#pragma once

#include "etl_like/nn/operands.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Checks the operands, and gives the shape of the result.
template <class X, class W>
auto dense_shape(const char* layer, const X& x, const W& weight) {
  static_assert(X::rank > 0 && W::rank == 2, "etl_like: dense takes x [..., inputs] and weight [outputs, inputs]");
  if (x.extent(-1) != weight.extent(1)) {
    throw_shape_error(layer, "x {} and weight {} differ in their last extent", x.shape(), weight.shape());
  }
  auto shape = x.shape();
  shape.back() = weight.extent(0);
  return shape;
}

// A model that decodes would spend a few percent of its time on making the transposes of quantised weights.
template <class X, class W>
auto times_transpose(const X& x, const W& weight) {
  if constexpr (is_quantized<W> && narrow_beside<W, X>) {
    return narrow_product<true, typename W::space>(x, weight_in(weight));
  } else {
    return matmul(x, transpose(weight));
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// PyTorch's `linear`: `x` [..., inputs] times the transpose of `weight` [outputs, inputs], plus `bias` [outputs].
template <expression X, expression W, expression B>
auto dense(const X& x, const W& weight, const B& bias) {
  detail::dense_shape("dense", x, weight);
  detail::require_shape("dense", "bias", bias.shape(), shape_t<1>{weight.extent(0)});
  return detail::times_transpose(x, weight) + bias;
}

/// The same with no bias.
template <expression X, expression W>
auto dense(const X& x, const W& weight) {
  detail::dense_shape("dense", x, weight);
  return detail::times_transpose(x, weight);
}

/// The gradients of `x`, `weight` and `bias`.
template <expression DY, expression X, expression W>
auto dense_backward(const DY& dy, const X& x, const W& weight) {
  detail::require_shape("dense_backward", "dy", dy.shape(), detail::dense_shape("dense_backward", x, weight));
  const auto rows = detail::as_rows(dy);
  return std::tuple{matmul(dy, weight), matmul(transpose(rows), detail::as_rows(x)), sum<0>(rows)};
}

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
