// Shares numbered tasks among the threads of the caller's arena.
#pragma once

#include "etl_like/cpu/kernel_table.hpp"
#include "etl_like/cpu/parallel_for.hpp"
#include "etl_like/cpu/tuning.hpp"

namespace etl_like::detail::cpu {

// How many may join in. What depends on it must not change a result.
int thread_count();

class task_pool;

// One thread's end of the pool.
class task_queue {
 public:
  task_queue(task_pool& pool, int home) : pool_(pool), home_(home) {}

  // False when no task is left, or when one has thrown.
  bool take(index_t& task);

 private:
  task_pool& pool_;
  int home_;
  int exhausted_ = 0;
};

// Calls body(context, queue) once on each thread that joins, so that a thread sets itself up once for all its tasks.
void share_tasks(index_t count, void (*body)(const void*, task_queue&), const void* context);

template <class Body>
void share_tasks(index_t count, const Body& body) {
  share_tasks(
      count, [](const void* context, task_queue& tasks) { (*static_cast<const Body*>(context))(tasks); }, &body);
}

// For light work of about a cycle an element.
inline bool is_worth_sharing(index_t elements) {
  constexpr index_t least_tasks = 4;
  return elements >= least_tasks * current_tuning().task_elements;
}

// Runs `body` on pieces of [0, count), with threads if there are enough elements in all.
template <class Body>
void share_if_large(index_t count, index_t elements, const Body& body) {
  is_worth_sharing(elements) ? parallel_for(count, body) : body(0, count);
}

}  // namespace etl_like::detail::cpu
