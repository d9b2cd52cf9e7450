// All that it takes to run a pass, without its program.
#pragma once

#include "script_writer.hpp"

namespace etl_like::detail::cpu {

// A reduction whose tasks leave partial states in storage.
struct split_reduction {
  const kernel_table* kernels;
  int payload, result_bytes;
  index_t states, finished;  // offsets into storage
  index_t results, terms, partials;
  axis_array part_strides;  // from one task's states to the next's, along each tiled axis
};

class pass_plan {
 public:
  pass_plan(const graph& g, const pass& work, const tuning& sizes);

  inline_vector<tiled_axis, max_rank> axes;
  index_t tasks;
  int products;
  std::vector<split_reduction> splits;

  // If there are too many tiles that differ, each thread writes their scripts as it comes to them. The plan then lasts
  // only as long as its schedule.
  bool has_scripts() const { return !scripts_.empty(); }
  script_writer writer() const { return *blank_writer_; }
  const script& script_at(const axis_array& start) const { return scripts_[number_of(start)]; }
  axis_array lengths_at(const axis_array& start) const;

  index_t bytes() const;

 private:
  std::size_t number_of(const axis_array& start) const;

  std::shared_ptr<const script_writer> blank_writer_;  // unless it has scripts
  bool scripts_move_ = true;  // then there is one for each set of axes on which a tile is cut short; else one a tile
  std::vector<script> scripts_;
};

}  // namespace etl_like::detail::cpu
