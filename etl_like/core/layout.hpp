// Re-indexing: how slices, permutations and reshapes edit strides.
#pragma once

#include <array>
#include <span>

#include "etl_like/core/shape.hpp"

namespace etl_like::detail {

// An affine map from the indices of a rank-To result to those of its rank-From source.
template <int From, int To>
struct reindexing {
  static constexpr int no_axis = -1;

  shape_t<To> shape{};
  std::array<int, static_cast<std::size_t>(To)> source{};  // the source's axis that each axis walks, or no_axis
  shape_t<To> step{};
  shape_t<From> start{};

  constexpr void walk(int axis, int source_axis, index_t extent, index_t by = 1) {
    shape[axis] = extent;
    source[axis] = source_axis;
    step[axis] = by;
  }

  constexpr index_t offset(const shape_t<From>& old) const {
    index_t sum = 0;
    for (int axis = 0; axis < From; ++axis) sum += start[axis] * old[axis];
    return element_count(shape) == 0 ? 0 : sum;
  }

  constexpr shape_t<To> strides(const shape_t<From>& old) const {
    shape_t<To> result{};
    if constexpr (From > 0) {
      for (int axis = 0; axis < To; ++axis) result[axis] = source[axis] == no_axis ? 0 : step[axis] * old[source[axis]];
    }
    return result;
  }
};

struct slice_range {
  index_t start, extent, step;
};

// Python's rules: negative indices count from the end, and indices outside the axis are clamped.
slice_range resolve_slice(index_t begin, index_t end, index_t step, index_t extent);

// How many of start, start + step, ... come before stop.
index_t range_length(index_t start, index_t stop, index_t step);
index_t range_length(double start, double stop, double step);

// Fills in an extent of -1, and throws unless the element counts then agree.
void resolve_reshape(const char* operation, extents_ref from, std::span<index_t> to);

// The strides that read the same elements, in row-major order, in a new shape. False if there are none.
bool restride(extents_ref shape, extents_ref strides, extents_ref new_shape, std::span<index_t> new_strides);

bool is_dense(extents_ref shape, extents_ref strides);

}  // namespace etl_like::detail
