// The layers' compiled kernels on the host. on_gpu.hpp has the GPU's.
#pragma once

#include "etl_like/etl_like.hpp"
#include "etl_like/nn/window.hpp"

namespace etl_like::detail {
namespace cpu {

// Tiles of the forward pass, from x and the filters, and of the input's gradient, from dy and the filters. The first
// operand has the type of the sums. All but x are dense.
product_form form_of(const convolution& c, conv_pass pass);
void convolve(const convolution& c, const factor_types& types, const product_tile& tile, multiplier& engine);
void convolve(const convolution& c, const narrow_matrix& filters, const product_tile& tile, multiplier& engine);
void convolve_to_input(const convolution& c, const factor_types& types, const product_tile& tile, multiplier& engine);

// Either pass as one tile, with all three dense and in the type of the sums.
void convolve_whole(const tiled_operation& operation, const convolution& c, const void* payload,
                    const shape_t<4>& shape, void* result, const void* a, const void* b);

// For float and double.
template <class T>
void convolve_to_weight(const convolution& c, const T* dy, const T* x, T* dw);

// Max pooling and its gradient, for float and double, where the windows are pairs that fill a vector.
inline constexpr index_t paired_bytes = 16;
inline bool pools_pairs(const pooling& p, index_t element_bytes) {
  return p.across.kernel == 2 && p.across.stride == 2 && p.down.kernel <= p.down.stride &&
         p.across.padding + p.down.padding == 0 && p.across.output * element_bytes >= paired_bytes;
}
template <class T>
void max_pool_pairs(const pooling& p, const T* x, T* y);
template <class T>
void max_unpool_pairs(const pooling& p, const T* x, const T* dy, T* dx);

// Max pooling of other windows that lie close, likewise.
inline bool pools_lines(const pooling& p, index_t element_bytes) {
  return p.across.stride <= 2 && p.across.output * element_bytes >= paired_bytes && p.pixels() > 0;
}
template <class T>
void max_pool_lines(const pooling& p, const T* x, T* y);

}  // namespace cpu

inline namespace ETL_LIKE_ISA {

// What is left for the GPU, in a file whose compiler cannot build kernels.
template <class Space, class T>
void convolve_in(Space, const convolution&, conv_pass, const T*, const T*, T*) {
  static_assert(never<Space>, "etl_like: a layer on GPU tensors is a kernel; compile this file with nvcc or hipcc");
}

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like::detail
