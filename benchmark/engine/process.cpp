// Requests go to standard output. Thread states and memory figures come from /proc.
#include "engine/process.hpp"

#include <malloc.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <thread>

#include "engine/contest.hpp"

namespace bench {
namespace {

std::string status_field(const std::filesystem::path& task, const std::string& key) {
  std::ifstream status(task / "status");
  for (std::string word; status >> word;) {
    if (word == key && status >> word) return word;
  }
  return {};
}

int running_threads(pid_t process) {
  int count = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/" + std::to_string(process) + "/task"))
    count += status_field(task, "State:") == "R" ? 1 : 0;
  return count;
}

}  // namespace

std::string ask(const std::vector<std::string>& fields) {
  // The mark tells a request from whatever a row prints.
  for (std::string field : fields) {
    std::ranges::replace(field, '\n', ' ');
    std::cout << '\x1f' << field;
  }
  std::cout << std::endl;
  std::string reply;
  if (!std::getline(std::cin, reply)) throw std::runtime_error("run this program through scripts/benchmark");
  if (reply.starts_with('!')) throw unsupported(reply.substr(1));
  return reply;
}

void wait_for_idle_threads() {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 5s;
  while (running_threads(getpid()) + running_threads(getppid()) > 1) {
    if (std::chrono::steady_clock::now() > deadline)
      throw std::runtime_error("a worker thread keeps spinning; is OMP_WAIT_POLICY set to ACTIVE?");
    std::this_thread::sleep_for(500us);
  }
}

double extra_memory(const std::function<void()>& work) {
  const auto peak = [] { return std::stod(status_field("/proc/self", "VmHWM:")) / 1024; };
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << '5';
  const double before = peak();
  work();
  return std::max(0.0, peak() - before);
}

}  // namespace bench
