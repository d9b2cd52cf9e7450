// Layers that own their weights as variables, so copies of a layer share them. `forward(x)` is a formula of those.
//
// For a backward pass by hand, `backward(dy, x)` overwrites the weights' gradients and returns the lazy gradient of x.
// That holds copies of what it needs from the layer, so neither another call nor the optimiser's step changes it.
#pragma once

#include "etl_like/nn/conv.hpp"
#include "etl_like/nn/dense.hpp"
#include "etl_like/nn/embedding.hpp"
#include "etl_like/nn/model.hpp"
#include "etl_like/nn/norm.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// PyTorch's start, uniform within 1 / sqrt(the inputs of one output), for one array after another.
template <class T, class Space>
class initial_values {
 public:
  initial_values(seed stream, index_t inputs)
      : stream_(stream), bound_(inputs > 0 ? 1 / std::sqrt(static_cast<double>(inputs)) : 0) {}

  template <std::size_t Rank>
  variable<T, static_cast<int>(Rank), Space> next(const std::array<index_t, Rank>& shape) {
    tensor<T, static_cast<int>(Rank), Space> values(uninitialized, shape);
    const index_t start = std::exchange(used_, used_ + values.size());
    reshape(values, values.size()) = slice<0>((2 * uniform<T>(stream_, used_) - 1) * bound_, start, used_);
    return values;
  }

 private:
  seed stream_;
  double bound_;
  index_t used_ = 0;
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::nn {

/// The settings of `dense_layer`.
struct dense_options {
  bool bias = true;  ///< Whether it has one. If not, its `bias` is frozen zeros, which are neither listed nor saved.
};

}  // namespace etl_like::nn

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// `dense` with its parameters.
template <std::floating_point T, class Space = host>
class dense_layer {
 public:
  variable<T, 2, Space> weight;  ///< [outputs, inputs]
  variable<T, 1, Space> bias;    ///< [outputs]

  dense_layer() = default;

  /// Starts from random values, distributed as PyTorch's are.
  dense_layer(index_t inputs, index_t outputs, seed stream, const dense_options& settings = {})
      : has_bias_(settings.bias) {
    detail::initial_values<T, Space> start(stream, inputs);
    weight = start.next(shape_t<2>{outputs, inputs});
    bias = has_bias_ ? start.next(shape_t<1>{outputs}) : decltype(bias)(tensor<T, 1, Space>(outputs));
    bias.set_requires_grad(has_bias_);
  }

  /// The lazy result.
  template <expression X>
  auto forward(const X& x) const {
    return dense(x, weight, bias);
  }

  /// Sets the parameters' gradients, and returns the lazy one of `x`.
  template <expression DY, expression X>
  auto backward(const DY& dy, const X& x) {
    const auto [dx, dw, db] = dense_backward(detail::stored_form<Space>(dy), x, eval(detail::stopped(weight)));
    weight.grad() = dw;
    bias.grad() = db;
    return dx;
  }

  /// For an optimiser.
  std::vector<parameter<T, Space>> parameters() const { return detail::parameters_in<parameter<T, Space>>(*this); }

 private:
  friend struct detail::layer_access;
  using listed = dense_layer;

  static void each_member(auto& self, const auto& visit) {
    visit("weight", self.weight);
    if (self.has_bias_) visit("bias", self.bias);
  }

  bool has_bias_ = true;
};

/// `conv2d` with its parameters.
template <std::floating_point T, class Space = host>
class conv2d_layer {
 public:
  variable<T, 4, Space> weight;  ///< [outputs, inputs / groups, h, w]
  variable<T, 1, Space> bias;    ///< [outputs]
  conv2d_options options;        ///< How the filters move.

  conv2d_layer() = default;

  /// Starts from random values, distributed as PyTorch's are. `inputs` and `outputs` count channels.
  conv2d_layer(index_t inputs, index_t outputs, const window_pair& kernel, seed stream,
               const conv2d_options& settings = {})
      : options(settings) {
    const shape_t<4> shape = detail::filter_shape(inputs, outputs, kernel, settings.groups);
    detail::initial_values<T, Space> start(stream, detail::checked_count("conv2d", detail::extents_ref(shape).last(3)));
    weight = start.next(shape);
    bias = start.next(shape_t<1>{outputs});
  }

  /// The lazy result.
  template <expression X>
  auto forward(const X& x) const {
    return conv2d(x, weight, bias, options);
  }

  /// Sets the parameters' gradients, and returns the lazy one of `x`.
  template <expression DY, expression X>
  auto backward(const DY& dy, const X& x) {
    const auto [dx, dw, db] =
        conv2d_backward(detail::stored_form<Space>(dy), x, eval(detail::stopped(weight)), options);
    weight.grad() = dw;
    bias.grad() = db;
    return dx;
  }

  /// For an optimiser.
  std::vector<parameter<T, Space>> parameters() const { return {weight, bias}; }

 private:
  friend struct detail::layer_access;
  using listed = conv2d_layer;

  static void each_member(auto& self, const auto& visit) {
    visit("weight", self.weight);
    visit("bias", self.bias);
  }
};

/// `embedding` with its table.
template <std::floating_point T, class Space = host>
class embedding_layer {
 public:
  variable<T, 2, Space> weight;  ///< [rows, width]

  embedding_layer() = default;

  /// Starts from normal values of variance 1, as PyTorch's does.
  embedding_layer(index_t rows, index_t width, seed stream) : weight(normal<T>(stream, rows, width)) {}

  /// The lazy rows at these indices.
  template <expression Indices>
  auto forward(const Indices& indices) const {
    return embedding(indices, weight);
  }

  /// For an optimiser.
  std::vector<parameter<T, Space>> parameters() const { return {parameter<T, Space>(weight)}; }

 private:
  friend struct detail::layer_access;
  using listed = embedding_layer;

  static void each_member(auto& self, const auto& visit) { visit("weight", self.weight); }
};

/// `layer_norm` over the last axis, with its parameters.
template <std::floating_point T, class Space = host>
class layer_norm_layer {
 public:
  variable<T, 1, Space> weight;  ///< Gamma, which starts at 1.
  variable<T, 1, Space> bias;    ///< Beta, which starts at 0.
  double eps = 1e-5;             ///< Added to the variance.

  layer_norm_layer() = default;

  /// For a last axis of this extent.
  explicit layer_norm_layer(index_t width, double epsilon = 1e-5)
      : weight(ones<T>(width)), bias(zeros<T>(width)), eps(epsilon) {}

  /// The lazy result.
  template <expression X>
  auto forward(const X& x) const {
    return layer_norm(x, weight, bias, eps);
  }

  /// For an optimiser.
  std::vector<parameter<T, Space>> parameters() const { return {weight, bias}; }

 private:
  friend struct detail::layer_access;
  using listed = layer_norm_layer;

  static void each_member(auto& self, const auto& visit) {
    visit("weight", self.weight);
    visit("bias", self.bias);
  }
};

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
