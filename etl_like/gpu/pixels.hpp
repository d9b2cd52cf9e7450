// Runs a body on every pixel of a stack of planes, with a thread for each.
#pragma once

#include <algorithm>

#include "etl_like/core/shape.hpp"
#include "etl_like/gpu/launch.hpp"
#include "etl_like/gpu/table.hpp"
#include "etl_like/gpu/tuning.hpp"

namespace etl_like::detail::device {

template <class Body>
struct pixels_body {
  static constexpr int max_threads = tuning::threads;

  Body body;
  index_t count;
  divider rows, columns;

  ETL_LIKE_DEVICE void operator()() const {
    const index_t step = index_t{grid_blocks()} * max_threads;
    for (index_t i = index_t{block_index()} * max_threads + thread_index(); i < count; i += step) {
      const auto line = columns.quotient(i), plane = rows.quotient(line);
      body.template at<1>(static_cast<index_t>(plane), static_cast<index_t>(line - plane * rows.divisor),
                          i - static_cast<index_t>(line * columns.divisor));
    }
  }
};

// Calls body.at<1>(plane, row, column).
template <class Body>
void each_pixel(const shape_t<3>& grid, const Body& body) {
  const index_t count = element_count(grid);
  if (count == 0) return;
  const index_t blocks = std::min((count + tuning::threads - 1) / tuning::threads, tuning::max_blocks);
  launch(pixels_body<Body>{body, count, divider::by(grid[1]), divider::by(grid[2])}, static_cast<unsigned>(blocks),
         tuning::threads);
}

}  // namespace etl_like::detail::device
