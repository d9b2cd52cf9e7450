// Convolution in one and two dimensions, and its transpose.
#pragma once

#include "etl_like/nn/kernels.hpp"
#include "etl_like/nn/operands.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <conv_pass Pass>
struct conv_op : on_dense_operands {
  convolution plan;

  template <class Space>
  static constexpr bool takes_first_as_it_lies = Space::is_host && Pass == conv_pass::forward;

  static const convolution& plan_in(const void* payload) { return static_cast<const conv_op*>(payload)->plan; }

  template <class T, class W>
  static constexpr cpu::tiled_operation on_tiles{
      dtype_of<T>, [](const void* payload) { return cpu::form_of(plan_in(payload), Pass); },
      [](const void* payload, const cpu::product_tile& tile, cpu::multiplier& engine) {
        const factor_types types{dtype_of<T>, dtype_of<W>, dtype_of<T>};
        Pass == conv_pass::forward ? cpu::convolve(plan_in(payload), types, tile, engine)
                                   : cpu::convolve_to_input(plan_in(payload), types, tile, engine);
      }};

  template <class Result, class A, class B>
  static constexpr auto tiles =
      tiles_if<(Result::space::is_host && Pass != conv_pass::to_weight)>(&on_tiles<value_t<Result>, value_t<B>>);

  template <class T, class Space, class A, class B>
  void operator()(const view<T, 4, Space>& out, const A& a, const B& b) const {
    if (plan.images == 0) return clear(out);
    if constexpr (!std::same_as<value_t<B>, T>) {
      (*this)(out, a, stored_form<Space>(cast<T>(b)));
    } else if constexpr (!Space::is_host) {
      convolve_in(Space{}, plan, Pass, a.data(), b.data(), out.data());
    } else if constexpr (Pass == conv_pass::to_weight) {
      cpu::convolve_to_weight(plan, a.data(), b.data(), out.data());
    } else {
      cpu::convolve_whole(on_tiles<T, T>, plan, this, out.shape(), out.data(), a.data(), b.data());
    }
  }

  // Each pass's gradients are the two other passes.
  template <int I>
  auto gradient(const auto& g, const auto&, const auto& a, const auto& b) const {
    constexpr conv_pass forward = conv_pass::forward, to_input = conv_pass::to_input, to_weight = conv_pass::to_weight;
    if constexpr (I == 0 && Pass == to_weight) {
      return convolved<forward>("conv2d", plan, a.shape(), b, g);
    } else if constexpr (I == 0) {
      return convolved<Pass == forward ? to_input : forward>("conv2d", plan, a.shape(), g, b);
    } else if constexpr (Pass == forward) {
      return convolved<to_weight>("conv2d", plan, b.shape(), g, a);
    } else {
      return convolved<Pass == to_input ? to_weight : to_input>("conv2d", plan, b.shape(), a, g);
    }
  }
};

// The forward pass with quantised filters, on the host.
template <class Weight>
struct narrow_conv_op : external_op {
  convolution plan;
  Weight filters;

  static const narrow_conv_op& in(const void* payload) { return **static_cast<const narrow_conv_op* const*>(payload); }

  static constexpr cpu::tiled_operation on_tiles{
      dtype::float32,
      [](const void* payload) {
        cpu::product_form form = cpu::form_of(in(payload).plan, conv_pass::forward);
        form.row_multiple = cpu::narrow_tile_outputs;
        return form;
      },
      [](const void* payload, const cpu::product_tile& tile, cpu::multiplier& engine) {
        cpu::convolve(in(payload).plan, weight_in(in(payload).filters).matrix, tile, engine);
      }};

  template <class Result, class X>
  static constexpr const void* tiles = &on_tiles;

  // For `reference`.
  template <class T, class X>
  void operator()(const view<T, 4>& out, const X& x) const {
    conv_op<conv_pass::forward>{{}, plan}(out, x, dense_form<host>(cast<T>(filters)));
  }

  template <int>
  auto gradient(const auto& g, const auto& y, const auto& x) const {
    return conv_op<conv_pass::forward>{{}, plan}.gradient<0>(g, y, x, filters);
  }
};

