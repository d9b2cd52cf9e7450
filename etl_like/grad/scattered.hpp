// Writing at indices, as an expression with a gradient.
#pragma once

#include "etl_like/etl_like.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <int Axis, scatter_plan::by Rule, bounds Bounds>
struct scatter_op : on_dense_operands {
  static constexpr bool checks = Bounds == bounds::unknown, adds = Rule != scatter_plan::by::assigning;
  static constexpr const char* name = adds ? "scatter_add" : "assign";

  template <class T, int Rank, class Space, class Indices, class Values>
  void operator()(const view<T, Rank, Space>& out, const view<const T, Rank, Space>& table, const Indices& indices,
                  const Values& values) const {
    if (checks && !indices.empty()) check_indices(name, indices, Axis, table.extent(Axis));
    Space::copy(out.data(), table.data(), static_cast<std::size_t>(out.size()) * sizeof(T));
    scatter_densely<Axis>(name, Rule, out, indices, values);
  }

  template <int I, class G, class Indices>
  auto gradient(const G& g, const auto&, const auto&, const Indices& indices, const auto&) const {
    if constexpr (I == 0 && adds) {
      return g;
    } else if constexpr (I == 0) {
      return scattered<Axis, Rule, Bounds>(g, indices, 0);
    } else if constexpr (adds) {
      return slices_taken<Axis, Bounds>(g, indices);
    } else {
      // Of the values for one place, the last stays.
      const auto turn = flat_index(name, indices.shape());
      const auto stays =
          slices_taken<0, Bounds>(scattered<0, Rule, Bounds>(zeros<index_t>(g.extent(Axis)), indices, turn), indices) ==
          turn;
      constexpr auto laid = axis_table<G::rank - 1 + Indices::rank>(
          [](int axis) { return Axis <= axis && axis < Axis + Indices::rank ? axis - Axis : -1; });
      return where(rearrange<laid>(stays), slices_taken<Axis, Bounds>(g, indices), 0);
    }
  }
};

template <int Axis, scatter_plan::by Rule, bounds Bounds, class Table, class Indices, class Values>
auto scattered(const Table& table, const Indices& indices, const Values& values) {
  using T = value_t<Table>;
  using op = scatter_op<Axis, Rule, Bounds>;
  require_integer_indices<value_t<Indices>>();
  static_assert(kind_of<own_type_t<Values>> <= kind_of<T>,
                "etl_like: this assigns to a lower kind of number; use etl_like::cast");
  const auto terms = cast<T>(value_node<T>(values));
  check_alignment<Table::rank - 1 + Indices::rank, std::remove_const_t<decltype(terms)>>();
  const auto shape = shape_taken<Axis>(table, indices);
  check_broadcasts_to(op::name, terms.shape(), shape);
  if constexpr (home_of_all<Table, Indices>::is_host || Bounds == bounds::known) {
    return make_external<T>(op::name, table.shape(), op{}, table, as_indices(indices), broadcast_to(terms, shape));
  } else {
    return scattered<Axis, Rule, bounds::known>(table, in_bounds(op::name, indices, Axis, table.extent(Axis)), values);
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
