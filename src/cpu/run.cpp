// Runs a segment, pass by pass.
#include <algorithm>

#include "../machine/copy.hpp"
#include "../machine/threads.hpp"
#include "explain.hpp"
#include "worker.hpp"

namespace etl_like::detail::cpu {
namespace {

// Merges the tasks' states in order, so the bits do not depend on which thread ran which.
void finish_split(const graph& g, const pass& work, const step& s, const tuning& sizes, std::byte* storage) {
  const stage& own = g.stages[s.stage];
  const index_t bytes = s.kernels->state_bytes;
  const index_t partials = work.shape.partials(g, s.stage);
  const index_t piece = std::max<index_t>(1, sizes.task_elements / 2 / partials);
  const auto finish = [&](index_t first_piece, index_t last_piece) {
    const index_t begin = first_piece * piece, count = std::min(own.results, last_piece * piece) - begin;
    const index_t states = as_address(storage) + work.result_of(s).origin + begin * bytes;
    const block_operand others{states + own.results * bytes, own.results * bytes, bytes};
    s.kernels->merge({s.payload, &others, {states, 0, bytes}, partials - 1, count, false, 0});
    s.kernels->finish(s.payload, to_pointer(states), count, own.elements / own.results,
                      storage + s.finished + begin * own.type->result_bytes);
  };
  parallel_for(ceil_divide(own.results, piece), finish);
}

template <class T>
void prefetch(const T& object) {
  for (std::size_t at = 0; at < sizeof(T); at += 64)
    __builtin_prefetch(reinterpret_cast<const std::byte*>(&object) + at);
}

// The plan is in the planning core's cache. Met one by one, its few dozen lines cost another core microseconds.
void prefetch_plan(const graph& g, const pass& work, const tuning& sizes) {
  prefetch(g);
  prefetch(work);
  prefetch(sizes);
  for (int s = 0; s < g.stages.size(); ++s) prefetch(g.stages[s]);
  for (const step& s : work.steps) __builtin_prefetch(s.payload);
}

void run_pass(const graph& g, const pass& work, const tuning& sizes, std::byte* storage) {
  for (const step& s : work.steps) {
    if (s.splits && !work.shape.has_own_partials(g, s.stage))
      s.kernels->start(s.payload, storage + work.result_of(s).origin,
                       work.shape.partials(g, s.stage) * g.stages[s.stage].results);
  }
  share_tasks(work.shape.tasks(), [&](task_queue& tasks) {
    if (tasks.is_helper()) prefetch_plan(g, work, sizes);
    worker own(g, work, sizes, storage);
    for (index_t task = 0; tasks.take(task);) own.run_task(task);
  });
  for (const step& s : work.steps) {
    if (s.splits) finish_split(g, work, s, sizes, storage);
  }
}

void run_segment(const program& p) {
  const tuning& sizes = current_tuning();
  const schedule plan(p, sizes);
  scratch_memory memory;
  std::byte* storage = memory.at_least(plan.storage_bytes);
  for (const rescue& own : plan.rescues) {
    copy_block({as_address(storage) + own.to.at, own.to.row_step, own.to.column_step}, own.from, own.rows, own.columns,
               own.operand->bytes);
  }
  for (const pass& work : plan.passes) run_pass(plan.stages, work, sizes, storage);
}

}  // namespace

extern constinit const tiler the_tiler{run_segment, explain_segment, copy_type, host::allocate, true};

}  // namespace etl_like::detail::cpu
