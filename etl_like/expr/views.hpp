// The view functions. On a tensor or view each gives a view of the same elements; on an expression, an expression.
#pragma once

#include "etl_like/expr/build.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class T, int Rank, class Space, axis_set Varying>
using view_varying =
    std::conditional_t<Varying == all_axes(Rank), view<T, Rank, Space>, thin_view<T, Rank, Space, Varying>>;

template <axis_set Varying, class E, int From, int To>
auto reindex(E&& x, const reindexing<From, To>& mapping) {
  static_assert(To <= max_rank, "etl_like: the rank must be from 0 to etl_like::max_rank");
  if constexpr (requires { std::forward<E>(x).reindexed(mapping); }) {
    return x.reindexed(mapping);
  } else if constexpr (stored<E>) {
    using result =
        view_varying<std::remove_pointer_t<decltype(x.data())>, To, typename std::remove_cvref_t<E>::space, Varying>;
    return result(x.data() + mapping.offset(x.strides()), mapping.shape, mapping.strides(x.strides()), x.owner());
  } else {
    return reindex_node<To, Varying, node_t<E>>(mapping, as_node(std::forward<E>(x)));
  }
}

consteval bool swaps_two_axes(const auto& sources) { return sources.size() == 2 && sources[0] == 1 && sources[1] == 0; }

// Axis i of the result walks axis sources[i] of x, or is a new axis of extent 1 if that is negative.
template <auto Sources, class E>
auto rearrange(E&& x) {
  constexpr int rank = static_cast<int>(Sources.size());
  constexpr axis_set varying = [] {
    axis_set set = 0;
    for (const int source : Sources) {
      set = 2 * set + (source >= 0 && contains(varying_of<std::remove_cvref_t<E>>(), rank_of<E> - 1 - source) ? 1 : 0);
    }
    return set;
  }();
  reindexing<rank_of<E>, rank> mapping;
  constexpr auto sources = Sources;
  for (int axis = 0; axis < rank; ++axis)
    mapping.walk(axis, sources[axis], sources[axis] < 0 ? 1 : x.shape()[sources[axis]]);
  using source = std::remove_cvref_t<E>;
  if constexpr (is_quantized<source> && rank_of<E> == 2 && swaps_two_axes(sources)) {
    return quantized_nodes<source>::transposed(x, mapping);
  } else {
    return reindex<varying>(std::forward<E>(x), mapping);
  }
}

template <auto Sources, class E>
  requires is_fixed<std::remove_cvref_t<E>>
ETL_LIKE_INLINE auto rearrange(E&& x) {
  return rearrange_at_once<Sources>(x);
}

template <int Rank, class F>
consteval auto axis_table(F source_of) {
  std::array<int, static_cast<std::size_t>(Rank)> table{};
  for (int axis = 0; axis < Rank; ++axis) table[axis] = source_of(axis);
  return table;
}

template <class E>
reindexing<rank_of<E>, rank_of<E>> same_indexing(const E& x) {
  reindexing<rank_of<E>, rank_of<E>> mapping;
  for (int axis = 0; axis < rank_of<E>; ++axis) mapping.walk(axis, axis, x.shape()[axis]);
  return mapping;
}

template <class E>
inline constexpr axis_set varying_v = varying_of<std::remove_cvref_t<E>>();

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// Axis i of the result is axis `Axes[i]` of `x`.
template <int... Axes, expression E>
auto permute(E&& x) {
  static_assert(sizeof...(Axes) == rank_of<E>, "etl_like: permute needs every axis, once each");
  static_cast<void>(detail::checked_axes<rank_of<E>, Axes...>());
  return detail::rearrange<std::array<int, sizeof...(Axes)>{detail::checked_axis<Axes, rank_of<E>>()...}>(
      std::forward<E>(x));
}

/// Reverses the order of the axes.
template <expression E>
auto transpose(E&& x) {
  constexpr auto sources = detail::axis_table<rank_of<E>>([](int axis) { return rank_of<E> - 1 - axis; });
  return detail::rearrange<sources>(std::forward<E>(x));
}

/// Moves axis `From` to the place `To`, and keeps the order of the others.
template <int From, int To, expression E>
auto moveaxis(E&& x) {
  constexpr int from = detail::checked_axis<From, rank_of<E>>(), to = detail::checked_axis<To, rank_of<E>>();
  constexpr auto sources = detail::axis_table<rank_of<E>>([](int axis) {
    const int among_the_others = axis - (axis > to ? 1 : 0);
    return axis == to ? from : among_the_others + (among_the_others >= from ? 1 : 0);
  });
  return detail::rearrange<sources>(std::forward<E>(x));
}

/// Inserts an axis of extent 1, which becomes axis `Axis` of the result.
template <int Axis, expression E>
auto expand_dims(E&& x) {
  constexpr int added = detail::checked_axis<Axis, rank_of<E> + 1>();
  constexpr auto sources =
      detail::axis_table<rank_of<E> + 1>([](int axis) { return axis == added ? -1 : axis - (axis > added ? 1 : 0); });
  return detail::rearrange<sources>(std::forward<E>(x));
}

