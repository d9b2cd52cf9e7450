// Shapes, sets of axes and broadcasting.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>

#include "etl_like/core/element.hpp"
#include "etl_like/core/error.hpp"

namespace etl_like {

/// The highest rank of a tensor or expression.
inline constexpr int max_rank = 12;

/// One extent, stride or index for each axis.
template <int Rank>
using shape_t = std::array<index_t, static_cast<std::size_t>(Rank)>;

namespace detail {

// A set of axes. Bit 0 is the last axis, so broadcasting to a higher rank leaves a set as it is.
using axis_set = unsigned;

constexpr axis_set all_axes(int rank) { return (1U << rank) - 1; }
constexpr bool contains(axis_set set, int bit) { return ((set >> bit) & 1U) != 0; }

template <int Axis, int Rank>
consteval int checked_axis() {
  static_assert(-Rank <= Axis && Axis < Rank, "etl_like: axis out of range; use an axis from -rank to rank - 1");
  return Axis < -Rank || Axis >= Rank ? 0 : Axis < 0 ? Axis + Rank : Axis;
}

// No axes means all of them.
template <int Rank, int... Axes>
consteval axis_set checked_axes() {
  constexpr axis_set set = (0U | ... | ((1U << Rank) >> (1 + checked_axis<Axes, Rank>())));
  static_assert(std::popcount(set) == sizeof...(Axes), "etl_like: an axis is repeated; name each axis once");
  return sizeof...(Axes) == 0 ? all_axes(Rank) : set;
}

template <std::size_t Rank>
constexpr index_t element_count(const std::array<index_t, Rank>& shape) {
  index_t count = 1;
  for (const index_t extent : shape) count *= extent;
  return count;
}

// `==` on arrays calls memcmp, which takes as long as a tiny statement does.
template <std::size_t Rank>
constexpr bool same_values(const std::array<index_t, Rank>& a, const std::array<index_t, Rank>& b) {
  bool same = true;
  for (std::size_t axis = 0; axis != Rank; ++axis) same &= a[axis] == b[axis];
  return same;
}

// The element count. Throws if an extent is negative, or if the product of the non-zero ones overflows in bytes.
index_t checked_count(const char* operation, extents_ref shape, std::size_t element_bytes = 1);

// An axis number in [0, rank), from one that may count from the end.
std::size_t runtime_axis(const char* operation, index_t axis, int rank);

inline void check_position(extents_ref position, extents_ref shape) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (position[axis] < 0 || position[axis] >= shape[axis])
      throw_index_error("at", position[axis], static_cast<index_t>(axis), shape[axis]);
  }
}

// An index in [0, extent), from one that may count from the end.
inline index_t wrapped_index(index_t index, index_t extent, int axis = 0, const char* operation = "operator[]") {
  if (index < -extent || index >= extent) throw_index_error(operation, index, axis, extent);
  return index < 0 ? index + extent : index;
}

// Unsigned values past the signed range turn negative here, and checked_count refuses those.
template <std::integral... Extents>
constexpr shape_t<sizeof...(Extents)> make_shape(Extents... extents) {
  return {static_cast<index_t>(extents)...};
}

// Row-major, in elements. `strides` may be longer than `shape`.
constexpr void set_dense_strides(extents_ref shape, std::span<index_t> strides) {
  index_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= shape[axis] > 0 ? shape[axis] : 1;
  }
}

template <std::size_t Rank>
constexpr std::array<index_t, Rank> dense_strides(const std::array<index_t, Rank>& shape) {
  std::array<index_t, Rank> strides{};
  set_dense_strides(shape, strides);
  return strides;
}

// Throws shape_error, as in "dense: bias has the shape [3], but needs [4]".
void require_shape(const char* operation, const char* name, extents_ref shape, extents_ref needed);

// Widens `result`, whose rank is the higher, to the shape that both broadcast to.
void broadcast_into(const char* operation, std::span<index_t> result, extents_ref other, bool other_is_first);

// Throws unless `source` broadcasts to exactly `target`.
void check_broadcasts_to(const char* operation, extents_ref source, extents_ref target);

template <std::size_t A, std::size_t B>
inline std::array<index_t, (A > B ? A : B)> broadcast_shapes(const char* operation, const std::array<index_t, A>& a,
                                                             const std::array<index_t, B>& b) {
  if constexpr (B == 0) {
    return a;
  } else if constexpr (A == 0) {
    return b;
  } else if constexpr (A < B) {
    auto result = b;
    broadcast_into(operation, result, a, true);
    return result;
  } else {
    auto result = a;
    bool equal = true;
    for (std::size_t axis = 0; axis < B; ++axis) equal &= a[A - B + axis] == b[axis];
    if (!equal) broadcast_into(operation, result, b, false);
    return result;
  }
}

}  // namespace detail
}  // namespace etl_like
