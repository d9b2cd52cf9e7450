// The GPU's form of the kernels in nn/kernels.hpp. nn.hpp includes it when the compiler can build kernels.
#pragma once

#include "etl_like/gpu/convolution.hpp"
#include "etl_like/nn/kernels.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <>
struct layer_kernels<gpu::device> {
  template <class T>
  static constexpr bool multiplies = floating<real_t<T>>;

  template <class T>
  static void multiply(const product& p) {
    device::multiply<T>(p);
  }

  template <class T>
  static void convolve(const convolution& c, const T* x, const T* w, const T* bias, T* y) {
    device::convolver<T>(c).forward(x, w, bias, y);
  }
  template <class T>
  static void convolve_to_input(const convolution& c, const T* dy, const T* w, T* dx) {
    device::convolver<T>(c).to_input(dy, w, dx);
  }
  template <class T>
  static void convolve_to_weight(const convolution& c, const T* dy, const T* x, T* dw) {
    device::convolver<T>(c, c.groups * c.outputs * c.depth()).to_weight(dy, x, dw);
  }

  template <class Body>
  static void each_pixel(const shape_t<3>& grid, index_t, const Body& body) {
    device::each_pixel(grid, body);
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
