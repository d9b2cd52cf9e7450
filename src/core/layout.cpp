// The stride arithmetic of slices and reshapes.
#include "etl_like/core/layout.hpp"

#include <algorithm>
#include <cmath>

namespace etl_like::detail {

index_t range_length(index_t start, index_t stop, index_t step) {
  index_t distance = 0;
  if (step == 0 || __builtin_sub_overflow(stop, start, &distance))
    throw shape_error("arange: the step is 0 or the range is too long");
  return distance == 0 || (distance > 0) != (step > 0) ? 0 : (distance + (step > 0 ? -1 : 1)) / step + 1;
}

index_t range_length(double start, double stop, double step) {
  const double count = std::ceil((stop - start) / step);
  if (step == 0 || !(count < 0x1p63)) throw shape_error("arange: the step is 0 or the range is too long");
  return count > 0 ? static_cast<index_t>(count) : 0;
}

slice_range resolve_slice(index_t begin, index_t end, index_t step, index_t extent) {
  if (step == 0) throw shape_error("slice: the step must not be 0");
  const auto clamp = [&](index_t index) {
    return std::clamp<index_t>(index < 0 ? index + extent : index, step > 0 ? 0 : -1, step > 0 ? extent : extent - 1);
  };
  const index_t first = clamp(begin);
  const index_t count = step == 1 ? std::max<index_t>(clamp(end) - first, 0) : range_length(first, clamp(end), step);
  if (count == 0) return {0, 0, 1};
  return {first, count, count == 1 ? 1 : step};  // a lone element's step could overflow a stride
}

void resolve_reshape(const char* operation, extents_ref from, std::span<index_t> to) {
  const index_t count = checked_count(operation, from);
  shape_t<max_rank> storage{};
  const auto known = std::span(storage).first(to.size());
  std::ranges::replace_copy(to, known.begin(), -1, 1);
  const index_t rest = checked_count(operation, known);
  const auto unknown = std::ranges::count(to, -1);
  const bool fits = unknown == 0 ? rest == count : unknown == 1 && rest != 0 && count % rest == 0;
  if (!fits) throw_shape_error(operation, "cannot reshape {} to {}", from, to);
  if (unknown == 1) *std::ranges::find(to, -1) = count / rest;
}

bool restride(extents_ref shape, extents_ref strides, extents_ref new_shape, std::span<index_t> new_strides) {
  if (std::ranges::count(shape, 0) > 0) {
    std::ranges::fill(new_strides, 1);
    return true;
  }
  // From the last axis, old axes join an evenly strided stretch, and new axes are cut from it.
  std::size_t next = shape.size();
  index_t stretch = 1;
  index_t stride = 1;
  for (std::size_t axis = new_shape.size(); axis-- > 0;) {
    while (stretch % new_shape[axis] != 0) {
      if (shape[--next] == 1) continue;
      if (stretch == 1) stride = strides[next];
      if (strides[next] != stride * stretch) return false;
      stretch *= shape[next];
    }
    new_strides[axis] = stride;
    stride *= new_shape[axis];
    stretch /= new_shape[axis];
  }
  return true;
}

bool is_dense(extents_ref shape, extents_ref strides) {
  index_t expected = 1;
  bool dense = true;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    dense &= shape[axis] == 1 || strides[axis] == expected;
    expected *= shape[axis];
  }
  return dense || expected == 0;
}

}  // namespace etl_like::detail
