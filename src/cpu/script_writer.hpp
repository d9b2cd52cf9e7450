// Writes the script of one tile of a pass.
#pragma once

#include "pieces.hpp"
#include "schedule.hpp"

namespace etl_like::detail::cpu {

class script_writer {
 public:
  script_writer(const graph& g, const pass& work, const tuning& sizes);

  // With no region, and no seam that crosses a tiled axis, tiles of equal extents differ only in where they lie.
  bool serves_many_tiles() const { return serves_many_tiles_; }

  // `start` and `lengths` are along each tiled axis. If it serves many tiles, the script is for the one at 0.
  void write(script& to, const axis_array& start, const axis_array& lengths);

  // The calls of the last script that are this step's begin here. Those before the first step's are the regions'.
  int first_call(int step) const { return first_calls_[step]; }

 private:
  box tile_of(int s) const;
  axis_order tiled_axes_of(int s) const;
  bool is_read_across_rows(int owner) const;
  laid_box laid(const step& s, const place& where) const;
  template <class Use>
  void with_job(const step& s, Use use);
  index_t tiles_sharing(const step& s, axis_set still) const;
  void add_product(script& to, const step& s, int engine) const;
  void add_prefetch(script& to) const;

  const graph& g_;
  const pass& pass_;
  piece_writer pieces_;
  bool serves_many_tiles_;
  axis_array start_{}, lengths_{};
  inline_vector<int, 16> first_calls_;
  std::vector<source> stored_;
};

// Which of a pass's split steps this is.
int split_number(const pass& work, const step& s);

}  // namespace etl_like::detail::cpu
