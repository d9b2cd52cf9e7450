// Forks beside threads that are busy.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

namespace suite {

#if defined(__ELF__)
extern "C" __attribute__((weak)) void __asan_init();
inline const bool is_sanitized = __asan_init != nullptr;
#else
inline const bool is_sanitized = false;
#endif

template <class Work>
bool succeeds_in_a_child(const Work& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(10);
    _exit(work() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

// Whether `work` succeeds in each of these children, while a thread of the parent does it too. A hang ends the test.
template <class Work>
bool succeeds_in_children(int count, const Work& work) {
  std::atomic<bool> is_done{false};
  alarm(120);
  std::thread busy([&] {
    while (!is_done) work();
  });
  while (count > 0 && succeeds_in_a_child(work)) --count;
  is_done = true;
  busy.join();
  alarm(0);
  return count == 0;
}

}  // namespace suite
