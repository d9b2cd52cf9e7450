// The run-time checks on shapes.
#include "etl_like/core/shape.hpp"

#include <algorithm>

namespace etl_like::detail {

index_t checked_count(const char* operation, extents_ref shape, std::size_t element_bytes) {
  auto bytes = static_cast<index_t>(element_bytes);
  index_t count = 1;
  for (const index_t extent : shape) {
    if (extent < 0) throw_shape_error(operation, "the shape {} has a negative extent", shape);
    if (__builtin_mul_overflow(bytes, std::max<index_t>(extent, 1), &bytes)) {
      throw_shape_error(operation, "the size of the shape {} overflows 64 bits", shape);
    }
    count *= extent;
  }
  return count;
}

std::size_t runtime_axis(const char* operation, index_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    throw index_error(std::string(operation) + ": axis " + std::to_string(axis) + " is out of range for rank " +
                      std::to_string(rank));
  }
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

void broadcast_into(const char* operation, std::span<index_t> result, extents_ref other, bool other_is_first) {
  const auto tail = result.last(other.size());
  if (!std::ranges::equal(tail, other, [](index_t a, index_t b) { return a == b || a == 1 || b == 1; })) {
    const extents_ref own = result;
    throw_shape_error(operation, "cannot broadcast {} with {}", other_is_first ? other : own,
                      other_is_first ? own : other);
  }
  for (std::size_t axis = 0; axis < other.size(); ++axis) {
    if (tail[axis] == 1) tail[axis] = other[axis];
  }
  checked_count(operation, result);
}

void check_broadcasts_to(const char* operation, extents_ref source, extents_ref target) {
  if (!std::ranges::equal(source, target.last(source.size()), [](index_t a, index_t b) { return a == b || a == 1; })) {
    throw_shape_error(operation, "cannot broadcast {} to {}", source, target);
  }
}

void require_shape(const char* operation, const char* name, extents_ref shape, extents_ref needed) {
  if (std::equal(shape.begin(), shape.end(), needed.begin(), needed.end())) return;
  throw_shape_error(operation, (name + std::string(" has the shape {}, but needs {}")).c_str(), shape, needed);
}

}  // namespace etl_like::detail
