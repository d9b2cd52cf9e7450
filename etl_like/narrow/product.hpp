// Matrix products that read a quantised weight as it is stored.
#pragma once

#include "etl_like/narrow/on_gpu.hpp"
#include "etl_like/narrow/quantized.hpp"
#include "etl_like/narrow/tiles.hpp"
#include "etl_like/product/matmul.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <bool ToOutputs, class Space, class X>
auto narrow_product(const X& x, const narrow_weight& weight);

// It sums over the weight's terms, or else over its outputs. Each is the other's gradient.
template <bool ToOutputs, class Space>
struct narrow_product_op : external_op {
  narrow_weight weight;

  static bool accepts(extents_ref shape, extents_ref strides) { return Space::is_host || is_dense(shape, strides); }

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
  static constexpr auto tiles = tiles_if<Space::is_host>(&on_tiles<Result::rank>);

  template <int Rank, class X>
    requires(!Space::is_host)
  void operator()(const view<float, Rank, Space>& out, const X& x) const {
    device::multiply_narrow(weight.matrix, ToOutputs, x.data(), out.size() / out.extent(-1), out.data());
  }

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
    return narrow_product<!ToOutputs, Space>(g, weight);
  }
};

template <bool ToOutputs, class Space, class X>
auto narrow_product(const X& x, const narrow_weight& weight) {
  auto shape = x.shape();
  shape.back() = ToOutputs ? weight.matrix.outputs : weight.matrix.terms;
  return make_external<float>("matmul", shape, narrow_product_op<ToOutputs, Space>{{}, weight}, cast_node<float>(x));
}

template <class W>
inline constexpr bool is_transposed_weight = false;
template <class Weight>
inline constexpr bool is_transposed_weight<transposed_weight<Weight>> = true;

// Whether a layer of X and W runs on the kernels for narrow weights.
template <class W, class... X>
concept narrow_beside = (is_quantized<W> || is_transposed_weight<W>) && std::same_as<common_t<W, X...>, float> &&
                        std::same_as<home_of_all<X...>, typename W::space>;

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
  return detail::narrow_product<detail::is_transposed_weight<W>, typename W::space>(x, detail::weight_in(w));
}

/// The same with the weight on the left.
template <expression W, expression X>
  requires(X::rank > 0 && W::rank == 2 && detail::narrow_beside<W, X> && !(X::rank == 2 && detail::narrow_beside<X, W>))
auto matmul(const W& w, const X& x) {
  shape_t<X::rank> shape{};
  detail::product_shape(w.shape(), x.shape(), shape);
  constexpr bool to_outputs = detail::is_quantized<W>;
  if constexpr (X::rank == 1) {
    return detail::narrow_product<to_outputs, typename W::space>(x, detail::weight_in(w));
  } else {
    return matrix_transpose(
        detail::narrow_product<to_outputs, typename W::space>(matrix_transpose(x), detail::weight_in(w)));
  }
}

}  // namespace etl_like::inline ETL_LIKE_ISA
