// Shrinks the CPU scheduler's sizes, so that small tensors reach its tiling, gathering and splitting.
#pragma once

#include <cstdlib>

#include "support/layouts.hpp"

namespace suite {

// Sets the calling thread's sizes until the scope ends.
class tuning_scope {
 public:
  explicit tuning_scope(const el::detail::cpu::tuning& sizes)
      : before_(std::exchange(el::detail::cpu::current_tuning(), sizes)) {}
  tuning_scope(const tuning_scope&) = delete;
  ~tuning_scope() { el::detail::cpu::current_tuning() = before_; }

 private:
  el::detail::cpu::tuning before_;
};

inline el::detail::cpu::tuning random_tuning(dice& d) {
  el::detail::cpu::tuning sizes;
  if (d.one_in(8)) return sizes;
  sizes.flat_elements = d.pick({0, 0, 64, sizes.flat_elements});
  sizes.tile_elements = d.pick({1, 4, 16, 50, 128, 512, 2000});
  sizes.lone_tile_elements = sizes.tile_elements * d.pick({1, 2, 8});
  sizes.run_bytes = d.pick({8, 32, 128, 2048});
  sizes.least_run_bytes = std::min(sizes.run_bytes, d.pick({4, 16, 128}));
  sizes.column_depth = d.pick({1, 2, 8, 64});
  sizes.reread_bytes = d.pick({64, 1024, sizes.reread_bytes, sizes.reread_bytes});
  sizes.buffer_bytes = d.pick({64, 1024, sizes.buffer_bytes, sizes.buffer_bytes});
  sizes.small_bytes = d.pick({0, 512, sizes.small_bytes});
  sizes.least_tiles = d.pick({1, 2, 8});
  sizes.task_elements = d.pick({2, 16, 200, sizes.task_elements});
  sizes.most_tasks = d.pick({2, 7, 128});
  sizes.block_elements = d.pick({1, 40, 300, sizes.block_elements});
  sizes.stream_bytes = d.pick({0, sizes.stream_bytes});
  sizes.register_bytes = d.pick({16, 32, 64});
  sizes.product_vector_bytes = d.pick({4, 16, 64, 64});
  sizes.product_depth = d.pick({1, 6, 16, 48, sizes.product_depth});
  sizes.product_panel_bytes = d.pick({64, 8192, sizes.product_panel_bytes});
  sizes.product_kept_bytes = d.pick({0, sizes.product_kept_bytes, sizes.product_kept_bytes});
  sizes.product_tile_bytes = d.pick({16, 256, 4096, sizes.product_tile_bytes});
  sizes.task_multiplies = d.pick({1, 200, 5000, sizes.task_multiplies});
  sizes.uses_dot_instructions = !d.one_in(3);
  return sizes;
}

// How many seeds a property test tries. ETL_LIKE_TEST_EFFORT=100 in the environment tries a hundred times as many.
inline int seed_count(int usual) {
  const char* effort = std::getenv("ETL_LIKE_TEST_EFFORT");
  return usual * (effort == nullptr ? 1 : std::max(1, std::atoi(effort)));
}

}  // namespace suite
