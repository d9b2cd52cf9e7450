// Copies the elements that indices pick, for any element type.
#include "take.hpp"

#include <algorithm>

#include "../machine/indices.hpp"
#include "loop_nest.hpp"

namespace etl_like::detail::cpu {

gather_loop::gather_loop(const stage& take, std::span<const axis> axes, index_t step, index_t extent)
    : index_type_(take.external().index_type), run_bytes_(take.type->result_bytes), step_(step), extent_(extent) {
  for (const axis& next : axes) {
    const auto continues = [&](const axis& inner) {
      return next.step.table == inner.step.table * inner.count && next.step.to == inner.step.to * inner.count &&
             next.step.indices == inner.step.indices * inner.count;
    };
    if (next.count == 1) continue;
    if (next.step.indices == 0 && next.step.to == run_bytes_ && next.step.table == run_bytes_) {
      run_bytes_ *= next.count;
    } else if (!loops_.empty() && continues(loops_.back())) {
      loops_.back().count *= next.count;
    } else {
      loops_.push_back(next);
    }
  }
  if (loops_.empty()) loops_.push_back({1, {}});
  if (loops_[0].count <= tiny_row) std::swap(loops_[0], *std::ranges::max_element(loops_, {}, &axis::count));
}

// A run of a known size is copied without a call.
template <class Index, index_t Known>
void gather_loop::copy_line(places at) const {
  const auto [count, next] = loops_[0];
  const index_t size = Known > 0 ? Known : run_bytes_, stride = step_, length = extent_;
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
void gather_loop::copy(places at, int loop) const {
  if (loop > 0) {
    for (index_t i = 0; i < loops_[loop].count; ++i, at = at + loops_[loop].step) copy<Index>(at, loop - 1);
    return;
  }
  switch (run_bytes_) {
    case 1: return copy_line<Index, 1>(at);
    case 2: return copy_line<Index, 2>(at);
    case 4: return copy_line<Index, 4>(at);
    case 8: return copy_line<Index, 8>(at);
    case 12: return copy_line<Index, 12>(at);
    case 16: return copy_line<Index, 16>(at);
    case 24: return copy_line<Index, 24>(at);
    default: return copy_line<Index, 0>(at);
  }
}

void gather_loop::run(places at) const {
  visit_integer(index_type_, [&]<class Index>(std::type_identity<Index>) { copy<Index>(at, loops_.size() - 1); });
}

}  // namespace etl_like::detail::cpu
