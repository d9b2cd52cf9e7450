// The terms of a scaled sum whose count and types are run-time values, and the program that adds them.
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

struct strided_result {
  void* data;
  dtype type;
  extents_ref shape, strides;
};

// A sum is computed in float, unless a source or the result has 64 bits.
bool needs_double(std::span<const scaled_term> terms, dtype result);

// Throws unless there is a source, and a scale for each.
void check_term_count(std::size_t scales, std::size_t sources);
void check_term_shape(extents_ref first, extents_ref other);

// Makes `p` one stage that reads the terms, then `spare` unused operands, and writes `to`. The back end's scheduler
// then treats it as any formula: it tiles, gathers, threads, and takes a temporary if an overlap needs one.
void bind_terms(program& p, const stage_type& type, const void* payload, std::span<const scaled_term> terms, int spare,
                const strided_result& to);

// `kernels` is what backend::kernels would give.
stage_type terms_stage_type(const void* kernels, int payload_bytes, dtype result);

// The CPU kernel's payload is the span of terms.
void add_terms_on_host(const void* kernels, std::span<const scaled_term> terms, const strided_result& to);

}  // namespace etl_like::detail

namespace etl_like::detail::device {

// The GPU libraries define it.
void add_terms(std::span<const scaled_term> terms, const strided_result& to);

}  // namespace etl_like::detail::device
