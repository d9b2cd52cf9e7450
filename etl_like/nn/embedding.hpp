// Looking rows up in a table, and adding gradients back to them in a fixed order.
#pragma once

#include <vector>

#include "etl_like/nn/kernels.hpp"
#include "etl_like/nn/operands.hpp"

namespace etl_like::detail {

// A stable counting sort of the places of indices in [0, rows). Row r's places are result[i] for i from result[r] up
// to result[r + 1].
std::vector<index_t> places_by_row(extents_ref indices, index_t rows);

inline namespace ETL_LIKE_ISA {

// Each sum has one owner, so no atomics are needed.
template <class T>
struct scatter_add_body {
  const index_t* places;
  const T* dy;
  T* table;
  index_t width;

  template <int Rows>
  ETL_LIKE_FN ETL_LIKE_INLINE void at(index_t first, index_t, index_t column) const {
    for (index_t row = first; row < first + Rows; ++row) {
      T total = 0;
      for (index_t i = places[row]; i < places[row + 1]; ++i) total += dy[places[i] * width + column];
      table[row * width + column] = total;
    }
  }
};

struct scatter_add_op : on_dense_operands {
  static constexpr bool checks = true;

  template <class T, class Space, class DY, class Indices>
  void operator()(const view<T, 2, Space>& table, const DY& dy, const Indices& indices) const {
    const index_t rows = table.extent(0), width = table.extent(1);
    std::vector<index_t> order(static_cast<std::size_t>(indices.size()));
    Space::download(order.data(), indices.data(), order.size() * sizeof(index_t));
    order = places_by_row(order, rows);
    const auto places = allocate_view<index_t, Space>("embedding_backward", make_shape(order.size()));
    Space::upload(places.data(), order.data(), order.size() * sizeof(index_t));
    backend<Space>::each_pixel({rows, 1, width}, 1 + indices.size() / std::max<index_t>(rows, 1),
                               scatter_add_body<T>{places.data(), dy.data(), table.data(), width});
  }
};

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like::detail

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// The rows of `weight` [rows, width] at `indices`, whose shape gains a last axis. An index outside [0, rows) throws
/// `index_error` when evaluated.
template <expression Indices, expression W>
auto embedding(const Indices& indices, const W& weight) {
  static_assert(W::rank == 2, "etl_like: embedding takes indices and then weight [rows, width]");
  return take<0>(weight, detail::checked_indices("embedding", "index", indices, weight.extent(0)));
}

/// The gradient of `weight`, of which only the shape is read. A row's terms are added in the order of `indices`, so
/// the bits are those of a serial loop on every back end.
template <expression DY, expression Indices, expression W>
auto embedding_backward(const DY& dy, const Indices& indices, const W& weight) {
  static_assert(W::rank == 2 && detail::integer<value_t<Indices>>,
                "etl_like: embedding_backward takes dy, integer indices and weight [rows, width]");
  shape_t<Indices::rank + 1> shape{};
  *std::copy(indices.shape().begin(), indices.shape().end(), shape.begin()) = weight.extent(1);
  detail::require_shape("embedding_backward", "dy", dy.shape(), shape);
  return detail::cast_node<detail::layer_t<DY>>(
      detail::make_external<detail::working_t<DY>>("embedding_backward", weight.shape(), detail::scatter_add_op{},
                                                   detail::working(dy), detail::as_indices(indices)));
}

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
