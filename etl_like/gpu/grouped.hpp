// Many reductions in one launch, for data that strides cannot describe: a region for each image, a pointer for each
// vector. A group of threads takes each of them; a long one is split, and a second launch merges its parts in order.
#pragma once

#include <algorithm>
#include <bit>

#include "etl_like/gpu/block.hpp"
#include "etl_like/gpu/launch.hpp"
#include "etl_like/gpu/register_run.hpp"
#include "etl_like/gpu/table.hpp"

namespace etl_like::detail::device {

// The elements that a thread loads at once, and folds in their own precision before it merges.
inline constexpr int run_length = 16;

// The state of `count` <= run_length elements, `step` apart. op/fold.hpp describes what reducers ask for.
template <class Reducer, class T>
ETL_LIKE_DEVICE typename Reducer::state state_of_run(const Reducer& reducer, const T* first, index_t step, int count) {
  using lane = typename Reducer::fold::lane;
  lane values[run_length];
  ETL_LIKE_UNROLL
  for (int i = 0; i < run_length; ++i) values[i] = i < count ? static_cast<lane>(first[i * step]) : lane{};
  return state_of_registers<run_length>(reducer, [&](int i) { return values[i]; }, [&](int i) { return i < count; });
}

// A Job has a `reducer`; gather(slot, member, group), the state of one thread's share; and put(slot, state).
template <class Job>
struct grouped_body {
  static constexpr int max_threads = tuning::threads;

  Job job;
  index_t slots;
  int group;

  ETL_LIKE_DEVICE void operator()() const {
    const int member = thread_index() % group;
    const index_t in_block = max_threads / group;
    // Threads past the end still take part in the merge.
    for (index_t first = block_index() * in_block; first < slots; first += grid_blocks() * in_block) {
      const index_t slot = first + thread_index() / group;
      const auto total = block_merge(slot < slots ? job.gather(slot, member, group) : job.reducer.identity(), group, 1,
                                     [&](const auto& a, const auto& b) { return job.reducer.merge(a, b); });
      if (slot < slots && member == 0) job.put(slot, total);
    }
  }
};

// The threads that share `items` runs or states.
inline int group_for(index_t items) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::clamp<index_t>(items, 1, tuning::threads))));
}

// Into how many parts each of `slots` reductions of `runs` runs is split, to keep the chip busy.
inline index_t splits_for(index_t slots, index_t runs) {
  const index_t wanted = (tuning::split_blocks * current_properties().processors + slots - 1) / slots;
  return std::clamp<index_t>(runs / (tuning::split_tiles * tuning::threads), 1, std::min(wanted, tuning::max_splits));
}

template <class Job>
void launch_grouped(const Job& job, index_t slots, int group) {
  const index_t in_block = tuning::threads / group;
  const auto blocks = static_cast<unsigned>(std::min((slots + in_block - 1) / in_block, tuning::max_blocks));
  launch(grouped_body<Job>{job, slots, group}, blocks, tuning::threads,
         tuning::merge_bytes(sizeof(job.reducer.identity())));
}

// A thread's share of `count` states that lie `step` apart.
template <class Reducer, class State>
ETL_LIKE_DEVICE State merge_states(const Reducer& reducer, const State* states, index_t count, index_t step, int member,
                                   int group) {
  State total = reducer.identity();
  for (index_t i = member; i < count; i += group) total = reducer.merge(total, states[i * step]);
  return total;
}

}  // namespace etl_like::detail::device
