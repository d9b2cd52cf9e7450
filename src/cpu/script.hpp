// What a thread does on one tile: calls whose loops are arranged, on places that hold no address.
#pragma once

#include <variant>

#include "../plan/plan.hpp"
#include "contraction.hpp"
#include "gathered_sum.hpp"
#include "loop_nest.hpp"
#include "take.hpp"

namespace etl_like::detail::cpu {

// The bases that the CPU adds to a plan's.
inline constexpr int tile_buffers = -1, segment_storage = -2;

// Each kind of call says what its places are.

// The operands and the result.
struct run_kernel {
  loop_nest nest;
  bool streams = false;
  int prefetched = -1;  // the script's place that has the next tile's data, if this call is to fetch it
};

// The states.
struct start_states {
  const kernel_table* kernels;
  index_t count;
};

// The states and the results.
struct finish_states {
  const kernel_table* kernels;
  index_t count, terms;
};

// The factors, unless there are no terms, and the result.
struct run_contraction {
  contraction_loop loop;
  reuse times;
  bool adds, streams;
  int engine;
};

// The whole operands, and the result.
struct run_tiled_operation {
  const tiled_operation* operation;
  product_tile tile;
  std::array<int, max_rank> axis_of;  // its own, for each of the pass's
  int engine;
};

struct call {
  static constexpr int no_split = -1;

  std::variant<run_kernel, start_states, finish_states, gather_loop, gathered_sum, run_contraction, run_tiled_operation>
      work;
  int payload;
  int first_place, places;
  int split;  // the pass's split reduction whose partial states are the result

  template <class Work>
  call(const Work& does, int payload_at, int first, int count, int split_of)
      : work(does), payload(payload_at), first_place(first), places(count), split(split_of) {}
};

struct script {
  std::vector<call> calls;
  std::vector<location> places;
  // If it serves many tiles: each place's stride along each tiled axis.
  std::vector<index_t> moves;
  index_t tile_bytes = 0, gather_bytes = 0;

  // `tiled` has the place's axis for each tiled one, or -1. Every tile has the same buffers.
  void add_place(location at, const axis_array& strides, std::span<const int> tiled) {
    places.push_back(at);
    for (const int axis : tiled) moves.push_back(axis < 0 || at.base == tile_buffers ? 0 : strides[axis]);
  }

  index_t bytes() const {
    std::size_t total =
        calls.capacity() * sizeof(call) + places.capacity() * sizeof(location) + moves.capacity() * sizeof(index_t);
    for (const call& own : calls) {
      if (const auto* kernel = std::get_if<run_kernel>(&own.work)) total += kernel->nest.heap_bytes();
    }
    return static_cast<index_t>(total);
  }
};

}  // namespace etl_like::detail::cpu