// The sums, not yet rounded to the layer's type. Others are the layer's further operands.
template <conv_pass Pass, class... Others, class A, class B>
auto convolved(const char* name, const convolution& plan, const shape_t<4>& shape, const A& a, const B& b) {
  static_assert(floating<layer_t<A, B, Others...>>,
                "etl_like: a convolution takes real numbers; convolve real(x) and imag(x) apart");
  using type = working_t<A, B, Others...>;
  if constexpr (Pass == conv_pass::to_weight) {
    return make_external<type>(name, shape, conv_op<Pass>{{}, plan}, cast_node<type>(a), cast_node<type>(b));
  } else if constexpr (Pass == conv_pass::forward && home_of<B>::is_host && narrow_beside<B, A, Others...>) {
    return make_external<type>(name, shape, narrow_conv_op<B>{{}, plan, b}, cast_node<type>(a));
  } else {
    return make_external<type>(name, shape, conv_op<Pass>{{}, plan}, cast_node<type>(a), as_factor<type>(b));
  }
}

// The same as a layer's result, plus a bias for each channel if there is one.
template <conv_pass Pass, class A, class B, class... Bias>
auto convolution_layer(const char* name, const convolution& plan, const shape_t<4>& shape, const A& a, const B& b,
                       const Bias&... bias) {
  (require_shape(name, "bias", bias.shape(), shape_t<1>{shape[1]}), ...);
  return cast_node<layer_t<A, B, Bias...>>(
      (convolved<Pass, Bias...>(name, plan, shape, a, b) + ... + along<1, 4>(bias)));
}

template <class X, class W>
convolution plan_conv2d(const char* layer, const X& x, const W& weight, const nn::conv2d_options& options) {
  static_assert(X::rank == 4 && W::rank == 4,
                "etl_like: conv2d takes x [N, C, H, W] and weight [outputs, C / groups, h, w]; use expand_dims");
  return plan_convolution(layer, x.shape(), weight.shape(), options);
}

template <class X, class W>
convolution plan_conv1d(const char* layer, const X& x, const W& weight, const nn::conv1d_options& options) {
  static_assert(X::rank == 3 && W::rank == 3,
                "etl_like: conv1d takes x [N, C, length] and weight [outputs, C / groups, size]; use expand_dims");
  return plan_convolution(layer, x.shape(), weight.shape(), options);
}

template <class X, class W>
convolution plan_transpose2d(const char* layer, const X& x, const W& weight,
                             const nn::conv_transpose2d_options& options) {
  static_assert(
      X::rank == 4 && W::rank == 4,
      "etl_like: conv_transpose2d takes x [N, C, H, W] and weight [C, outputs / groups, h, w]; use expand_dims");
  return plan_transposed(layer, x.shape(), weight.shape(), options);
}

template <class W>
auto filters_of_one_row(const W& weight) {
  if constexpr (is_quantized<W>) {
    return narrow_access::make<quantized<typename W::format, 4, typename W::space>>(
        {weight.extent(0), weight.extent(1), 1, weight.extent(2)}, weight_in(weight));
  } else {
    return expand_dims<2>(weight);
  }
}

