// Checks and times the rows that are linked in, for the driver: PROGRAM REGEX ROUNDS.
#include <tbb/version.h>

#include <etl_like/memory/buffer.hpp>
#include <iostream>
#include <map>
#include <regex>

#include "engine/contest.hpp"
#include "engine/process.hpp"

namespace bench {
namespace {

struct registry {
  std::vector<std::pair<std::string, row>> rows;
  std::map<std::string, std::string> versions{{"oneTBB", TBB_runtime_version()}, {"compiler", BENCH_COMPILER}};
};

registry& registered() {
  static registry only;
  return only;
}

std::string exactly(double value) { return std::to_string(value * 1e9) + "e-9"; }

bool passes(const contender& who) {
  try {
    if (who.check) who.check();
    return true;
  } catch (const unsupported& reason) {
    ask({"left_out", who.name, reason.what()});
  } catch (const wrong_answer& reason) {
    ask({"wrong", who.name, reason.what()});
  }
  return false;
}

void measure(contest all, int rounds) {
  if (!passes(all.front())) return;
  all.erase(std::remove_if(all.begin() + 1, all.end(), std::not_fn(passes)), all.end());
  etl_like::release_cached_memory();
  ask({"memory", exactly(extra_memory([&] { all.front().time(1); }))});

  std::vector<stopwatch> watches;
  for (const contender& who : all) watches.emplace_back(std::ref(who.time));
  const std::vector<figures> results = take_turns(watches, rounds, [](std::size_t) { wait_for_idle_threads(); });
  for (std::size_t i = 0; i < all.size(); ++i) {
    const char* role = i == 0 ? "ours" : all[i].check ? "peer" : "limit";
    ask({"result", all[i].name, role, exactly(results[i].seconds), exactly(results[i].ratio), all[i].accuracy});
  }
}

void run(const std::regex& wanted, int rounds) {
  for (const auto& [peer, version] : registered().versions) ask({"version", peer, version});
  for (const auto& [group, own] : registered().rows) {
    if (!std::regex_search(group, wanted) && !std::regex_search(own.name, wanted)) continue;
    ask({"row", group, own.name});
    try {
      measure(own.make(), rounds);
    } catch (const unsupported& reason) {
      ask({"left_out", "the row", reason.what()});
    } catch (const std::exception& error) {
      ask({"wrong", "the row threw", error.what()});
    }
  }
}

}  // namespace

void add_rows(const std::string& group, const std::vector<row>& added) {
  for (const row& own : added) registered().rows.emplace_back(group, own);
}

void note_version(const std::string& peer, const std::string& version) { registered().versions[peer] = version; }

}  // namespace bench

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("run this program through scripts/benchmark");
  bench::run(std::regex(argv[1]), std::stoi(argv[2]));
} catch (const std::regex_error& error) {
  std::cerr << "--only: " << error.what() << '\n';
  return 2;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
