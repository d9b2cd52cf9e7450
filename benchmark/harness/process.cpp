// Thread states and memory figures from /proc.
#include "harness/process.hpp"

#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

namespace bench {
namespace {

std::string status_field(const std::filesystem::path& task, const std::string& key) {
  std::ifstream status(task / "status");
  std::string word;
  while (status >> word) {
    if (word == key && status >> word) return word;
  }
  return {};
}

int running_threads(const std::filesystem::path& process) {
  int count = 0;
  for (const auto& task : std::filesystem::directory_iterator(process / "task")) {
    count += status_field(task, "State:") == "R" ? 1 : 0;
  }
  return count;
}

void wait_for_running_threads(const std::filesystem::path& process, int at_most) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 5s;
  while (running_threads(process) > at_most) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error("a worker thread keeps spinning; is OMP_WAIT_POLICY set to ACTIVE?");
    }
    std::this_thread::sleep_for(500us);
  }
}

std::int64_t peak_resident_bytes() { return std::stoll(status_field("/proc/self", "VmHWM:")) * 1024; }

}  // namespace

void keep_freed_memory(bool keep) {
  constexpr int default_mappings = 65536, default_threshold = 128 << 10;
  mallopt(M_MMAP_MAX, keep ? 0 : default_mappings);
  mallopt(M_TRIM_THRESHOLD, keep ? INT_MAX : default_threshold);
}

void wait_for_idle_threads() { wait_for_running_threads("/proc/self", 1); }

void wait_for_idle_threads(pid_t other_process) {
  wait_for_running_threads("/proc/" + std::to_string(other_process), 0);
}

std::int64_t peak_extra_memory(const std::function<void()>& work) {
  malloc_trim(0);
  const bool peak_was_reset = static_cast<bool>(std::ofstream("/proc/self/clear_refs") << '5' << std::flush);
  const std::int64_t before = peak_was_reset ? peak_resident_bytes() : 0;
  work();
  return peak_was_reset ? std::max<std::int64_t>(0, peak_resident_bytes() - before) : -1;
}

}  // namespace bench
