// The terms of a scaled sum whose count and types are run-time values, and the map that adds them.
#pragma once

#include <span>

#include "etl_like/plan/program.hpp"

namespace etl_like::detail {

// A source and its scale. Strides count elements, in the shape's order.
struct scaled_term {
  double scale;
  dtype type;
  const void* data;
  axis_array strides;
  buffer owner;
};

// A sum is computed in float, unless a source or the result has 64 bits.
bool needs_double(std::span<const scaled_term> terms, dtype result);

// Throws unless there is a source, and a scale for each.
void check_term_count(std::size_t scales, std::size_t sources);
void check_term_shape(extents_ref first, extents_ref other);

// Pushes the terms as operands.
void push_terms(program& p, std::span<const scaled_term> terms, extents_ref shape);

// The type of a map of terms, whose payload's bytes are its constants. `kernels` is what backend::kernels would give.
template <class Payload>
constexpr stage_type terms_stage_type(const void* kernels, int result_bytes) {
  constexpr int usual_cost = 16;
  const auto list = [](const void* payload, constant_bytes& to) {
    to.append(static_cast<const std::byte*>(payload), sizeof(Payload));
  };
  return {stage_kind::map, kernels, list, "map", sizeof(Payload), result_bytes, usual_cost};
}

}  // namespace etl_like::detail

namespace etl_like::detail::device {

// Pushes their sum, converted to `result`. The GPU libraries define it.
void push_scaled_sum(program& p, std::span<const scaled_term> terms, dtype result, extents_ref shape);

}  // namespace etl_like::detail::device
