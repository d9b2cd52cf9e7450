// The GPU's overloads of kernels.hpp. nn.hpp includes it when the compiler can build kernels.
#pragma once

#include "etl_like/nn/gpu_convolution.hpp"
#include "etl_like/nn/kernels.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class T>
void multiply(gpu::device, const product& p, std::type_identity<T>) {
  device::multiply<T>(p);
}

template <class T>
device::convolver<T> convolver_in(gpu::device, const convolution& c, conv_pass pass, std::type_identity<T>) {
  return device::convolver<T>(c, pass == conv_pass::to_weight ? c.groups * c.outputs * c.depth() : 0);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
