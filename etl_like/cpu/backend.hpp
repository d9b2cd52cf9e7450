// The CPU's lowering: SIMD kernels for each stage, run tile by tile on TBB's threads. See plan/backend.hpp.
#pragma once

#include "etl_like/cpu/compiled.hpp"
#include "etl_like/cpu/pixels.hpp"
#include "etl_like/cpu/product_tile.hpp"
#include "etl_like/cpu/scan.hpp"
#include "etl_like/op/products.hpp"

namespace etl_like::detail {
namespace cpu {
extern const tiler the_tiler;
}

template <>
struct backend<host> {
  static constexpr bool shares_subtrees = true;
  static constexpr bool computes_unstored = true;

  template <class T>
  static constexpr bool contracts = floating<real_t<T>>;
  static const stage_type& contraction_type(dtype sums) { return cpu::contraction_type(sums); }

  template <class T, class A, class B>
  static constexpr bool multiplies = one_of<real_t<T>, float, double> && std::same_as<A, T> && std::same_as<B, T>;
  template <class T, class A, class B>
  static void multiply(const erased_array& a, const erased_array& b, const erased_array& result) {
    cpu::multiply(a, b, result);
  }

  static const tiler& get_tiler() { return cpu::the_tiler; }

  template <class Stage>
  static constexpr const void* kernels() {
    return kernels_of_stage<Stage>();
  }

  // Each stage's kernels stand alone.
  template <class Stage>
  using listed = stage_list<>;
  static void compile(program&, int, stage_list<>) {}

  template <class Reducer, class T>
  static void scan(const Reducer&, T* to, index_t outer, index_t length, index_t inner, const T* from = nullptr) {
    cpu::scan(
        {std::same_as<Reducer, prod_reducer<T>>, dtype_of<T>, to, from == nullptr ? to : from, outer, length, inner});
  }

  template <class Body>
  static void each_pixel(const shape_t<3>& grid, index_t cost, const Body& body) {
    each_pixel_on_host(grid, cost, body);
  }
};

}  // namespace etl_like::detail
