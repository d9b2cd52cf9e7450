// Checks a run-time list of scaled sources, and binds it into a program.
#include "etl_like/primitives/terms.hpp"

#include <algorithm>
#include <string>

namespace etl_like::detail {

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

void push_terms(program& p, std::span<const scaled_term> terms, extents_ref shape) {
  for (const scaled_term& t : terms) p.push_memory(t.data, static_cast<int>(size_of(t.type)), shape, t.strides);
}

}  // namespace etl_like::detail
