// Shares numbered tasks among the threads of the caller's arena.
#pragma once

#include "etl_like/cpu/kernel_table.hpp"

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

  bool is_helper() const { return home_ > 0; }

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

}  // namespace etl_like::detail::cpu
