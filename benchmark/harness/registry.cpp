// Registration, kept out of line so that implementations compile quickly.
#include "harness/registry.hpp"

#include "harness/dataset.hpp"

namespace bench {

registry& registry::instance() {
  static registry only;
  return only;
}

solution::solution(const char* name, void (*run)(const problem&))
    : workload(name), prepare([run](const problem& p) { return [run, &p] { run(p); }; }) {}

solution::solution(const char* name, kernel (*set_up)(const problem&)) : workload(name), prepare(set_up) {}

registration::registration(const char* implementation, std::initializer_list<solution> solutions,
                           const std::string& version) {
  for (const solution& way : solutions) registry::instance().solutions.push_back({implementation, way});
  if (!version.empty()) registry::instance().versions[implementation] = version;
}

cache_registration::cache_registration(void (*release)()) { registry::instance().cache_releases.push_back(release); }

definitions::definitions(std::initializer_list<std::pair<const char*, definition>> workloads) {
  registry::instance().workloads.insert(workloads.begin(), workloads.end());
}

std::string version_text(int major, int minor, int patch) {
  return std::to_string(major) + '.' + std::to_string(minor) + '.' + std::to_string(patch);
}

std::string row::name() const {
  std::string text = group + '/' + workload;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) text += (axis == 0 ? '/' : 'x') + std::to_string(shape[axis]);
  return text;
}

}  // namespace bench
