// Reads a schedule into an explanation.
#include "explain.hpp"

#include <algorithm>
#include <numeric>

#include "script_writer.hpp"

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

// That of the largest loop among these calls.
const char* shape_of(std::span<const call> calls) {
  const char* name = "element-wise";
  index_t largest = 0;
  for (const call& own : calls) {
    const auto* kernel = std::get_if<run_kernel>(&own.work);
    if (kernel == nullptr) continue;
    const index_t size = std::reduce(kernel->nest.extents.begin(), kernel->nest.extents.begin() + kernel->nest.rank,
                                     index_t{1}, std::multiplies());
    if (size > largest) largest = size, name = kernel->nest.shape_name();
  }
  return name;
}

// Adds the pass to the report, from a tile in its middle. Returns the bytes that a thread takes for it.
index_t explain_pass(const graph& g, const pass& work, index_t largest, explanation& report) {
  constexpr index_t minor_share = 4;
  const program& p = g.stages;
  const tuning& sizes = current_tuning();
  axis_array start{}, lengths{};
  for (int i = 0; const tiled_axis& axis : work.shape.axes) {
    start[i] = (axis.tiles() - 1) / 2 * axis.tile;
    lengths[i++] = axis.tile;
  }
  script lines;
  script_writer writer(g, work, sizes);
  writer.write(lines, start, lengths);

  explanation::pass described{
      {}, work.shape.tiles(), work.shape.tile_elements(g, work.shape.leader), work.shape.tasks(), true};
  for (const region& own : work.regions) described.steps.push_back(describe(*own.own, false, "region", false));
  index_t bytes = lines.tile_bytes + lines.gather_bytes;
  for (int i = 0; i < work.steps.size(); ++i) {
    const step& s = work.steps[i];
    const bool multiplies = s.multiplies(p);
    if (multiplies) bytes += panel_bytes(g, work.shape, s.stage, sizes);
    const std::span calls(lines.calls.begin() + writer.first_call(i), lines.calls.begin() + writer.first_call(i + 1));
    described.steps.push_back(describe(p[s.stage], s.copies, multiplies ? "product" : shape_of(calls), s.splits));
    if (multiplies || size_of(p[s.stage]) > largest / minor_share || reduces_input(p, p[s.stage]))
      described.minor = false;
  }
  report.passes += described.minor ? 0 : 1;
  report.schedule.push_back(std::move(described));
  return bytes;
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
  const schedule plan(p, {}, sizes);
  index_t thread_bytes = 0;
  for (const pass& work : plan.passes)
    thread_bytes = std::max(thread_bytes, explain_pass(plan.stages, work, largest, report));
  report.scratch_bytes = static_cast<std::size_t>(plan.storage_bytes + thread_bytes);
  return report;
}

}  // namespace etl_like::detail::cpu
