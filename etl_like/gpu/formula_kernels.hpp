// The kernels that a set of stages is compiled to.
#pragma once

#include "etl_like/gpu/program_kernel.hpp"
#include "etl_like/gpu/row_kernel.hpp"

namespace etl_like::detail::device {

template <class Body>
const void* entry_point() {
  static_assert(sizeof(Body) == sizeof(table));
  return reinterpret_cast<const void*>(&kernel<Body>);
}

template <class... Kinds>
const formula_kernels* kernels_for(stage_list<Kinds...>) {
  static const formula_kernels kernels = [] {
    formula_kernels own{entry_point<program_body<Kinds...>>(), nullptr, row_tile_of<Kinds...>, may_fuse<Kinds...>};
    if constexpr ((facts_of<Kinds>.runs_on_rows || ...)) own.rows = entry_point<row_body<Kinds...>>();
    return own;
  }();
  return &kernels;
}

}  // namespace etl_like::detail::device