/// Removes axis `Axis`. Throws `shape_error` unless its extent is 1.
template <int Axis, expression E>
auto squeeze(E&& x) {
  constexpr int removed = detail::checked_axis<Axis, rank_of<E>>();
  if (x.shape()[removed] != 1)
    detail::throw_shape_error("squeeze", "axis {} of {} does not have extent 1", shape_t<1>{removed}, x.shape());
  constexpr auto sources =
      detail::axis_table<rank_of<E> - 1>([](int axis) { return axis + (axis >= removed ? 1 : 0); });
  return detail::rearrange<sources>(std::forward<E>(x));
}

/// Lays a vector on axis `Axis` of a result of rank `Rank`, whose other extents are 1.
template <int Axis, int Rank, expression E>
auto along(E&& x) {
  static_assert(rank_of<E> == 1, "etl_like: along takes a vector; use expand_dims or reshape for other ranks");
  constexpr int placed = detail::checked_axis<Axis, Rank>();
  constexpr auto sources = detail::axis_table<Rank>([](int axis) { return axis == placed ? 0 : -1; });
  return detail::rearrange<sources>(std::forward<E>(x));
}

/// Python's `begin:end:step` on axis `Axis`: negative indices count from the end, and those outside are clamped.
template <int Axis, expression E>
auto slice(E&& x, index_t begin, index_t end, index_t step = 1) {
  constexpr int axis = detail::checked_axis<Axis, rank_of<E>>();
  const auto range = detail::resolve_slice(begin, end, step, x.shape()[axis]);
  auto mapping = detail::same_indexing(x);
  mapping.start[axis] = range.start;
  mapping.walk(axis, axis, range.extent, range.step);
  return detail::reindex<detail::varying_v<E>>(std::forward<E>(x), mapping);
}

/// Reverses the elements along `Axes`, or along every axis if none is named.
template <int... Axes, expression E>
auto flip(E&& x) {
  constexpr detail::axis_set flipped = detail::checked_axes<rank_of<E>, Axes...>();
  auto mapping = detail::same_indexing(x);
  for (int axis = 0; axis < rank_of<E>; ++axis) {
    if (!detail::contains(flipped, rank_of<E> - 1 - axis)) continue;
    mapping.start[axis] = mapping.shape[axis] - 1;
    mapping.step[axis] = -1;
  }
  return detail::reindex<detail::varying_v<E>>(std::forward<E>(x), mapping);
}

/// Each run of `size` neighbours along `Axis`, which keeps one index for each run; a new last axis walks the run.
/// Nothing is copied. Throws `shape_error` unless `size` is from 0 to the extent.
template <int Axis, expression E>
auto sliding_window(E&& x, index_t size) {
  constexpr int rank = rank_of<E>, along = detail::checked_axis<Axis, rank>();
  if (size < 0 || size > x.shape()[along])
    detail::throw_shape_error("sliding_window", "a window of {} does not fit in {}", shape_t<1>{size}, x.shape());
  detail::reindexing<rank, rank + 1> mapping;
  for (int axis = 0; axis < rank; ++axis) mapping.walk(axis, axis, x.shape()[axis] - (axis == along ? size - 1 : 0));
  mapping.walk(rank, along, size);
  detail::checked_count("sliding_window", mapping.shape);
  constexpr detail::axis_set varying = detail::varying_v<E>;
  return detail::reindex<2 * varying + (detail::contains(varying, rank - 1 - along) ? 1 : 0)>(std::forward<E>(x),
                                                                                              mapping);
}

/// Repeats `x` to fill `shape`, without copying. Assigning to the result throws `shape_error` if elements repeat.
template <expression E, std::size_t Rank>
auto broadcast_to(E&& x, const std::array<index_t, Rank>& shape) {
  constexpr int added = static_cast<int>(Rank) - rank_of<E>;
  static_assert(added >= 0, "etl_like: broadcast_to cannot lower the rank; give at least as many extents as x has");
  detail::checked_count("broadcast_to", shape);
  detail::check_broadcasts_to("broadcast_to", x.shape(), shape);
  detail::reindexing<rank_of<E>, static_cast<int>(Rank)> mapping;
  for (int axis = 0; axis < static_cast<int>(Rank); ++axis) {
    mapping.walk(axis, axis >= added && x.shape()[axis - added] != 1 ? axis - added : -1, shape[axis]);
  }
  return detail::reindex<detail::varying_v<E>>(std::forward<E>(x), mapping);
}

/// The same, from extents.
template <expression E, std::integral... Extents>
auto broadcast_to(E&& x, Extents... extents) {
  return broadcast_to(std::forward<E>(x), detail::make_shape(extents...));
}

}  // namespace etl_like::inline ETL_LIKE_ISA
