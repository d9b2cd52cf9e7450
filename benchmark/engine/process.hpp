// The program's dealings with the driver that started it, and with the system.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace bench {

// Sends the driver a line, and returns its reply. Throws `unsupported` if the driver could not do it.
std::string ask(const std::vector<std::string>& fields);

// Idle workers spin before they sleep, and would slow whoever comes next.
void wait_for_idle_threads();

// How far resident memory rises during `work`, in MiB.
double extra_memory(const std::function<void()>& work);

}  // namespace bench
