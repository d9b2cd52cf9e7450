// Gathers slices of a host array, of any element type.
#include <cstring>
#include <vector>

#include "etl_like/tensor/gather.hpp"

namespace etl_like::detail {

namespace {

// The offset, in elements, of the element at this place in row-major order.
index_t offset_of(index_t place, extents_ref shape, extents_ref strides) {
  index_t offset = 0;
  for (std::size_t axis = shape.size(); axis-- > 1; place /= shape[axis]) offset += place % shape[axis] * strides[axis];
  return shape.empty() ? 0 : offset + place * strides[0];
}

template <class Index>
struct gather {
  std::byte* result;
  const std::byte* x;
  index_t bytes, extent, stride;
  extents_ref outer_shape, outer_strides;
  std::span<const Index> indices;
  // A slice is `runs` runs of adjacent bytes.
  extents_ref run_shape, run_strides;
  index_t runs, run_bytes;

  // Slices [begin, end) of the result. A run of a known size is copied without a call.
  template <index_t Known>
  void copy_slices(index_t begin, index_t end) const {
    const index_t count = std::ssize(indices), size = Known > 0 ? Known : run_bytes, step = stride * bytes,
                  wrap = extent;
    std::byte* to = result + begin * runs * size;
    for (index_t outer = begin / count; outer * count < end; ++outer) {
      const std::byte* line = x + offset_of(outer, outer_shape, outer_strides) * bytes;
      const index_t first = std::max<index_t>(begin - outer * count, 0), last = std::min(end - outer * count, count);
      const auto copy = [&](index_t index, index_t offset) {
        std::memcpy(to, line + (index < 0 ? index + wrap : index) * step + offset, static_cast<std::size_t>(size));
        to += size;
      };
      const auto picked = indices.subspan(static_cast<std::size_t>(first), static_cast<std::size_t>(last - first));
      if (runs == 1) {
        for (const Index index : picked) copy(index, 0);
        continue;
      }
      for (const Index index : picked) {
        for (index_t run = 0; run < runs; ++run) copy(index, offset_of(run, run_shape, run_strides) * bytes);
      }
    }
  }

  void operator()(index_t begin, index_t end) const {
    switch (run_bytes) {
      case 1: return copy_slices<1>(begin, end);
      case 2: return copy_slices<2>(begin, end);
      case 4: return copy_slices<4>(begin, end);
      case 8: return copy_slices<8>(begin, end);
      default: return copy_slices<0>(begin, end);
    }
  }
};

// Runs `body` on [0, count), with threads if there are this many elements in all.
template <class Body>
void share_if_large(index_t count, index_t elements, const Body& body) {
  constexpr index_t least_tasks = 4;
  elements < least_tasks* cpu::current_tuning().task_elements ? body(0, count) : cpu::parallel_for(count, body);
}

template <class Index>
void take_with(void* result, const erased_array& x, int axis, const erased_array& given) {
  const index_t count = checked_count("take", given.shape);
  const auto* indices = static_cast<const Index*>(given.data);
  std::vector<Index> adjacent;
  if (!is_dense(given.shape, given.strides)) {
    for (index_t i = 0; i < count; ++i) adjacent.push_back(indices[offset_of(i, given.shape, given.strides)]);
    indices = adjacent.data();
  }
  const auto along = static_cast<std::size_t>(axis);
  share_if_large(count, count, [&](index_t begin, index_t end) {
    Index least = indices[begin], greatest = least;
    for (const Index index : std::span(indices + begin, indices + end)) {
      least = std::min(least, index);
      greatest = std::max(greatest, index);
    }
    for (const Index index : {least, greatest}) check_taken(index, axis, x.shape[along]);
  });

  std::size_t run_from = along + 1;
  while (!is_dense(x.shape.subspan(run_from), x.strides.subspan(run_from))) ++run_from;
  const extents_ref run_shape = x.shape.first(run_from).subspan(along + 1);
  const index_t runs = checked_count("take", run_shape),
                run_elements = checked_count("take", x.shape.subspan(run_from));
  const index_t slices = checked_count("take", x.shape.first(along)) * count,
                bytes = static_cast<index_t>(size_of(x.type));
  share_if_large(slices, slices * runs * run_elements,
                 gather<Index>{.result = static_cast<std::byte*>(result),
                               .x = static_cast<const std::byte*>(x.data),
                               .bytes = bytes,
                               .extent = x.shape[along],
                               .stride = x.strides[along],
                               .outer_shape = x.shape.first(along),
                               .outer_strides = x.strides.first(along),
                               .indices = {indices, indices + count},
                               .run_shape = run_shape,
                               .run_strides = x.strides.subspan(along + 1),
                               .runs = runs,
                               .run_bytes = run_elements * bytes});
}

}  // namespace

void take_on_host(void* result, const erased_array& x, int axis, const erased_array& indices) {
  visit_dtype(indices.type, [&]<class Index>(std::type_identity<Index>) {
    if constexpr (integer<Index>) take_with<Index>(result, x, axis, indices);
  });
}

}  // namespace etl_like::detail
