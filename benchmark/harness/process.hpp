// What the benchmark asks of Linux about its processes.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>

namespace bench {

// Stops malloc from returning memory, so that a peer's temporaries pay for no page faults; or restores its defaults.
void keep_freed_memory(bool keep);

// Each thread pool spins for a while after its last job, which would take a core from the next implementation.
void wait_for_idle_threads();
void wait_for_idle_threads(pid_t other_process);

// How far the resident memory rose while `work` ran, in bytes; -1 if the system does not tell.
std::int64_t peak_extra_memory(const std::function<void()>& work);

}  // namespace bench
