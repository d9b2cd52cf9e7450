// Runs a body on every pixel of a stack of planes. Windows are too short to fill a vector, so the planes do.
#pragma once

#include <algorithm>

#include "etl_like/cpu/kernel_table.hpp"
#include "etl_like/cpu/parallel_for.hpp"
#include "etl_like/cpu/tuning.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// The body is a copy, so that the compiler knows that stores leave it alone.
template <int Planes, class Body>
void each_in_planes(index_t plane, index_t rows, index_t columns, const Body body) {
  for (index_t row = 0; row < rows; ++row) {
    for (index_t column = 0; column < columns; ++column) body.template at<Planes>(plane, row, column);
  }
}

template <class Body>
void each_pixel_on_host(const shape_t<3>& grid, index_t cost, const Body& body) {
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

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
