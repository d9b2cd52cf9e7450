// A convolution in which each channel has one filter of its own. As a product it would have only one row.
#pragma once

#include "../product/multiplier.hpp"
#include "etl_like/nn/kernels.hpp"

namespace etl_like::detail::cpu {

// Each is as its namesake in nn/kernels.hpp, but returns false if it leaves the work to that.
bool convolve_depthwise(const convolution& c, const factor_types& types, const product_tile& tile, multiplier& engine);
bool convolve_depthwise_to_input(const convolution& c, const factor_types& types, const product_tile& tile,
                                 multiplier& engine);
template <class T>
bool convolve_depthwise_to_weight(const convolution& c, const T* dy, const T* x, T* dw);

}  // namespace etl_like::detail::cpu
