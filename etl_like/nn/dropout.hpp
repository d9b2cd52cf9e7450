// Dropout. The mask is a function of the seed, so it is never stored.
#pragma once

#include "etl_like/nn/operands.hpp"

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// Zeroes each element with probability `p`, and scales the others by 1 / (1 - p). The choice depends only on the seed
/// and the element's row-major index, on every back end; give each layer and step a seed of its own.
/// Throws `std::invalid_argument` unless `p` is in [0, 1].
template <expression X>
auto dropout(const X& x, double p, seed stream) {
  detail::require_within("dropout", "p", p, 0, 1);
  return where(uniform<float>(stream, x.shape()) < p, 0, x * (p < 1 ? 1 / (1 - p) : 0));
}

/// The gradient of `dropout` with the same `p` and seed.
template <expression DY>
auto dropout_backward(const DY& dy, double p, seed stream) {
  return dropout(dy, p, stream);
}

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
