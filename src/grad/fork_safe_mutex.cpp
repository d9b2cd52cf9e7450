// Counts forks, so that a lock from before one is known to have no holder.
#include "fork_safe_mutex.hpp"

#include <pthread.h>

namespace etl_like::detail {
namespace {

int generation = 1;

[[maybe_unused]] const int forks_are_counted = pthread_atfork(nullptr, nullptr, [] { ++generation; });

}  // namespace

void fork_safe_mutex::lock() {
  while (held_in_.exchange(generation) == generation) held_in_.wait(generation);
}

void fork_safe_mutex::unlock() {
  held_in_ = 0;
  held_in_.notify_one();
}

}  // namespace etl_like::detail
