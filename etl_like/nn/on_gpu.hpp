// The GPU's overloads of kernels.hpp. nn.hpp includes it when the compiler can build kernels.
#pragma once

#include "etl_like/nn/gpu_convolution.hpp"
#include "etl_like/nn/gpu_depthwise.hpp"
#include "etl_like/nn/kernels.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class T>
void convolve_in(gpu::device, const convolution& c, conv_pass pass, const T* a, const T* b, T* result) {
  if (device::is_depthwise(c)) return device::convolve_depthwise(c, pass, a, b, result);
  const device::convolver<T> kernels(c, pass == conv_pass::to_weight ? c.groups * c.outputs * c.depth() : 0);
  if (pass == conv_pass::forward) return kernels.forward(a, b, result);
  pass == conv_pass::to_input ? kernels.to_input(a, b, result) : kernels.to_weight(a, b, result);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
