// A contraction's loop, seen as matrix products.
#pragma once

#include "../product/multiplier.hpp"
#include "etl_like/cpu/product_tile.hpp"

namespace etl_like::detail::cpu {

// Sorts the axes by which operands move along them, and merges those that strides allow.
class contraction_loop {
 public:
  // Over these extents of the stage's axes.
  contraction_loop(const program& p, const stage& s, const axis_array& extents, const access& a, const access& b,
                   const access& c);

  const matrices& first() const { return series_.first; }
  // `at` is added to the origins of a, b and c.
  void run(multiplier& engine, const std::array<index_t, 3>& at, reuse times, bool add, bool stream) const;

 private:
  struct loop_axis {
    index_t extent, a, b, c;
  };

  matrix_series series_;
  inline_vector<loop_axis, max_rank> others_;
};

// Of a contraction or a tiled external stage.
product_form form_of(const program& p, const stage& s);
dtype sums_of(const program& p, const stage& s);

inline const tiled_operation& tiles_of(const stage& s) {
  return *static_cast<const tiled_operation*>(s.external().tiles);
}

}  // namespace etl_like::detail::cpu
