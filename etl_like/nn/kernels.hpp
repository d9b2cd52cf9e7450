// The products and convolutions of the layers, on the host. on_gpu.hpp overloads each for the GPU.
#pragma once

#include "etl_like/etl_like.hpp"
#include "etl_like/nn/window.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Whether `multiply` takes elements of type T.
template <class Space, class T>
inline constexpr bool multiplies = Space::is_host ? one_of<real_t<T>, float, double> : floating<real_t<T>>;

template <class T>
void multiply(host, const product& p, std::type_identity<T>) {
  cpu::multiply(p);
}

template <class T>
struct host_convolver {
  convolution c;

  void forward(const T* x, const T* w, const T* bias, T* y) const { cpu::convolve(c, x, w, bias, y); }
  void to_input(const T* dy, const T* w, T* dx) const { cpu::convolve_to_input(c, dy, w, dx); }
  void to_weight(const T* dy, const T* x, T* dw) const { cpu::convolve_to_weight(c, dy, x, dw); }
};

template <class T>
host_convolver<T> convolver_in(host, const convolution& c, conv_pass, std::type_identity<T>) {
  return {c};
}

// What is left for the GPU, in a file whose compiler cannot build kernels.
template <class Space, class T>
void multiply(Space, const product&, std::type_identity<T>) {
  static_assert(never<Space>, "etl_like: a layer on GPU tensors is a kernel; compile this file with nvcc or hipcc");
}
template <class Space, class T>
host_convolver<T> convolver_in(Space space, const convolution& c, conv_pass, std::type_identity<T> type) {
  multiply(space, product{}, type);
  return {c};
}

// For an external operation whose operands must have no gaps, and be in row-major order.
struct on_dense_operands {
  static bool accepts(extents_ref shape, extents_ref strides) { return is_dense(shape, strides); }
};

template <class T, int Rank, class Space>
void clear(const view<T, Rank, Space>& dense) {
  Space::clear(dense.data(), static_cast<std::size_t>(dense.size()) * sizeof(T));
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
