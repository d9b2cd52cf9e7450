// Times formulas beside loops, for report.py: `etl_like_loops [REGEX [ROUNDS]]` prints a line for each row.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <regex>

#include "contest.hpp"

namespace loops {
namespace {

constexpr double sample_seconds = 3e-4, turn_seconds = 6e-3, tolerance = 2e-3;

double seconds_of(const std::function<void()>& run, index_t times) {
  const auto start = std::chrono::steady_clock::now();
  for (index_t i = 0; i < times; ++i) run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

double take_turn(const std::function<void()>& run) {
  index_t times = 1;
  while (seconds_of(run, times) < sample_seconds) times *= 2;
  std::vector<double> samples;
  for (double spent = 0; spent < turn_seconds; spent += samples.back()) samples.push_back(seconds_of(run, times));
  return median(samples) / static_cast<double>(times);
}

bool measure(const entry& row, int rounds) {
  const contest all = row.make();
  if (const double apart = all.difference(); !(apart <= tolerance)) {
    std::cerr << row.name << ' ' << row.variant << ": the results differ by " << apart << " of the largest\n";
    return false;
  }
  std::vector<double> ours, alone, shared, speeds;
  for (int round = 0; round < rounds; ++round) {
    alone.push_back(take_turn(all.serial_loop));
    ours.push_back(take_turn(all.formula));
    shared.push_back(take_turn(all.threaded_loop));
    speeds.push_back(std::min(alone.back(), shared.back()) / ours.back());
  }
  std::cout << row.group << '\t' << row.name << '\t' << row.variant << '\t' << all.elements << '\t' << median(ours)
            << '\t' << median(alone) << '\t' << median(shared) << '\t' << median(speeds) << std::endl;
  return true;
}

}  // namespace
}  // namespace loops

int main(int argc, char** argv) {
  using namespace loops;
  try {
    const std::regex wanted(argc > 1 ? argv[1] : "");
    const int rounds = argc > 2 ? std::max(1, std::stoi(argv[2])) : 5;
    entries all;
    for (const auto add : {add_layout_rows, add_function_rows, add_reduction_rows, add_npbench_stencils,
                           add_npbench_algebra, add_npbench_programs, add_floating_sweep, add_integer_sweep})
      add(all);
    bool are_right = true;
    for (const entry& row : all) {
      if (std::regex_search(row.group + ' ' + row.name + ' ' + row.variant, wanted)) are_right &= measure(row, rounds);
    }
    return are_right ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << argv[0] << ": " << error.what() << '\n';
    return 1;
  }
}
