// The CPU's lowering: SIMD kernels for each stage, run tile by tile on TBB's threads.
#pragma once

#include "etl_like/cpu/reduce_kernel.hpp"
#include "etl_like/cpu/scan.hpp"

namespace etl_like::detail {

template <>
struct backend<host> {
  // Whether a costly subtree that repeats becomes a stage, whose result waits in a tile buffer.
  static constexpr bool shares_subtrees = true;

  // Becomes stage_type::kernels.
  template <class Stage>
  static constexpr const void* kernels() {
    return &cpu_kernels<Stage>::table;
  }

  // Stage i of the program has the i-th of these types.
  template <class... Stages>
  static void run(const program& p, stage_list<Stages...>) {
    cpu::run(p);
  }

  template <class... Stages>
  static explanation explain(const program& p, stage_list<Stages...>) {
    return cpu::explain(p);
  }

  // Replaces each element of a dense [outer, length, inner] array by the reduction of its line up to there.
  template <class Reducer, class T>
  static void scan(const Reducer& reducer, T* data, index_t outer, index_t length, index_t inner) {
    scan_lines(reducer, data, outer, length, inner);
  }
};

}  // namespace etl_like::detail
