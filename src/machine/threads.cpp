// The only file that calls TBB, whose headers take seconds to parse.
#include "threads.hpp"

#include <pthread.h>
#include <tbb/parallel_for.h>
#include <tbb/partitioner.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <exception>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

namespace etl_like::detail::cpu {
namespace {

// A forked child has none of its parent's other threads. If one of them held a lock of TBB's, nothing will release it.
std::atomic<bool> had_threads_at_fork{false};
// TBB also waits for ever once it has run out of memory while it was starting.
std::atomic<bool> must_avoid_tbb{false};

void before_fork() {
#if __has_include(<sys/single_threaded.h>)
  if (__libc_single_threaded != 0) return;
#endif
  had_threads_at_fork = true;
}

[[maybe_unused]] const int forks_are_watched =
    pthread_atfork(before_fork, nullptr, [] { must_avoid_tbb = must_avoid_tbb || had_threads_at_fork; });

}  // namespace

// Each thread starts on a stretch of tasks of its own, the same from call to call, so it finds their data in its cache.
// When that runs out it helps with the next stretch, so a late or slow thread holds nobody up.
class task_pool {
 public:
  struct alignas(64) stretch {
    index_t next, end;
  };

  task_pool(index_t count, int threads) {
    stretches_.extend(threads);
    for (int i = 0; i < threads; ++i) stretches_[i] = {count * i / threads, count * (i + 1) / threads};
  }

  int size() const { return stretches_.size(); }
  const stretch* stretches() const { return stretches_.data(); }

  bool take(int from, index_t& task) {
    task = __atomic_fetch_add(&stretches_[from].next, 1, __ATOMIC_RELAXED);
    return task < stretches_[from].end && !abandoned.load(std::memory_order_relaxed);
  }

  std::atomic<bool> abandoned{false};

 private:
  inline_vector<stretch, 16> stretches_;
};

bool task_queue::take(index_t& task) {
  for (; exhausted_ < pool_.size(); ++exhausted_) {
    if (pool_.take((home_ + exhausted_) % pool_.size(), task)) return true;
  }
  return false;
}

int thread_count() try {
  return must_avoid_tbb ? 1 : tbb::this_task_arena::max_concurrency();
} catch (const std::bad_alloc&) {
  must_avoid_tbb = true;
  return 1;
}

void share_tasks(index_t count, void (*body)(const void*, task_queue&), const void* context) {
  const int threads = count < 2 ? 1 : static_cast<int>(std::min<index_t>(count, thread_count()));
  task_pool pool(count, threads);
  if (task_queue tasks(pool, 0); threads == 1) return body(context, tasks);
  // No exception passes through TBB, which may have been built with another C++ runtime.
  std::exception_ptr first_thrown;
  // It is copied to each thread, which then asks for all that it needs of the caller's at once.
  const auto join = [&pool, &first_thrown, body, context, stretches = pool.stretches()](int home) {
    __builtin_prefetch(context);
    __builtin_prefetch(&pool);
    __builtin_prefetch(stretches + home, 1);
    try {
      task_queue tasks(pool, home);
      body(context, tasks);
    } catch (...) {
      if (!pool.abandoned.exchange(true)) first_thrown = std::current_exception();
    }
  };
  try {
    // A group apart from the caller's, so that cancelling their TBB algorithm cannot leave a result half computed. It
    // carries the caller's rounding and flush-to-zero modes to the helpers.
    using context_type = tbb::task_group_context;
    context_type group(context_type::isolated, context_type::default_traits | context_type::fp_settings);
    // Otherwise, while it waits, this thread would take other tasks of the caller's, who may hold a lock or be using
    // thread-local data.
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(
          tbb::blocked_range<int>(0, threads), [join](const auto& one) { join(one.begin()); },
          tbb::simple_partitioner(), group);
    });
  } catch (const std::bad_alloc&) {
    must_avoid_tbb = true;
    join(0);
  }
  if (first_thrown) std::rethrow_exception(first_thrown);
}

void parallel_for(index_t count, void (*body)(const void*, index_t, index_t), const void* context) {
  constexpr index_t most_pieces = 256;
  const index_t pieces = std::min(count, most_pieces);
  const auto start_of = [&](index_t piece) { return count / pieces * piece + std::min(piece, count % pieces); };
  share_tasks(pieces, [&](task_queue& tasks) {
    for (index_t piece = 0; tasks.take(piece);) body(context, start_of(piece), start_of(piece + 1));
  });
}

}  // namespace etl_like::detail::cpu