// A line is an image of one row.
template <class X, class W, class... Bias>
auto convolve_lines(const X& x, const W& weight, const nn::conv1d_options& options, const Bias&... bias) {
  const auto plan = plan_conv1d("conv1d", x, weight, options);
  return squeeze<2>(convolution_layer<conv_pass::forward>("conv1d", plan, plan.result_shape(), expand_dims<2>(x),
                                                          filters_of_one_row(weight), bias...));
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// Correlates `x` [N, C, H, W] with the filters `weight` [outputs, C / groups, h, w]. Its scratch memory does not grow
/// with the batch or the images.
template <expression X, expression W>
auto conv2d(const X& x, const W& weight, const conv2d_options& options = {}) {
  const auto plan = detail::plan_conv2d("conv2d", x, weight, options);
  return detail::convolution_layer<detail::conv_pass::forward>("conv2d", plan, plan.result_shape(), x, weight);
}

/// The same plus `bias` [outputs].
template <expression X, expression W, expression B>
auto conv2d(const X& x, const W& weight, const B& bias, const conv2d_options& options = {}) {
  const auto plan = detail::plan_conv2d("conv2d", x, weight, options);
  return detail::convolution_layer<detail::conv_pass::forward>("conv2d", plan, plan.result_shape(), x, weight, bias);
}

/// The gradients of `x`, `weight` and the bias. One that is not assigned costs nothing.
template <expression DY, expression X, expression W>
auto conv2d_backward(const DY& dy, const X& x, const W& weight, const conv2d_options& options = {}) {
  using detail::conv_pass;
  const auto plan = detail::plan_conv2d("conv2d_backward", x, weight, options);
  detail::require_shape("conv2d_backward", "dy", dy.shape(), plan.result_shape());
  return std::tuple{detail::convolution_layer<conv_pass::to_input>("conv2d", plan, x.shape(), dy, weight),
                    detail::convolution_layer<conv_pass::to_weight>("conv2d", plan, weight.shape(), dy, x),
                    bias_batch_sum(dy)};
}

/// Correlates `x` [N, C, length] with the filters `weight` [outputs, C / groups, size].
template <expression X, expression W>
auto conv1d(const X& x, const W& weight, const conv1d_options& options = {}) {
  return detail::convolve_lines(x, weight, options);
}

/// The same plus `bias` [outputs].
template <expression X, expression W, expression B>
auto conv1d(const X& x, const W& weight, const B& bias, const conv1d_options& options = {}) {
  return detail::convolve_lines(x, weight, options, bias);
}

/// The gradients of `x`, `weight` and the bias.
template <expression DY, expression X, expression W>
auto conv1d_backward(const DY& dy, const X& x, const W& weight, const conv1d_options& options = {}) {
  using detail::conv_pass;
  const auto plan = detail::plan_conv1d("conv1d_backward", x, weight, options);
  detail::require_shape("conv1d_backward", "dy", dy.shape(), shape_t<3>{plan.images, weight.extent(0), plan.windows()});
  const auto rows = expand_dims<2>(dy), image = expand_dims<2>(x), filters = expand_dims<2>(weight);
  return std::tuple{
      squeeze<2>(detail::convolution_layer<conv_pass::to_input>("conv1d", plan, image.shape(), rows, filters)),
      squeeze<2>(detail::convolution_layer<conv_pass::to_weight>("conv1d", plan, filters.shape(), rows, image)),
      bias_batch_sum(dy)};
}

/// The transpose of `conv2d`: each pixel of `x` [N, C, H, W] adds the filters `weight` [C, outputs / groups, h, w],
/// times its value, to the result. That has (H - 1) stride - 2 padding + dilation (h - 1) + output_padding + 1 rows.
template <expression X, expression W>
auto conv_transpose2d(const X& x, const W& weight, const conv_transpose2d_options& options = {}) {
  const auto plan = detail::plan_transpose2d("conv_transpose2d", x, weight, options);
  return detail::convolution_layer<detail::conv_pass::to_input>("conv_transpose2d", plan, plan.input_shape(), x,
                                                                weight);
}

/// The same plus `bias` [outputs].
template <expression X, expression W, expression B>
auto conv_transpose2d(const X& x, const W& weight, const B& bias, const conv_transpose2d_options& options = {}) {
  const auto plan = detail::plan_transpose2d("conv_transpose2d", x, weight, options);
  return detail::convolution_layer<detail::conv_pass::to_input>("conv_transpose2d", plan, plan.input_shape(), x, weight,
                                                                bias);
}

/// The gradients of `x`, `weight` and the bias.
template <expression DY, expression X, expression W>
auto conv_transpose2d_backward(const DY& dy, const X& x, const W& weight,
                               const conv_transpose2d_options& options = {}) {
  using detail::conv_pass;
  const auto plan = detail::plan_transpose2d("conv_transpose2d_backward", x, weight, options);
  detail::require_shape("conv_transpose2d_backward", "dy", dy.shape(), plan.input_shape());
  return std::tuple{detail::convolution_layer<conv_pass::forward>("conv_transpose2d", plan, x.shape(), dy, weight),
                    detail::convolution_layer<conv_pass::to_weight>("conv_transpose2d", plan, weight.shape(), x, dy),
                    bias_batch_sum(dy)};
}

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
