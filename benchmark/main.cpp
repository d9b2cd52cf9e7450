// Measures the chosen rows and writes one line of JSON for each result. scripts/benchmark makes the table.
#include <benchmark/benchmark.h>
#include <tbb/task_arena.h>
#include <tbb/version.h>

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <list>
#include <regex>
#include <string_view>

#include "harness/measure.hpp"
#include "harness/process.hpp"

namespace bench {
namespace {

constexpr const char* usage =
    "usage: etl_like_benchmark [--rows REGEX] [--implementations REGEX] [--python PATH] [--quick | --check] [--list]\n";

struct options {
  std::regex rows{""}, implementations{""};
  std::string python;  // The interpreter of the Python peers, if they are wanted.
  effort budget{6, 0.02};
  bool list = false;
};

options parse(int argc, char** argv) {
  options chosen;
  for (int i = 1; i < argc; ++i) {
    const std::string_view flag = argv[i];
    if (flag == "--rows" && i + 1 < argc) {
      chosen.rows = argv[++i];
    } else if (flag == "--implementations" && i + 1 < argc) {
      chosen.implementations = argv[++i];
    } else if (flag == "--python" && i + 1 < argc) {
      chosen.python = argv[++i];
    } else if (flag == "--quick") {
      chosen.budget = {3, 0.02};
    } else if (flag == "--check") {
      chosen.budget = {0, 0};
    } else if (flag == "--list") {
      chosen.list = true;
    } else {
      throw std::invalid_argument("cannot use " + std::string(flag) + '\n' + usage);
    }
  }
  return chosen;
}

struct python_peers {
  std::list<python_peer> running;
  std::map<std::string, std::string> left_out;  // With the reason.
};

bool has_python_peers(const row& what) { return what.group == "core"; }

python_peers start_python_peers(const options& chosen) {
  python_peers peers;
  const int threads = tbb::this_task_arena::max_concurrency();
  for (const std::string name : {"torch", "jax"}) {
    if (!std::regex_search(name, chosen.implementations)) continue;
    try {
      if (chosen.python.empty()) throw unsupported("no --python was given");
      peers.running.emplace_back(chosen.python, name, threads);
      if (threads > 1) peers.running.emplace_back(chosen.python, name, 1);
    } catch (const unsupported& error) {
      peers.running.remove_if([&](const python_peer& peer) { return peer.name == name; });
      peers.left_out[name] = error.what();
    }
  }
  return peers;
}

std::vector<contestant> contestants_of(const row& what, const options& chosen, const python_peers& python) {
  const int threads = what.how == mode::one_thread ? 1 : tbb::this_task_arena::max_concurrency();
  std::vector<contestant> result;
  bool library_has_it = false, library_is_built = false;
  for (const registry::entry& entry : registry::instance().solutions) {
    const std::string& name = entry.implementation;
    library_is_built |= name == "library";
    if (entry.way.workload != what.workload) continue;
    library_has_it |= name == "library" || name == "machine";
    if (name != "machine" && !std::regex_search(name, chosen.implementations)) continue;
    if ((is_peer(name) && what.how == mode::no_peers) || (name == "fused" && !has_python_peers(what))) continue;
    result.push_back({name, name == "naive" ? 1 : threads, &entry.way});
    if (is_peer(name) && threads > 1) result.push_back({name, 1, &entry.way});
  }
  if (has_python_peers(what)) {
    for (const python_peer& peer : python.running) result.push_back({peer.name, peer.threads, nullptr, &peer});
  }
  if (library_is_built && !library_has_it) result.clear();
  return result;
}

std::ostream& json_text(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' '; }, ' ');
  return std::cout << std::quoted(text);
}

void print_object(const std::map<std::string, std::string>& members) {
  const char* separator = "";
  std::cout << '{';
  for (const auto& [name, text] : members) {
    std::cout << separator;
    json_text(name) << ": ";
    json_text(text);
    separator = ", ";
  }
  std::cout << '}';
}

void print_context(const python_peers& python) {
  std::map<std::string, std::string> versions = registry::instance().versions;
  versions["tbb"] = TBB_runtime_version();
  for (const python_peer& peer : python.running) versions[peer.name] = peer.version;
  std::cout << R"({"threads": )" << tbb::this_task_arena::max_concurrency() << R"(, "compiler": )";
  json_text(BENCH_COMPILER) << R"(, "versions": )";
  print_object(versions);
  std::cout << R"(, "left_out": )";
  print_object(python.left_out);
  std::cout << '}' << std::endl;
}

void print_result(const row& what, const row_figures& figures, const contestant& who) {
  static const std::map<outcome, const char*> marks{
      {outcome::scalar, "scalar"}, {outcome::wrong, "wrong"}, {outcome::failed, "failed"}, {outcome::reference, "ref"}};
  std::cout << R"({"row": ")" << what.name() << R"(", "implementation": ")" << who.implementation << R"(", "threads": )"
            << who.threads << R"(, "bytes": )" << figures.bytes << R"(, "read_bandwidth": )" << figures.read_bandwidth;
  if (who.result != outcome::right) std::cout << R"(, "mark": ")" << marks.at(who.result) << '"';
  if (who.passed()) {
    std::cout << R"(, "seconds": )" << who.seconds << R"(, "extra_bytes": )" << who.extra_bytes;
  } else {
    std::cout << R"(, "error": )";
    json_text(who.reason);
  }
  std::cout << '}' << std::endl;
}

// Returns whether every answer of this project's own code was right.
bool run_row(const row& what, const options& chosen, const python_peers& python, const read_probe& probe) {
  std::vector<contestant> contestants = contestants_of(what, chosen, python);
  if (contestants.empty()) return true;
  const row_figures figures = measure(what, contestants, chosen.budget, probe);
  bool right = true;
  for (const contestant& who : contestants) {
    if (who.result == outcome::absent) continue;
    print_result(what, figures, who);
    right &= who.passed() || is_peer(who.implementation);
  }
  return right;
}

int run(const options& chosen) {
  std::vector<row> rows = all_rows();
  const row read = rows.front();  // The bandwidth row.
  std::erase_if(rows, [&](const row& what) { return !std::regex_search(what.name(), chosen.rows); });
  if (rows.empty()) throw std::invalid_argument("no row matches the filter; --list names them");
  if (chosen.list) {
    for (const row& what : rows) std::cout << what.name() << '\n';
    return 0;
  }
  const python_peers python =
      std::any_of(rows.begin(), rows.end(), has_python_peers) ? start_python_peers(chosen) : python_peers{};
  print_context(python);
  const read_probe probe(read);
  bool right = true;
  for (const row& what : rows) right &= run_row(what, chosen, python, probe);
  return right ? 0 : 1;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  int own_arguments = 1;
  benchmark::Initialize(&own_arguments, argv);
  return bench::run(bench::parse(argc, argv));
} catch (const std::exception& error) {
  std::cerr << "etl_like_benchmark: " << error.what() << '\n';
  return 2;
}
