// Checks a run-time list of scaled sources, and binds it into a program.
#include "etl_like/primitives/terms.hpp"

#include <algorithm>
#include <string>

#include "etl_like/cpu/kernel_table.hpp"

namespace etl_like::detail {
namespace {

int element_bytes(dtype type) { return static_cast<int>(size_of(type)); }

}  // namespace

bool needs_double(std::span<const scaled_term> terms, dtype result) {
  return size_of(result) == 8 || std::ranges::any_of(terms, [](const scaled_term& t) { return size_of(t.type) == 8; });
}

void check_term_count(std::size_t scales, std::size_t sources) {
  if (sources == 0) throw shape_error("scaled_sum: needs at least one source");
  if (scales != sources) {
    throw shape_error("scaled_sum: needs one scale for each source, but has " + std::to_string(scales) + " for " +
                      std::to_string(sources));
  }
}

void check_term_shape(extents_ref first, extents_ref other) {
  if (!std::ranges::equal(first, other))
    throw_shape_error("scaled_sum", "the shapes {} and {} differ, and sources are not broadcast", first, other);
}

void bind_terms(program& p, const stage_type& type, const void* payload, std::span<const scaled_term> terms, int spare,
                const strided_result& to) {
  for (const scaled_term& t : terms) p.push_memory(t.data, element_bytes(t.type), to.shape, t.strides);
  p.insert_unused(p.pending(), spare);
  p.close_output(type, payload, to.data, to.shape, to.strides);
  p.seal();
}

stage_type terms_stage_type(const void* kernels, int payload_bytes, dtype result) {
  constexpr int usual_cost = 16;
  return {stage_kind::map, kernels, nullptr, "map", payload_bytes, element_bytes(result), usual_cost};
}

void add_terms_on_host(const void* kernels, std::span<const scaled_term> terms, const strided_result& to) {
  const stage_type type = terms_stage_type(kernels, sizeof(std::span<const scaled_term>), to.type);
  program p(cpu::the_tiler);
  bind_terms(p, type, &terms, terms, 0, to);
  run(p);
}

}  // namespace etl_like::detail
