// How the GPU's benchmarks time their work, and set it beside PyTorch's.
#pragma once

#include <cmath>
#include <cstdio>
#include <etl_like/gpu.hpp>
#include <fstream>
#include <map>

#include "../engine/turns.hpp"

namespace bench {

using work = std::function<void()>;

// Work is queued many calls deep, so only the smallest rows show a launch's latency.
inline std::vector<figures> time_all(const std::vector<work>& contenders) {
  std::vector<stopwatch> watches;
  watches.reserve(contenders.size());
  for (const work& call : contenders) {
    watches.emplace_back(
        [&call](std::int64_t calls) { return timed(call)(calls) + timed([] { etl_like::gpu::synchronize(); })(1); });
  }
  return take_turns(watches, 5, [](std::size_t) { etl_like::gpu::synchronize(); });
}

inline std::map<std::string, double> read_times(const char* path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error(path + std::string(": cannot read this file"));
  std::map<std::string, double> times;
  for (std::string name, seconds; std::getline(file, name, '\t') && std::getline(file, seconds);)
    times[name] = std::stod(seconds);
  return times;
}

inline std::string microseconds(double seconds) {
  char text[32] = "";
  if (std::isfinite(seconds)) std::snprintf(text, sizeof text, "%.1f", seconds * 1e6);
  return text;
}

// Times within 2% of each other are level.
inline std::string rank(double seconds, double fastest_peer) {
  const double ratio = seconds / fastest_peer;
  return !std::isfinite(fastest_peer) ? "no peer" : ratio > 1.02 ? "BEHIND" : ratio < 0.98 ? "ahead" : "level";
}

}  // namespace bench
