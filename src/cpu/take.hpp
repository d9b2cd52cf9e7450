// The loops of a take.
#pragma once

#include "etl_like/plan/stage.hpp"

namespace etl_like::detail::cpu {

// Copies the elements that indices pick. Its places are the table, the indices and the result.
class gather_loop {
 public:
  // Addresses, or their steps along an axis.
  struct places {
    index_t table, indices, to;

    places operator+(const places& step) const { return {table + step.table, indices + step.indices, to + step.to}; }
  };
  struct axis {
    index_t count;
    places step;
  };

  // `axes` are innermost first. `step` and `extent` are those of the table's axis that is indexed.
  gather_loop(const stage& take, std::span<const axis> axes, index_t step, index_t extent);

  void run(places at) const;

 private:
  template <class Index, index_t Known>
  void copy_line(places at) const;
  template <class Index>
  void copy(places at, int loop) const;

  inline_vector<axis, max_rank> loops_;
  dtype index_type_;
  index_t run_bytes_;  // that each index copies
  index_t step_, extent_;
};

}  // namespace etl_like::detail::cpu
