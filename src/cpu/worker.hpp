// One thread's share of a pass.
#pragma once

#include "../machine/scratch_memory.hpp"
#include "pass_plan.hpp"

namespace etl_like::detail::cpu {

class worker {
 public:
  worker(const pass_plan& work, const bindings& bound, std::byte* storage, const tuning& sizes);

  void run_task(index_t task);

 private:
  // What a call is given.
  struct turn {
    const void* payload;
    index_t* at;  // the addresses of its places
  };

  const script& script_of_tile();
  index_t address_of(int place) const;
  index_t offset_of_states(const split_reduction& split) const;
  void run_tile();

  void perform(const run_kernel& does, const turn& given);
  static void perform(const start_states& does, const turn& given);
  static void perform(const finish_states& does, const turn& given);
  static void perform(const gather_loop& does, const turn& given);
  static void perform(const gathered_sum& does, const turn& given);
  void perform(const run_contraction& does, const turn& given);
  void perform(const run_tiled_operation& does, const turn& given);

  const pass_plan& pass_;
  const bindings& bound_;
  index_t storage_, buffers_ = 0;
  std::byte* gather_buffers_ = nullptr;
  axis_array part_{}, start_{};  // the task's number and the tile's first index, along each tiled axis
  const script* lines_ = nullptr;
  std::vector<multiplier> multipliers_;  // one for each product, which keeps what it has packed
  std::unique_ptr<script_writer> writer_;
  script written_;
  scratch_memory tile_memory_, gather_memory_;
};

}  // namespace etl_like::detail::cpu
