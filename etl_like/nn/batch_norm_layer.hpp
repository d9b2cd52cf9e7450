// The layer that keeps statistics of its own. layers.hpp describes `forward` and `backward`.
#pragma once

#include "etl_like/nn/model.hpp"
#include "etl_like/nn/norm.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// The gradient of a value that is known already goes to the formula that it was computed by.
template <class Formula>
struct formula_note {
  using inputs = boost::hana::basic_tuple<Formula>;

  buffer parts;

  auto pass_on(auto& reverse, const auto& g) const { return reverse.into(unboxed<Formula>(parts), g); }
};

template <class Formula, class Value>
auto known_as(const Formula& formula, const Value& value) {
  if constexpr (carries_gradient<Formula>) {
    return noted(formula_note<Formula>{boxed(formula)}, value);
  } else {
    return as_node(value);
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// `batch_norm` with its parameters and running statistics, for inputs of rank 2 and up.
template <std::floating_point T, class Space = host>
class batch_norm_layer {
 public:
  variable<T, 1, Space> weight;      ///< Gamma, which starts at 1.
  variable<T, 1, Space> bias;        ///< Beta, which starts at 0.
  tensor<T, 1, Space> running_mean;  ///< A moving average of the batches' means.
  tensor<T, 1, Space> running_var;   ///< A moving average of their sample variances.
  double eps = 1e-5;                 ///< Added to the variance.
  double momentum = 0.1;             ///< The newest batch's share of the moving averages.
  bool training = true;              ///< Whether to use and record the batch's statistics, or use the running ones.

  batch_norm_layer() = default;

  /// For this many channels.
  explicit batch_norm_layer(index_t channels)
      : weight(ones<T>(channels)), bias(zeros<T>(channels)), running_mean(channels), running_var(ones<T>(channels)) {}

  /// The lazy result, which holds its own statistics. In training they are taken at once; that throws `shape_error`
  /// unless each channel has two values or more.
  template <expression X>
  auto forward(const X& x) {
    if constexpr (detail::is_in_vjp<detail::node_t<const X&>> || detail::is_variable<X>) {
      return normalized(x);
    } else if constexpr (detail::tracked<X>) {
      return normalized(eval(detail::working(x)));
    } else {
      return normalized(detail::stored_form<Space>(x));
    }
  }

  /// Sets the parameters' gradients, and returns the lazy one of `x`.
  template <expression DY, expression X>
  auto backward(const DY& dy, const X& x) {
    const auto incoming = detail::stored_form<Space>(dy);
    const auto input = detail::stored_form<Space>(x);
    // Taken again, since the layer may have seen other inputs after this one.
    const auto [centre, spread] = statistics(input);
    const vector gamma = detail::stopped(weight);
    const auto [direct, dw, db] = batch_norm_inference_backward(incoming, input, centre, spread, gamma, eps);
    tie(weight.grad(), bias.grad()) = std::tuple{dw, db};

    // In training x also moves the statistics. Both of those terms follow from the sums that were just taken.
    const double share = training ? static_cast<double>(weight.size()) / static_cast<double>(input.size()) : 0;
    const auto scale = rsqrt(spread + eps);
    vector shift, slope;
    tie(shift, slope) = std::tuple{bias.grad() * gamma * scale * share, weight.grad() * gamma * square(scale) * share};
    const auto laid = [](const auto& v) { return along<1, X::rank>(v); };
    return direct - laid(shift) - (input - laid(centre)) * laid(slope);
  }

  /// For an optimiser.
  std::vector<parameter<T, Space>> parameters() const { return {weight, bias}; }

 private:
  friend struct detail::layer_access;
  using listed = batch_norm_layer;
  using vector = tensor<T, 1, Space>;

  static void each_member(auto& self, const auto& visit) {
    visit("weight", self.weight);
    visit("bias", self.bias);
    visit("running_mean", self.running_mean);
    visit("running_var", self.running_var);
    visit("training", self.training);
  }

  template <class X>
  auto normalized(const X& x) {
    const auto [centre, spread] = statistics(detail::stopped(x));
    if (training && !detail::is_recomputing()) {
      const auto count = static_cast<double>(x.size()) / static_cast<double>(weight.size());
      const auto blend = [&](const auto& old, const auto& latest) {
        return detail::weighted(1 - momentum, old) + detail::weighted(momentum, latest);
      };
      tie(running_mean, running_var) =
          std::tuple{blend(running_mean, centre), blend(running_var, spread * (count / (count - 1)))};
    }
    return batch_norm(x, detail::known_as(where(training, bias_batch_mean(x), 0), centre),
                      detail::known_as(where(training, bias_batch_var(x), 0), spread), weight, bias, eps);
  }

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
