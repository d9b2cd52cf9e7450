// Matrix products that read a quantised weight as it is stored.
#pragma once

#include "etl_like/narrow/quantized.hpp"
#include "etl_like/narrow/tiles.hpp"
#include "etl_like/product/matmul.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <bool ToOutputs, class X>
auto narrow_product(const X& x, const narrow_weight& weight);

// It sums over the weight's terms, or else over its outputs. Each is the other's gradient.
template <bool ToOutputs>
struct narrow_product_op : external_op {
  narrow_weight weight;

  static const narrow_matrix& matrix_in(const void* payload) {
    return (*static_cast<const narrow_product_op* const*>(payload))->weight.matrix;
  }

  // The multiplier packs what the result's `lanes` move along: the rounded rows, or else the widened weight.
  template <int Rank>
  static constexpr cpu::tiled_operation on_tiles{
      dtype::float32,
      [](const void* payload) {
        constexpr axis_set rows = all_axes(Rank) - 1;
        cpu::product_form form{ToOutputs ? 1 : rows, ToOutputs ? rows : 1, 0,
                               ToOutputs ? matrix_in(payload).terms : matrix_in(payload).outputs};
        if (ToOutputs) form.row_multiple = cpu::narrow_tile_outputs;
        return form;
      },
      [](const void* payload, const cpu::product_tile& tile, cpu::multiplier& engine) {
        (ToOutputs ? cpu::multiply_to_outputs : cpu::multiply_to_terms)(matrix_in(payload), Rank, tile, engine);
      }};

  template <class Result, class X>
  static constexpr const void* tiles = &on_tiles<Result::rank>;

  // For `reference`, which rounds nothing, and whose operands are dense.
  template <class T, int Rank, class X>
  void operator()(const view<T, Rank>& out, const X& x) const {
    const index_t width = out.extent(-1), depth = x.extent(-1);
    for (index_t i = 0; i < out.size(); ++i) {
      T total = 0;
      for (index_t k = 0; k < depth; ++k)
        total +=
            x.data()[i / width * depth + k] * weight.matrix.value(ToOutputs ? i % width : k, ToOutputs ? k : i % width);
      out.data()[i] = total;
    }
  }

  template <int>
  auto gradient(const auto& g, const auto&, const auto&) const {
    return narrow_product<!ToOutputs>(g, weight);
  }
};

template <bool ToOutputs, class X>
auto narrow_product(const X& x, const narrow_weight& weight) {
  auto shape = x.shape();
  shape.back() = ToOutputs ? weight.matrix.outputs : weight.matrix.terms;
  return make_external<float>("matmul", shape, narrow_product_op<ToOutputs>{{}, weight}, cast_node<float>(x));
}

template <class W>
inline constexpr bool is_transposed_weight = false;
template <class Weight>
inline constexpr bool is_transposed_weight<transposed_weight<Weight>> = true;

// Whether a layer of X and W runs on the kernels for narrow weights.
template <class W, class... X>
concept narrow_beside = (is_quantized<W> || is_transposed_weight<W>) && W::space::is_host &&
                        std::same_as<common_t<W, X...>, float> && std::same_as<common_space_t<W, X...>, host>;

template <class W>
const narrow_weight& weight_in(const W& w) {
  if constexpr (is_quantized<W>) {
    return narrow_access::weight_of(w);
  } else {
    return narrow_access::weight_of(w.weight);
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// The product with a `quantized` matrix or its transpose, which is never stored widened. Where the sums run along the
/// weight's last axis, `x` may be rounded.
template <expression X, expression W>
  requires(X::rank > 0 && W::rank == 2 && detail::narrow_beside<W, X>)
auto matmul(const X& x, const W& w) {
  shape_t<X::rank> shape{};
  detail::product_shape(x.shape(), w.shape(), shape);
  return detail::narrow_product<detail::is_transposed_weight<W>>(x, detail::weight_in(w));
}

/// The same with the weight on the left.
template <expression W, expression X>
  requires(X::rank > 0 && W::rank == 2 && detail::narrow_beside<W, X> && !(X::rank == 2 && detail::narrow_beside<X, W>))
auto matmul(const W& w, const X& x) {
  shape_t<X::rank> shape{};
  detail::product_shape(w.shape(), x.shape(), shape);
  constexpr bool to_outputs = detail::is_quantized<W>;
  if constexpr (X::rank == 1) {
    return detail::narrow_product<to_outputs>(x, detail::weight_in(w));
  } else {
    return matrix_transpose(detail::narrow_product<to_outputs>(matrix_transpose(x), detail::weight_in(w)));
  }
}

}  // namespace etl_like::inline ETL_LIKE_ISA
