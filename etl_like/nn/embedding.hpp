// Looking rows up in a table, and adding gradients back to them in a fixed order.
#pragma once

#include "etl_like/nn/kernels.hpp"
#include "etl_like/nn/operands.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

struct embedding_gradient_op : on_dense_operands {
  template <class T, class Space, class DY, class Indices>
  void operator()(const view<T, 2, Space>& table, const DY& dy, const Indices& indices) const {
    clear(table);
    scatter_densely<0>("embedding_backward", scatter_plan::by::adding_in_order, table, indices, dy);
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// The rows of `weight` [rows, width] at `indices`, whose shape gains a last axis. An index outside [0, rows) throws
/// `index_error` when evaluated.
template <expression Indices, expression W>
auto embedding(const Indices& indices, const W& weight) {
  static_assert(W::rank == 2, "etl_like: embedding takes indices and then weight [rows, width]");
  const auto rows = detail::checked_indices("embedding", "index", indices, weight.extent(0));
  if constexpr (detail::is_quantized<W>) {
    return detail::widened(weight, expand_dims<-1>(rows),
                           detail::flat_index("embedding", shape_t<1>{weight.extent(1)}));
  } else {
    return detail::slices_taken<0, detail::bounds::known>(weight, rows);
  }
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
  return detail::cast_node<detail::layer_t<DY>>(detail::make_external<detail::working_t<DY>>(
      "embedding_backward", weight.shape(), detail::embedding_gradient_op{}, detail::working(dy),
      detail::checked_indices("embedding_backward", "index", indices, weight.extent(0))));
}

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
