// Threads for an operation that runs whole and is made of products.
#pragma once

#include <algorithm>
#include <functional>

#include "../machine/threads.hpp"
#include "multiplier.hpp"

namespace etl_like::detail::cpu {

// Calls run(job, multiplier) for each job, with a multiplier for each thread.
template <class Run>
void share_products(index_t jobs, double multiplies, const Run& run) {
  const tuning& sizes = current_tuning();
  const index_t tasks = multiplies < 2 * static_cast<double>(sizes.task_multiplies) ? 1 : jobs;
  share_tasks(tasks, [&](task_queue& queue) {
    multiplier engine(sizes);
    for (index_t task = 0; queue.take(task);) {
      for (index_t job = task; job < jobs; job += tasks) run(job, engine);
    }
  });
}

// Adds `count` arrays of `size` elements to `total`, in order.
template <class T>
void add_partial_sums(T* total, const T* partials, index_t count, index_t size) {
  const index_t piece = current_tuning().task_elements;
  parallel_for(count == 0 ? 0 : ceil_divide(size, piece), [&](index_t begin, index_t end) {
    T *const first = total + begin * piece, *const last = total + std::min(end * piece, size);
    for (index_t part = 0; part < count; ++part)
      std::transform(first, last, partials + part * size + begin * piece, first, std::plus<>());
  });
}

}  // namespace etl_like::detail::cpu
