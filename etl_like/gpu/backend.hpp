// The GPU's lowering: two kernels for each statement or `formula`, which the compiled scheduler launches as the
// shapes need. See plan/backend.hpp.
#pragma once

#include "etl_like/gpu/space.hpp"
#include "etl_like/gpu/stage_facts.hpp"
#include "etl_like/plan/product.hpp"
#include "etl_like/plan/program.hpp"
#include "etl_like/plan/stage_types.hpp"

#if defined(__CUDACC__) || defined(__HIPCC__) || defined(ETL_LIKE_GPU_VENDOR_HEADER)
/// Whether this file's compiler can build kernels.
#define ETL_LIKE_GPU_KERNELS 1
#include "etl_like/gpu/formula_kernels.hpp"
#include "etl_like/gpu/gemm.hpp"
#include "etl_like/gpu/lists.hpp"
#include "etl_like/gpu/pixels.hpp"
#include "etl_like/gpu/scan.hpp"
#else
#define ETL_LIKE_GPU_KERNELS 0
#endif

namespace etl_like::detail::device {

extern const tiler the_tiler;

#if !ETL_LIKE_GPU_KERNELS
template <class... Ts>
const void* kernels_for(Ts...) {
  static_assert(never<Ts...>, "etl_like: a formula on GPU tensors is a kernel; compile this file with nvcc or hipcc");
  return nullptr;
}

template <class... Ts>
void scan_lines(Ts... arguments) {
  kernels_for(arguments...);
}

template <class... Ts>
void multiply(const product&) {
  kernels_for(Ts{}...);
}

template <class... Ts>
void each_pixel(Ts... arguments) {
  kernels_for(arguments...);
}

template <class... Ts>
void each_array(Ts... arguments) {
  kernels_for(arguments...);
}
#endif

}  // namespace etl_like::detail::device

namespace etl_like::detail {

template <>
struct backend<gpu::device> {
  // Computing a subtree again costs a GPU less than passing it through memory.
  static constexpr bool shares_subtrees = false;
  static constexpr bool computes_unstored = false;

  template <class T>
  static constexpr bool contracts = false;

  template <class T, class A, class B>
  static constexpr bool multiplies = floating<real_t<T>>;
  template <class T, class A, class B>
  static void multiply(const erased_array& a, const erased_array& b, const erased_array& result) {
    device::multiply<T, A, B>(describe_product(a, b, result));
  }

  static const tiler& get_tiler() { return device::the_tiler; }

  template <class Stage>
  static constexpr const void* kernels() {
    return &device::facts_of<Stage>;
  }

  // The library has a kernel for the stages that only copy.
  template <class Stage>
  using listed =
      std::conditional_t<std::same_as<Stage, map_stage<read<typename Stage::result>>>, stage_list<>, stage_list<Stage>>;

  template <class... Stages>
  static void compile([[maybe_unused]] program& p, [[maybe_unused]] int first,
                      [[maybe_unused]] stage_list<Stages...> stages) {
    if constexpr (sizeof...(Stages) > 0) {
      const stage_type* const types[] = {&type_of_stage<gpu::device, Stages>...};
      p.assign_kernel(first, device::kernels_for(stages), types);
    }
  }

  template <class Reducer, class T>
  static void scan(const Reducer& reducer, T* data, index_t outer, index_t length, index_t inner) {
    using stored = std::conditional_t<complex_number<T>, compute_t<T>, T>;
    device::scan_lines(reducer, reinterpret_cast<stored*>(data), outer, length, inner);
  }

  template <class Body>
  static void each_pixel(const shape_t<3>& grid, index_t, const Body& body) {
    device::each_pixel(grid, body);
  }

  template <class Body>
  static void each_array(const std::vector<Body>& bodies) {
    device::each_array(bodies);
  }
};

}  // namespace etl_like::detail
