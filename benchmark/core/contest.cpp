// All implementations work on the same buffers, and are held to the workload's own answer.
#include "core/contest.hpp"

#include <tbb/task_arena.h>

#include <map>

#include "core/dataset.hpp"
#include "engine/python.hpp"

namespace bench {
namespace {

struct registry {
  std::multimap<std::string, solution> solutions;  // by implementation
  std::map<std::string, definition> workloads;
};

registry& registered() {
  static registry only;
  return only;
}

contender in_cpp(const std::string& name, const solution& way, const std::shared_ptr<dataset>& data, int threads) {
  const auto time = [&way, data, threads](std::int64_t calls) {
    static tbb::task_arena alone(1);
    problem operands = data->operands;
    operands.threads = threads;
    const auto run = [&] { return timed(way.prepare(operands))(calls); };
    return threads == 1 ? alone.execute(run) : run();
  };
  return {name, time, [=] {
            data->reset_outputs();
            time(1);
            data->check_outputs(name == ours ? tolerance::tight : tolerance::loose);
          }};
}

void add_python_peers(contest& all, const std::string& workload, const std::shared_ptr<dataset>& data) {
  for (const buffer& input : data->operands.inputs) {
    share(el::borrow(static_cast<const float*>(input.data), input.size()),
          el::borrow(input.shape.data(), input.shape.size()));
  }
  for (const auto& [name, file] : {std::pair{"torch.compile", "in_torch"}, {"jax.jit", "in_jax"}}) {
    const entrant peer = in_python(name, "core.peers." + std::string(file) + ".compiled " + workload);
    all.push_back({name, peer.time, [=] { data->check_outputs(tolerance::loose, peer.run_once().data()); }});
  }
}

contest contest_of(const std::string& workload, const extents& shape, field against) {
  const auto data = std::make_shared<dataset>();
  registered().workloads.at(workload)(*data, shape);
  const int threads = against == field::one_thread ? 1 : tbb::this_task_arena::max_concurrency();
  contest all;
  for (const auto& [name, way] : registered().solutions) {
    if (way.workload != workload) continue;
    if (name == ours) {
      all.insert(all.begin(), in_cpp(name, way, data, threads));
    } else if (name == "naive loop") {
      all.push_back(in_cpp(name, way, data, 1));
    } else if (against == field::everyone || (against != field::loop && name != "hand-fused loop")) {
      all.push_back(in_cpp(name, way, data, threads));
      if (threads > 1) all.push_back(in_cpp(name, way, data, 1));
    }
  }
  if (against == field::everyone) add_python_peers(all, workload, data);
  if (threads > 1 && data->bytes >= 1 << 22) all.push_back(memory_reads(static_cast<double>(data->bytes)));
  return all;
}

}  // namespace

registration::registration(const char* implementation, std::initializer_list<solution> solutions,
                           const std::string& version) {
  for (const solution& way : solutions) registered().solutions.emplace(implementation, way);
  if (!version.empty()) note_version(implementation, version);
}

definitions::definitions(std::initializer_list<std::pair<const char*, definition>> workloads) {
  registered().workloads.insert(workloads.begin(), workloads.end());
}

void add_workloads(const std::string& group, field against, const std::vector<std::pair<std::string, extents>>& all) {
  for (const auto& own : all) {
    std::string name = own.first;
    for (const index& extent : own.second) name += (&extent == own.second.data() ? " " : "×") + std::to_string(extent);
    add_rows(group, {{name, [=] { return contest_of(own.first, own.second, against); }}});
  }
}

}  // namespace bench
