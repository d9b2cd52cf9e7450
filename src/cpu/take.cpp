// Copies the elements that indices pick, for any element type.
#include <algorithm>

#include "../machine/indices.hpp"
#include "pieces.hpp"

namespace etl_like::detail::cpu {
namespace {

// Addresses, or their steps along an axis.
struct places {
  index_t to, table, indices;

  places operator+(const places& step) const { return {to + step.to, table + step.table, indices + step.indices}; }
};

struct axis_loop {
  index_t count;
  places step;
};

// Each index copies `run_bytes` adjacent bytes.
struct gather_plan {
  inline_vector<axis_loop, max_rank> loops;  // innermost first
  index_t run_bytes, step, extent;

  // A run of a known size is copied without a call.
  template <class Index, index_t Known>
  void copy_line(places at) const {
    const auto [count, next] = loops[0];
    const index_t size = Known > 0 ? Known : run_bytes, stride = step, length = extent;
    // A table that is looked up for adjacent elements, whose steps are then constants.
    if (Known > 0 && next.to == Known && next.table == 0 && next.indices == sizeof(Index) && stride == Known) {
#pragma GCC unroll 4
      for (index_t i = 0; i < count; ++i) {
        const index_t index = from_the_start(load<Index>(to_pointer(at.indices), i), length);
        std::memcpy(to_pointer(at.to) + i * Known, to_pointer(at.table) + index * Known, Known);
      }
      return;
    }
    for (index_t i = 0; i < count; ++i, at = at + next) {
      const index_t index = from_the_start(load<Index>(to_pointer(at.indices), 0), length);
      std::memcpy(to_pointer(at.to), to_pointer(at.table + index * stride), static_cast<std::size_t>(size));
    }
  }

  template <class Index>
  void copy(places at, int loop) const {
    if (loop > 0) {
      for (index_t i = 0; i < loops[loop].count; ++i, at = at + loops[loop].step) copy<Index>(at, loop - 1);
      return;
    }
    switch (run_bytes) {
      case 1: return copy_line<Index, 1>(at);
      case 2: return copy_line<Index, 2>(at);
      case 4: return copy_line<Index, 4>(at);
      case 8: return copy_line<Index, 8>(at);
      case 12: return copy_line<Index, 12>(at);
      case 16: return copy_line<Index, 16>(at);
      default: return copy_line<Index, 0>(at);
    }
  }
};

}  // namespace

void gather_box(const source& take, const access& to, const box& part, std::span<const int> order) {
  const access& indices = take.parts[0].at;
  gather_plan plan{{}, take.bytes, take.step, take.extent};
  places at{to.origin, take.at.origin, indices.origin};
  for (const int axis : order) {
    const places step{to.strides[axis], take.at.strides[axis], indices.strides[axis]};
    const index_t first = part.first[axis], count = part.count[axis];
    at = at + places{first * step.to, first * step.table, first * step.indices};
    if (step.indices == 0 && step.to == plan.run_bytes && step.table == plan.run_bytes) {
      plan.run_bytes *= count;
    } else if (count > 1) {
      plan.loops.push_back({count, step});
    }
  }
  if (plan.loops.empty()) plan.loops.push_back({1, {}});
  if (plan.loops[0].count <= tiny_row)
    std::swap(plan.loops[0], *std::ranges::max_element(plan.loops, {}, &axis_loop::count));
  visit_integer(take.own->external().index_type,
                [&]<class Index>(std::type_identity<Index>) { plan.copy<Index>(at, plan.loops.size() - 1); });
}

}  // namespace etl_like::detail::cpu
