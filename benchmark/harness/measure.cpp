// Implementations take turns under Google Benchmark, so that a noisy moment does not fall on one of them alone.
#include "harness/measure.hpp"

#include <benchmark/benchmark.h>
#include <tbb/task_arena.h>

#include <chrono>

#include "harness/process.hpp"

namespace bench {
namespace {

constexpr double shortest_sample = 200e-6;  // Long enough for the clock's own cost not to count.
constexpr double long_call = 0.05;

struct best_sample : benchmark::BenchmarkReporter {
  double seconds = std::numeric_limits<double>::infinity();

  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      seconds = std::min(seconds, run.real_accumulated_time / static_cast<double>(run.iterations));
    }
  }
};

double seconds_of(const kernel& run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Sets the contestant up and hands its kernel to `use`, with TBB held to its thread count.
void with_kernel(const contestant& who, problem operands, const std::function<void(const kernel&)>& use) {
  operands.threads = who.threads;
  keep_freed_memory(who.implementation != "library");
  wait_for_idle_threads();
  const auto work = [&] { use(who.way->prepare(operands)); };
  if (who.threads == tbb::this_task_arena::max_concurrency()) {
    work();
  } else {
    tbb::task_arena(who.threads).execute(work);
  }
}

// Records why `work` threw, if it does.
void attempt(contestant& who, const std::function<void()>& work) {
  const auto drop = [&](outcome result, const std::exception& error) {
    who.result = result;
    who.reason = error.what();
  };
  try {
    work();
  } catch (const unsupported& error) {
    drop(outcome::absent, error);
  } catch (const reference_code& error) {
    drop(outcome::reference, error);
  } catch (const wrong_answer& error) {
    drop(outcome::wrong, error);
  } catch (const std::exception& error) {
    drop(outcome::failed, error);
  }
}

// This also takes the first sample, which sizes the later ones.
void check(contestant& who, const std::string& workload, const dataset& data) {
  data.reset_outputs();
  attempt(who, [&] {
    if (who.python != nullptr) {
      if (!who.python->load(workload, data.operands)) who.result = outcome::scalar;
      who.seconds = who.python->best_time(1, 1);
    } else {
      for (const auto release : registry::instance().cache_releases) release();
      who.extra_bytes = peak_extra_memory(
          [&] { with_kernel(who, data.operands, [&](const kernel& run) { who.seconds = seconds_of(run); }); });
    }
    data.check_outputs(who.implementation == "library" ? tolerance::tight : tolerance::loose);
  });
}

double best_time(const std::string& name, const kernel& run, index calls, int samples) {
  const auto loop = [&run](benchmark::State& state) {
    for ([[maybe_unused]] auto call : state) run();
  };
  benchmark::RegisterBenchmark(name.c_str(), loop)->Iterations(calls)->Repetitions(samples)->UseRealTime();
  best_sample best;
  benchmark::RunSpecifiedBenchmarks(&best);
  benchmark::ClearRegisteredBenchmarks();
  return best.seconds;
}

// Gives the time of one call in the best of `samples` runs of `calls` calls.
using stopwatch = std::function<double(index calls, int samples)>;

void sample(contestant& who, const stopwatch& time, double seconds) {
  const double calls = std::ceil(shortest_sample / who.seconds);
  const int samples = std::max(1, static_cast<int>(seconds / (calls * who.seconds)));
  who.seconds = std::min(who.seconds, time(static_cast<index>(calls), samples));
}

void take_turn(contestant& who, const problem& operands, double seconds, bool first) {
  const auto turn = [&](const stopwatch& time) {
    // A cold call overstates a short kernel's time, and would make its samples too short.
    if (first && who.seconds < seconds) sample(who, time, 0);
    sample(who, time, seconds);
  };
  if (who.python != nullptr) {
    attempt(who, [&] { turn([&](index calls, int samples) { return who.python->best_time(calls, samples); }); });
  } else {
    with_kernel(who, operands, [&](const kernel& run) {
      turn([&](index calls, int samples) { return best_time(who.implementation, run, calls, samples); });
    });
  }
}

// Slow contestants would take most of the run. A peer far behind another cannot become the fastest, and a long call
// averages the noise out by itself. The C++ peers and those that fuse have separate ratios, so neither cuts the other
// short.
bool timed_enough(const contestant& who, const std::vector<contestant>& all, int round) {
  const std::string& name = who.implementation;
  if (name == "naive") return round > 1 && who.seconds > long_call;
  if (!is_peer(name) || (round < 2 && who.seconds < long_call)) return false;
  return (round > 0 && who.seconds > 10 * long_call) ||
         std::any_of(all.begin(), all.end(), [&](const contestant& other) {
           const auto fuses = [](const contestant& own) {
             return own.python != nullptr || own.implementation == "fused";
           };
           const bool rival = is_peer(other.implementation) && fuses(who) == fuses(other);
           return rival && other.passed() && 2 * other.seconds < who.seconds;
         });
}

}  // namespace

bool is_peer(const std::string& implementation) {
  return implementation != "library" && implementation != "naive" && implementation != "machine";
}

read_probe::read_probe(const row& read) : workload_(read.workload) {
  registry::instance().workloads.at(workload_)(data_, read.shape);
}

double read_probe::bandwidth() const {
  wait_for_idle_threads();
  double seconds = std::numeric_limits<double>::infinity();
  for (const registry::entry& entry : registry::instance().solutions) {
    if (entry.way.workload == workload_) seconds = std::min(seconds, seconds_of(entry.way.prepare(data_.operands)));
  }
  return static_cast<double>(data_.bytes) / seconds;
}

row_figures measure(const row& what, std::vector<contestant>& contestants, effort budget, const read_probe& probe) {
  dataset data;
  registry::instance().workloads.at(what.workload)(data, what.shape);
  for (contestant& who : contestants) check(who, what.workload, data);
  row_figures figures{data.bytes};
  for (int round = 0; round < budget.rounds; ++round) {
    figures.read_bandwidth = std::max(figures.read_bandwidth, probe.bandwidth());
    for (contestant& who : contestants) {
      if (!who.passed() || timed_enough(who, contestants, round)) continue;
      take_turn(who, data.operands, budget.seconds_a_turn, round == 0);
    }
  }
  return figures;
}

}  // namespace bench
