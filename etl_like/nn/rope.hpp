// Rotary position embedding.
#pragma once

#include "etl_like/nn/operands.hpp"

namespace etl_like::detail {

// Throws shape_error unless x has an even width, and the tables fit it.
void check_rope(const char* layer, extents_ref x, extents_ref cosines, extents_ref sines);

inline namespace ETL_LIKE_ISA {

// [..., width] as [..., width / half, half].
template <class E>
auto in_halves(const E& x, index_t half) {
  shape_t<E::rank + 1> shape{};
  std::copy(x.shape().begin(), x.shape().end(), shape.begin());
  shape[E::rank - 1] = half == 0 ? 2 : x.extent(-1) / half;
  shape[E::rank] = half;
  return reshape(x, shape);
}

template <bool Backward, class X, class C, class S>
auto rotated(const char* layer, const X& x, const C& cosines, const S& sines) {
  static_assert(0 < C::rank && C::rank <= X::rank && S::rank == C::rank,
                "etl_like: rope takes x [..., length, width], and cos and sin [length, width] that broadcast to it");
  check_rope(layer, x.shape(), cosines.shape(), sines.shape());
  const index_t half = x.extent(-1) / 2;
  const auto pairs = in_halves(working(x), half);
  const auto along_cos = pairs * in_halves(cosines, half);
  const auto sign = along<0, 2>(cast<working_t<X>>(arange<int>(-1, 2, 2)));
  if constexpr (Backward) {
    return reshape(cast_node<layer_t<X>>(along_cos + flip<-2>(pairs * in_halves(sines, half) * sign)), x.shape());
  } else {
    return reshape(cast_node<layer_t<X>>(along_cos + flip<-2>(pairs) * in_halves(sines, half) * sign), x.shape());
  }
}

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like::detail

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// Turns each pair of `x` [..., length, width] by an angle, where element i pairs with i + width / 2, as in Llama's
/// published weights: x * cos + concatenate(-second half, first half) * sin. The tables broadcast to `x`, and may
/// instead be half as wide, with one value for each pair.
template <expression X, expression C, expression S>
auto rope(const X& x, const C& cos, const S& sin) {
  return detail::rotated<false>("rope", x, cos, sin);
}

/// The gradient of `x`.
template <expression DY, expression C, expression S>
auto rope_backward(const DY& dy, const C& cos, const S& sin) {
  return detail::rotated<true>("rope_backward", dy, cos, sin);
}

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
