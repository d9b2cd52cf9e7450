// Runs a kernel whose operands are not all stored. It cuts the tile into boxes, in each of which a join is one of its
// parts and is read in place. Takes and maps are fetched into scratch memory.
#pragma once

#include <memory>

#include "../machine/scratch_memory.hpp"
#include "loop_nest.hpp"
#include "source.hpp"

namespace etl_like::detail::cpu {

// Some indices of a stage.
struct box {
  axis_array first, count;
};

// Copies the elements that a take picks in a box. `order` has the axes, innermost first.
void gather_box(const source& take, const access& to, const box& part, std::span<const int> order);

class piecewise_loop {
 public:
  struct job {
    const stage_type* type;
    const void* payload;
    inline_vector<const source*, 8> operands;
    access result;  // or a reduction's states
    axis_set reduced;
    bool streams;
  };

  explicit piecewise_loop(const tuning& sizes) : sizes_(sizes) {}

  // Every access is at the stage's index 0, wherever the box starts.
  void run(const job& work, const box& tile, std::span<const int> order);

 private:
  struct cut {
    int axis;
    index_t at;  // from the box's first index
  };

  index_t size_of(const box& part) const;
  std::pair<index_t, index_t> range_of(const access& counter, const box& part) const;
  cut cut_before(index_t boundary, const access& counter, const box& part) const;
  cut middle_of(const box& part) const;
  void run_both(const job& work, box part, cut where);
  void run_box(const job& work, const box& part);
  void fetch(const source& from, const access& to, const box& part, bool past_cache);
  bool weaves(const job& work, const box& part) const;
  void run_in_planes(const job& work, const box& part);
  access new_scratch(int element_bytes, const box& part, std::span<const int> layout);
  access fetch_to_scratch(const source& from, box part);
  void run_kernel(const job& work, std::span<const access> operands, const box& part);

  const tuning& sizes_;
  std::span<const int> order_;
  loop_nest nest_;
  scratch_memory gathered_;
  std::vector<std::unique_ptr<scratch_memory>> fetched_;  // a stack
  std::size_t in_use_ = 0;
};

}  // namespace etl_like::detail::cpu
