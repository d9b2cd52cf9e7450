// Plans a segment, and runs its plan pass by pass.
#include <algorithm>

#include "../machine/copy.hpp"
#include "../machine/threads.hpp"
#include "explain.hpp"
#include "worker.hpp"

namespace etl_like::detail::cpu {
namespace {

// Merges the tasks' states in order, so the bits do not depend on which thread ran which.
void finish_split(const split_reduction& split, const void* payload, const tuning& sizes, std::byte* storage) {
  const index_t bytes = split.kernels->state_bytes;
  const index_t piece = std::max<index_t>(1, sizes.task_elements / 2 / split.partials);
  const auto finish = [&](index_t first_piece, index_t last_piece) {
    const index_t begin = first_piece * piece, count = std::min(split.results, last_piece * piece) - begin;
    const index_t states = as_address(storage) + split.states + begin * bytes;
    const block_operand others{states + split.results * bytes, split.results * bytes, bytes};
    split.kernels->merge({payload, &others, {states, 0, bytes}, split.partials - 1, count, false, 0});
    split.kernels->finish(payload, to_pointer(states), count, split.terms,
                          storage + split.finished + begin * split.result_bytes);
  };
  parallel_for(ceil_divide(split.results, piece), finish);
}

void prefetch(std::span<const std::byte> bytes) {
  for (std::size_t i = 0; i < bytes.size(); i += cache_line) __builtin_prefetch(&bytes[i]);
}

void run_pass(const pass_plan& work, const bindings& bound, std::byte* storage) {
  const tuning& sizes = current_tuning();
  for (const split_reduction& split : work.splits) {
    if (split.partials != work.tasks)
      split.kernels->start(bound.payload(split.payload), storage + split.states, split.partials * split.results);
  }
  if (work.tasks == 1) {
    worker(work, bound, storage, sizes).run_task(0);
  } else {
    // The caller has just written these, and each line may take as long to come as a small task takes to run.
    const std::span bases(bound.bases.begin(), bound.bases.end());
    share_tasks(work.tasks, [&work, &bound, &sizes, storage, bases, payloads = bound.payloads](task_queue& tasks) {
      prefetch(std::as_bytes(std::span(&bound, 1)).first(cache_line));
      prefetch(std::as_bytes(bases));
      prefetch(std::as_bytes(payloads));
      worker own(work, bound, storage, sizes);
      for (index_t task = 0; tasks.take(task);) own.run_task(task);
    });
  }
  for (const split_reduction& split : work.splits) finish_split(split, bound.payload(split.payload), sizes, storage);
}

struct segment_plan {
  struct first_copy {
    location from;
    rescue block;
    int bytes;
  };

  std::vector<first_copy> rescues;
  std::vector<pass_plan> passes;
  index_t storage_bytes;

  void operator()(const bindings& bound) const {
    scratch_memory memory;
    std::byte* storage = memory.at_least(storage_bytes);
    for (const auto& [from, own, bytes] : rescues) {
      copy_block({as_address(storage) + own.to.at, own.to.row_step, own.to.column_step},
                 {bound.address_of(from), own.from.row_step, own.from.column_step}, own.rows, own.columns, bytes);
    }
    for (const pass_plan& work : passes) run_pass(work, bound, storage);
  }
};

void run_segment(const program& p, first_run& run) {
  const tuning& sizes = current_tuning();
  const schedule placed(p, run.locations(), sizes);
  segment_plan planned{{}, {}, placed.storage_bytes};
  for (const rescue& own : placed.rescues)
    planned.rescues.push_back({run.locations()(own.from.at), own, own.operand->bytes});
  index_t bytes = 0;
  planned.passes.reserve(placed.passes.size());
  for (const pass& work : placed.passes) bytes += planned.passes.emplace_back(placed.stages, work, sizes).bytes();
  if (!std::ranges::all_of(planned.passes, &pass_plan::has_scripts)) run.keep_nothing();
  run.perform(std::move(planned), bytes);
}

// 0 for the defaults. No other number is given twice.
index_t number_of_tuning() {
  static constinit std::atomic<index_t> changes{0};
  thread_local constinit tuning last;
  thread_local constinit index_t number = 0;
  if (last != current_tuning()) last = current_tuning(), number = last == tuning{} ? 0 : ++changes;
  return number;
}

void extend_key(const program& p, plan_key& key) {
  for (int s = 0; s < p.size(); ++s) {
    if (p[s].contracts()) {
      const auto& types = *static_cast<const factor_types*>(p.payload(p[s]));
      for (const dtype type : {types.a, types.b}) key.push_back(static_cast<index_t>(type));
    } else if (p[s].is_product()) {
      const product_form form = form_of(p, p[s]);
      for (const index_t word :
           shape_t<7>{form.rows, form.lanes, form.uncut, form.depth, form.group, form.row_multiple, form.line_axis})
        key.push_back(word);
    }
  }
}

}  // namespace

extern constinit const tiler the_tiler{run_segment,    extend_key, number_of_tuning, explain_segment, copy_type,
                                       host::allocate, true};

}  // namespace etl_like::detail::cpu
