// Layers that own their parameters. `forward(x)` is lazy. `backward(dy, x)` overwrites the parameters' gradients and
// returns the lazy gradient of x, which a first layer simply drops. That holds copies of what it needs from the layer,
// so neither another call nor the optimiser's step changes it.
#pragma once

#include "etl_like/nn/conv.hpp"
#include "etl_like/nn/dense.hpp"
#include "etl_like/nn/norm.hpp"
#include "etl_like/nn/optimizer.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// PyTorch's start: uniform within 1 / sqrt(the inputs of one output).
template <class T, int Rank, class Space>
void initialize(tensor<T, Rank, Space>& weight, tensor<T, 1, Space>& bias, seed stream) {
  const index_t inputs = weight.empty() ? 0 : weight.size() / bias.size();
  const double bound = inputs > 0 ? 1 / std::sqrt(static_cast<double>(inputs)) : 0;
  const auto values = (2 * uniform<T>(stream, weight.size() + bias.size()) - 1) * bound;
  reshape(weight, weight.size()) = slice<0>(values, 0, weight.size());
  bias = slice<0>(values, weight.size(), values.size());
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// `dense` with its parameters.
template <std::floating_point T, class Space = host>
struct dense_layer {
  tensor<T, 2, Space> weight;       ///< [outputs, inputs]
  tensor<T, 2, Space> weight_grad;  ///< From the last `backward`.
  tensor<T, 1, Space> bias;         ///< [outputs]
  tensor<T, 1, Space> bias_grad;    ///< From the last `backward`.

  /// Starts from random values, distributed as PyTorch's are.
  dense_layer(index_t inputs, index_t outputs, seed stream)
      : weight(outputs, inputs), weight_grad(weight), bias(outputs), bias_grad(bias) {
    detail::initialize(weight, bias, stream);
  }

  /// The lazy result.
  template <expression X>
  auto forward(const X& x) const {
    return dense(x, weight, bias);
  }

  /// Sets the parameters' gradients, and returns the lazy one of `x`.
  template <expression DY, expression X>
  auto backward(const DY& dy, const X& x) {
    const auto [dx, dw, db] = dense_backward(detail::stored_form<Space>(dy), x, eval(weight));
    weight_grad = dw;
    bias_grad = db;
    return dx;
  }

  /// For an optimiser.
  std::vector<parameter<T, Space>> parameters() { return {{weight, weight_grad}, {bias, bias_grad}}; }
};

/// `conv2d` with its parameters.
template <std::floating_point T, class Space = host>
struct conv2d_layer {
  tensor<T, 4, Space> weight;       ///< [outputs, inputs / groups, h, w]
  tensor<T, 4, Space> weight_grad;  ///< From the last `backward`.
  tensor<T, 1, Space> bias;         ///< [outputs]
  tensor<T, 1, Space> bias_grad;    ///< From the last `backward`.
  conv2d_options options;           ///< How the filters move.

  /// Starts from random values, distributed as PyTorch's are. `inputs` and `outputs` count channels.
  conv2d_layer(index_t inputs, index_t outputs, const window_pair& kernel, seed stream,
               const conv2d_options& settings = {})
      : weight(detail::filter_shape(inputs, outputs, kernel, settings.groups)),
        weight_grad(weight),
        bias(outputs),
        bias_grad(bias),
        options(settings) {
    detail::initialize(weight, bias, stream);
  }

  /// The lazy result.
  template <expression X>
  auto forward(const X& x) const {
    return conv2d(x, weight, bias, options);
  }

  /// Sets the parameters' gradients, and returns the lazy one of `x`.
  template <expression DY, expression X>
  auto backward(const DY& dy, const X& x) {
    const auto [dx, dw, db] = conv2d_backward(detail::stored_form<Space>(dy), x, eval(weight), options);
    weight_grad = dw;
    bias_grad = db;
    return dx;
  }

  /// For an optimiser.
  std::vector<parameter<T, Space>> parameters() { return {{weight, weight_grad}, {bias, bias_grad}}; }
};

/// `batch_norm` with its parameters and running statistics, for inputs of rank 2 and up.
template <std::floating_point T, class Space = host>
class batch_norm_layer {
 public:
  tensor<T, 1, Space> weight;        ///< Gamma, which starts at 1.
  tensor<T, 1, Space> weight_grad;   ///< From the last `backward`.
  tensor<T, 1, Space> bias;          ///< Beta, which starts at 0.
  tensor<T, 1, Space> bias_grad;     ///< From the last `backward`.
  tensor<T, 1, Space> running_mean;  ///< A moving average of the batches' means.
  tensor<T, 1, Space> running_var;   ///< A moving average of their sample variances.
  double eps = 1e-5;                 ///< Added to the variance.
  double momentum = 0.1;             ///< The newest batch's share of the moving averages.
  bool training = true;              ///< Whether to use and record the batch's statistics, or use the running ones.

  /// For this many channels.
  explicit batch_norm_layer(index_t channels)
      : weight(ones<T>(channels)),
        weight_grad(channels),
        bias(channels),
        bias_grad(channels),
        running_mean(channels),
        running_var(weight) {}

  /// The lazy result, which holds its own statistics. In training they are taken at once; that throws `shape_error`
  /// unless each channel has two values or more.
  template <expression X>
  auto forward(const X& x) {
    const auto input = detail::stored_form<Space>(detail::stopped(x));
    const auto [centre, spread] = statistics(input);
    if (training) {
      const auto count = static_cast<double>(input.size()) / static_cast<double>(weight.size());
      const auto blend = [&](const auto& old, const auto& latest) {
        return detail::weighted(1 - momentum, old) + detail::weighted(momentum, latest);
      };
      tie(running_mean, running_var) =
          std::tuple{blend(running_mean, centre), blend(running_var, spread * (count / (count - 1)))};
    }
    if constexpr (detail::carries_gradient<X>) {
      return batch_norm(x, where(training, bias_batch_mean(x), centre), where(training, bias_batch_var(x), spread),
                        weight, bias, eps);
    } else {
      return batch_norm(input, centre, spread, weight, bias, eps);
    }
  }

  /// Sets the parameters' gradients, and returns the lazy one of `x`.
  template <expression DY, expression X>
  auto backward(const DY& dy, const X& x) {
    const auto incoming = detail::stored_form<Space>(dy);
    const auto input = detail::stored_form<Space>(x);
    // Taken again, since the layer may have seen other inputs after this one.
    const auto [centre, spread] = statistics(input);
    const auto [direct, dw, db] = batch_norm_inference_backward(incoming, input, centre, spread, eval(weight), eps);
    tie(weight_grad, bias_grad) = std::tuple{dw, db};

    // In training x also moves the statistics. Both of those terms follow from the sums that were just taken.
    const double share = training ? static_cast<double>(weight.size()) / static_cast<double>(input.size()) : 0;
    const auto scale = rsqrt(spread + eps);
    vector shift, slope;
    tie(shift, slope) = std::tuple{bias_grad * weight * scale * share, weight_grad * weight * square(scale) * share};
    const auto laid = [](const auto& v) { return along<1, X::rank>(v); };
    return direct - laid(shift) - (input - laid(centre)) * laid(slope);
  }

  /// For an optimiser.
  std::vector<parameter<T, Space>> parameters() { return {{weight, weight_grad}, {bias, bias_grad}}; }

 private:
  using vector = tensor<T, 1, Space>;

  // The mean and variance that normalise `x`.
  template <class X>
  std::pair<vector, vector> statistics(const X& x) const {
    if (!training) return {running_mean, running_var};
    detail::on_channels("batch_norm", "gamma", x, weight);
    if (x.size() < 2 * std::max<index_t>(weight.size(), 1))
      detail::throw_shape_error("batch_norm", "training needs more than one value a channel, but x is {}", x.shape());
    std::pair<vector, vector> own;
    tie(own.first, own.second) = std::tuple{bias_batch_mean(x), bias_batch_var(x)};
    return own;
  }
};

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
