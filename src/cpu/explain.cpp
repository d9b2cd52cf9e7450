// Reads a schedule into an explanation.
#include "explain.hpp"

#include <algorithm>

#include "worker.hpp"

namespace etl_like::detail::cpu {
namespace {

explanation::loop describe(const stage& s, bool copies, const char* shape, bool split) {
  return {copies        ? "copy"
          : s.is_output ? "output"
                        : s.name,
          shape,
          split,
          {extents_of(s).rbegin(), extents_of(s).rend()}};
}

bool reduces_input(const program& p, const stage& s) {
  return s.reduces() &&
         std::ranges::any_of(p.operands(s), [](const access& a) { return a.producer == access::memory; });
}

}  // namespace

explanation explain_segment(const program& p) {
  explanation report;
  index_t largest = 0;
  for (int s = 0; s < p.size(); ++s) {
    if (!p[s].live || p[s].elements <= largest) continue;
    largest = p[s].elements;
    report.vector_width = kernels_of(p[s]).lanes;
  }
  const tuning& sizes = current_tuning();
  const schedule plan(p, sizes);
  index_t thread_bytes = 0;
  for (const pass& work : plan.passes) {
    const worker idle(plan.stages, work, sizes, nullptr);
    explanation::sweep sweep{
        {}, work.shape.tiles(), work.shape.tile_elements(plan.stages, work.shape.leader), work.shape.tasks(), true};
    for (int i = 0; i < work.steps.size(); ++i) {
      const step& s = work.steps[i];
      sweep.loops.push_back(describe(p[s.stage], s.copies, idle.loop(i).shape_name(), s.splits));
      if (p[s.stage].elements == largest || reduces_input(p, p[s.stage])) sweep.minor = false;
    }
    thread_bytes = std::max(thread_bytes, work.tile_bytes + idle.gather_bytes());
    report.passes += sweep.minor ? 0 : 1;
    report.sweeps.push_back(std::move(sweep));
  }
  report.scratch_bytes = static_cast<std::size_t>(plan.storage_bytes + thread_bytes);
  return report;
}

}  // namespace etl_like::detail::cpu
