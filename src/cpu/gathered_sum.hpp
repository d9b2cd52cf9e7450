// Short sums of elements that indices pick, each times a factor, as in the rows of a sparse matrix.
#pragma once

#include "etl_like/plan/stage.hpp"

namespace etl_like::detail::cpu {

// Its places are the table, the indices, the factors and the results.
class gathered_sum {
 public:
  // Addresses, or their steps along an axis.
  using places = std::array<index_t, 4>;
  struct axis {
    index_t count;
    places step;
  };

  // `kept` is innermost first. `step` and `extent` are those of the table's axis that is indexed.
  gathered_sum(const stage& take, axis summed, std::span<const axis> kept, index_t step, index_t extent);

  void run(places at) const { run(at, kept_.size() - 1); }

 private:
  template <class T, class Index, int Terms>
  void sum_line(places at) const;
  void run(places at, int loop) const;

  axis summed_;
  inline_vector<axis, max_rank> kept_;
  index_t step_, extent_;
  void (gathered_sum::*sum_line_)(places) const = nullptr;
};

// Whether there is a gathered_sum for this sum of products, one of whose factors is this take.
bool can_sum_as_gathered(const stage& sum, const stage& take);

}  // namespace etl_like::detail::cpu
