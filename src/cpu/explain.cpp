// Reads a schedule into an explanation.
#include "explain.hpp"

#include <algorithm>

#include "contraction.hpp"
#include "worker.hpp"

namespace etl_like::detail::cpu {
namespace {

explanation::step describe(const stage& s, bool copies, const char* shape, bool split) {
  const extents_ref extents = extents_of(s);
  return {copies        ? "copy"
          : s.is_output ? "output"
                        : s.name,
          shape,
          split,
          {extents.rbegin() + (s.contracts() ? 1 : 0), extents.rend()}};
}

bool reduces_input(const program& p, const stage& s) {
  return s.reduces() && std::ranges::any_of(p.operands(s), [](const access& a) {
           return a.producer == access::memory || a.is_unstored();
         });
}

index_t size_of(const stage& s) { return s.is_product() ? s.results : s.elements; }

int product_lanes(const program& p, const stage& s, const tuning& sizes) {
  const bool is_single = sums_of(p, s) == dtype::float32 || sums_of(p, s) == dtype::complex64;
  return static_cast<int>(product_kernels_for(is_single ? dtype::float32 : dtype::float64, sizes.register_bytes).lanes);
}

// About the most that a thread packs for this product.
index_t panel_bytes(const graph& g, const tiling& t, int s, const tuning& sizes) {
  const axis_array tile = t.tile_extents(g, s);
  index_t lanes = 1;
  for (const int axis : g.order(s)) lanes *= contains(g.form(s).lanes, axis) ? tile[axis] : 1;
  return multiplier::most_bytes(lanes, g.form(s).depth, g.stages[s].type->result_bytes, sizes);
}

// The most that a thread fetches at once for this step.
index_t fetched_bytes(const graph& g, const pass& work, const step& s, const tuning& sizes) {
  index_t bytes = 0;
  for (int i = s.first_place; i < s.first_place + s.operand_count; ++i)
    bytes += work.places[i].kind == place::in::unstored ? work.sources[work.places[i].owner].scratch_bytes() : 0;
  return bytes * std::min(sizes.tile_elements, work.shape.tile_elements(g, s.stage));
}

}  // namespace

explanation explain_segment(const program& p) {
  explanation report;
  const tuning& sizes = current_tuning();
  index_t largest = 0;
  for (int s = 0; s < p.size(); ++s) {
    if (!p[s].live || size_of(p[s]) <= largest) continue;
    largest = size_of(p[s]);
    report.vector_width = p[s].is_product() ? product_lanes(p, p[s], sizes) : kernels_of(p[s]).lanes;
  }
  const schedule plan(p, sizes);
  index_t thread_bytes = 0;
  for (const pass& work : plan.passes) {
    const worker idle(plan.stages, work, sizes, nullptr);
    explanation::pass described{
        {}, work.shape.tiles(), work.shape.tile_elements(plan.stages, work.shape.leader), work.shape.tasks(), true};
    index_t packed_bytes = 0, most_fetched = 0;
    for (int i = 0; i < work.steps.size(); ++i) {
      const step& s = work.steps[i];
      const bool multiplies = p[s.stage].is_product() && !s.copies;
      if (multiplies) packed_bytes += panel_bytes(plan.stages, work.shape, s.stage, sizes);
      most_fetched = std::max(most_fetched, fetched_bytes(plan.stages, work, s, sizes));
      described.steps.push_back(
          describe(p[s.stage], s.copies, multiplies ? "product" : idle.loop(i).shape_name(), s.splits));
      if (multiplies || size_of(p[s.stage]) == largest || reduces_input(p, p[s.stage])) described.minor = false;
    }
    thread_bytes = std::max(thread_bytes, work.tile_bytes + idle.gather_bytes() + packed_bytes + most_fetched);
    report.passes += described.minor ? 0 : 1;
    report.schedule.push_back(std::move(described));
  }
  report.scratch_bytes = static_cast<std::size_t>(plan.storage_bytes + thread_bytes);
  return report;
}

}  // namespace etl_like::detail::cpu
