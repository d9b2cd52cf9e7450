// Repeats and grids, which are broadcasts in other shapes.
#pragma once

#include <tuple>

#include "etl_like/array/scan.hpp"
#include "etl_like/array/search.hpp"
#include "etl_like/array/take.hpp"
#include "etl_like/expr/generators.hpp"

namespace etl_like {

/// The order of a grid's first two axes.
enum class indexing {
  xy,  ///< The first vector runs along the rows, and the second down the columns.
  ij,  ///< Vector i runs along axis i.
};

}  // namespace etl_like

namespace etl_like::detail::inline ETL_LIKE_ISA {

inline index_t checked_product(const char* operation, index_t extent, index_t times) {
  if (times < 0) throw_shape_error(operation, "the count {} is negative", shape_t<1>{times});
  return checked_count(operation, shape_t<2>{extent, times});
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// Each slice of `x` along `Axis`, `times` times over: 1, 1, 2, 2.
template <int Axis = 0, expression E>
auto repeat(const E& x, index_t times) {
  constexpr int axis = detail::checked_axis<Axis, E::rank>();
  auto shape = x.shape();
  shape[axis] = detail::checked_product("repeat", shape[axis], times);
  const auto column = expand_dims<axis + 1>(+x);
  auto spread = column.shape();
  spread[axis + 1] = times;
  return reshape(broadcast_to(column, spread), shape);
}

/// The same, with a vector of one count for each slice. The counts are read at once.
template <int Axis = 0, expression E, expression Counts>
  requires(Counts::rank > 0)
auto repeat(const E& x, const Counts& counts) {
  static_assert(Counts::rank == 1 && std::is_integral_v<value_t<Counts>>,
                "etl_like: repeat takes a count, or a vector of integers");
  if (counts.size() != x.extent(Axis))
    detail::throw_shape_error("repeat", "the counts {} do not fit the axis of {}", counts.shape(), x.shape());
  const tensor<index_t, 1, detail::home_of_all<E, Counts>> own = saturate_cast<index_t>(counts);
  // The first running sum that overflows is negative.
  const auto ends = eval(cumsum<0>(own));
  if (any(own < 0 || ends < 0).item())
    detail::throw_shape_error("repeat",
                              any(own < 0).item() ? "a count is negative" : "the sum of the counts overflows");
  return take<Axis>(x, detail::owners(ends));
}

/// All of `x`, this many times over along each axis: 1, 2, 1, 2. As in NumPy, the counts go with the last axes, and
/// more of them than axes add axes at the front.
template <expression E, std::integral... Times>
auto tile(const E& x, Times... times) {
  constexpr int given = sizeof...(Times), rank = std::max(E::rank, given), added = rank - E::rank;
  static_assert(2 * rank <= max_rank, "etl_like: tile takes up to 6 axes; reshape those that do not repeat into one");
  shape_t<rank> shape{}, counts{};
  counts.fill(1);
  std::ranges::copy(detail::make_shape(times...), counts.end() - given);
  detail::reindexing<E::rank, 2 * rank> mapping;
  for (int axis = 0; axis < rank; ++axis) {
    const index_t extent = axis < added ? 1 : x.extent(axis - added);
    shape[axis] = detail::checked_product("tile", extent, counts[axis]);
    mapping.walk(2 * axis, mapping.no_axis, counts[axis]);
    mapping.walk(2 * axis + 1, axis < added ? mapping.no_axis : axis - added, extent);
  }
  detail::checked_count("tile", shape);
  return reshape(detail::reindex<detail::all_axes(2 * rank)>(+x, mapping), shape);
}

/// A tuple of the operands, each broadcast to the shape of them all.
template <expression... Es>
auto broadcast_arrays(const Es&... operands) {
  const auto shape = detail::broadcast_all("broadcast_arrays", operands.shape()...);
  return std::tuple{broadcast_to(operands, shape)...};
}

/// A tuple of coordinates on the grid of these vectors. Each has the grid's shape, and takes no memory.
template <indexing Order = indexing::xy, expression... Vs>
auto meshgrid(const Vs&... vectors) {
  static_assert(((Vs::rank == 1) && ...), "etl_like: meshgrid takes vectors; use reshape(x, -1)");
  constexpr int rank = sizeof...(Vs);
  constexpr auto axes =
      detail::axis_table<rank>([](int i) { return Order == indexing::xy && rank > 1 && i < 2 ? 1 - i : i; });
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return broadcast_arrays(along<axes[I], rank>(vectors)...);
  }(std::index_sequence_for<Vs...>{});
}

}  // namespace etl_like::inline ETL_LIKE_ISA
