// One thread's share of a pass.
#pragma once

#include "../product/multiplier.hpp"
#include "pieces.hpp"
#include "schedule.hpp"

namespace etl_like::detail::cpu {

class worker {
 public:
  // Its loops start out arranged for a whole tile.
  worker(const graph& g, const pass& work, const tuning& sizes, std::byte* storage);

  void run_task(index_t task);

  const loop_nest& loop(int step) const { return loops_[static_cast<std::size_t>(step)].nest; }
  index_t gather_bytes() const { return gather_bytes_; }

 private:
  struct arranged {
    loop_nest nest;
    index_t results;
    bool is_empty, finishes_itself;
  };

  void arrange();
  axis_array tile_extents(int s) const;
  bool is_read_across_rows(int owner) const;
  axis_array strides_of(const step& s, const place& where) const;
  index_t partial_offset(const step& s, const axis_array& part) const;
  void choose_prefetch();
  bool is_product(const step& s) const { return !s.copies && g_.stages[s.stage].is_product(); }
  index_t tiles_sharing(const step& s, axis_set still) const;
  void run_product(const step& s, const axis_array& start, const loop_nest& addresses, multiplier& engine) const;
  void run_pieces(const step& s, const axis_array& start, const loop_nest& addresses);
  void run_tile(const axis_array& start, const axis_array& part, std::byte* tile_buffers, bool has_next);

  const graph& g_;
  const pass& pass_;
  const tuning& sizes_;
  std::byte* storage_;
  axis_array lengths_{};  // of the current tile, on each tiled axis
  std::vector<arranged> loops_;
  inline_vector<index_t, 64> tile_strides_;  // for each place, its stride on each tiled axis
  index_t gather_bytes_ = 0;
  int prefetching_step_ = -1, prefetched_place_ = -1;
  std::vector<multiplier> multipliers_;  // one for each product, which keeps what it has packed
  std::unique_ptr<piecewise_loop> pieces_;
  scratch_memory tile_memory_, gather_memory_;
};

}  // namespace etl_like::detail::cpu
