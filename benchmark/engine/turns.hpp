// How everything is timed: contenders take turns, and every figure is a median.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <vector>

namespace bench {

// Gives the seconds that so many calls take.
using stopwatch = std::function<double(std::int64_t calls)>;

stopwatch timed(auto call) {
  return [call = std::move(call)](std::int64_t calls) mutable {
    const auto start = std::chrono::steady_clock::now();
    for (; calls > 0; --calls) {
      call();
      asm volatile("" ::: "memory");  // or the compiler could drop all calls but the last
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

// The time of a call in the median sample. Finding a sample's size also warms the caches and wakes the threads.
inline double take_turn(const stopwatch& time) {
  constexpr double shortest_sample = 1e-3, turn = 8e-3, needs_no_warming = 0.1;
  std::int64_t calls = 1;
  double seconds = time(calls);
  if (seconds > needs_no_warming) return seconds;
  while (seconds < shortest_sample) seconds = time(calls *= 2);
  std::vector<double> samples;
  for (double spent = 0; spent < turn; spent += samples.back()) samples.push_back(time(calls));
  return median(samples) / static_cast<double>(calls);
}

struct figures {
  double seconds;  // of one call
  double ratio;    // that time over the first contender's, taken within each round
};

// `prepare(i)` is called before each turn of contender i. A slow row gets fewer rounds, but at least two.
std::vector<figures> take_turns(const std::vector<stopwatch>& contenders, int rounds, auto prepare) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(12);
  std::vector<std::vector<double>> seconds(contenders.size()), ratios(contenders.size());
  for (int round = 0; round < rounds && (round < 2 || std::chrono::steady_clock::now() < deadline); ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      prepare(i);
      seconds[i].push_back(take_turn(contenders[i]));
      ratios[i].push_back(seconds[i].back() / seconds[0].back());
    }
  }
  std::vector<figures> all;
  for (std::size_t i = 0; i < contenders.size(); ++i) all.push_back({median(seconds[i]), median(ratios[i])});
  return all;
}

}  // namespace bench
