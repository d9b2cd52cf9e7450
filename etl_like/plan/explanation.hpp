// What `explain` returns.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "etl_like/core/element.hpp"

namespace etl_like {

/// The plan that an assignment runs. Print it with `<<`.
struct explanation {
  /// One stage's turn on each tile.
  struct step {
    std::string operation;         ///< "map", "output", "copy", or the name of a reduction or other operation.
    std::string shape;             ///< "element-wise", "row", "column", "narrow", "region", "product" or "external".
    bool split = false;            ///< Whether partial results from several tiles are merged.
    std::vector<index_t> extents;  ///< What it loops over, across all tiles; for a product, its result.
  };

  /// Stages that run one after another on a tile, while it is in cache.
  struct pass {
    std::vector<step> steps;    ///< In order.
    index_t tiles = 1;          ///< How many tiles there are.
    index_t tile_elements = 0;  ///< The size of the largest loop in one tile.
    index_t tasks = 1;          ///< How many threads, or GPU blocks, can work at once.
    bool minor = false;         ///< It only prepares or finishes small results, and `passes` leaves it out.
  };

  int passes = 0;                 ///< Passes over memory: those in `schedule` that are not minor.
  std::size_t scratch_bytes = 0;  ///< The most at once, of stored results and one thread's tile buffers.
  int vector_width = 1;           ///< Lanes in a register of the largest loop.
  std::vector<pass> schedule;     ///< All the passes, in order.

  /// The text that `<<` prints.
  std::string str() const;
};

/// Prints a summary line, then each pass and its stages.
std::ostream& operator<<(std::ostream& out, const explanation& plan);

}  // namespace etl_like
