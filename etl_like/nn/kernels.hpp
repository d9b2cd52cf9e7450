// The few things that layers need besides formulas, and the CPU's form of them. gpu/layers.hpp has the GPU's.
#pragma once

#include "etl_like/etl_like.hpp"
#include "etl_like/nn/window.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class Space>
struct layer_kernels {
  static_assert(never<Space>, "etl_like: a layer on GPU tensors is a kernel; compile this file with nvcc or hipcc");
};

template <>
struct layer_kernels<host> {
  // The types that `multiply` takes.
  template <class T>
  static constexpr bool multiplies = one_of<real_t<T>, float, double>;

  template <class T>
  static void multiply(const product& p) {
    cpu::multiply(p);
  }

  template <class T>
  static void convolve(const convolution& c, const T* x, const T* w, const T* bias, T* y) {
    cpu::convolve(c, x, w, bias, y);
  }
  template <class T>
  static void convolve_to_input(const convolution& c, const T* dy, const T* w, T* dx) {
    cpu::convolve_to_input(c, dy, w, dx);
  }
  template <class T>
  static void convolve_to_weight(const convolution& c, const T* dy, const T* x, T* dw) {
    cpu::convolve_to_weight(c, dy, x, dw);
  }

  // Calls body.at<Planes>(plane, row, column), which serves that many planes from `plane` on, for all of a grid and in
  // any order. Windows are too short to fill a vector, so the planes do. `cost` is the elements that a pixel reads.
  template <class Body>
  static void each_pixel(const shape_t<3>& grid, index_t cost, const Body& body) {
    constexpr int together = 8;
    const auto run = [&](index_t begin, index_t end) {
      const index_t last = std::min(end * together, grid[0]);
      index_t plane = begin * together;
      for (; plane + together <= last; plane += together) each_in_planes<together>(plane, grid[1], grid[2], body);
      for (; plane < last; ++plane) each_in_planes<1>(plane, grid[1], grid[2], body);
    };
    const index_t bundles = (grid[0] + together - 1) / together;
    if (element_count(grid) < cpu::current_tuning().task_elements / std::max<index_t>(cost, 1)) return run(0, bundles);
    cpu::parallel_for(bundles, run);
  }

 private:
  // The body is a copy, so that the compiler knows that stores leave it alone.
  template <int Planes, class Body>
  static void each_in_planes(index_t plane, index_t rows, index_t columns, const Body body) {
    for (index_t row = 0; row < rows; ++row) {
      for (index_t column = 0; column < columns; ++column) body.template at<Planes>(plane, row, column);
    }
  }
};

// `e` with no gaps, in row-major order: its own elements if they lie so.
template <class Space, class E>
view<const value_t<E>, E::rank, Space> packed(const E& e) {
  auto elements = stored_form<Space>(e);
  if (elements.is_contiguous()) return elements;
  return allocate_view<value_t<E>, Space>("evaluate", e.shape()).assign(elements);
}

template <class T, int Rank, class Space>
void clear(const view<T, Rank, Space>& dense) {
  Space::clear(dense.data(), static_cast<std::size_t>(dense.size()) * sizeof(T));
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
