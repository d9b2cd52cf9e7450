// Optimisers and gradient clipping, over a list of parameters.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "etl_like/nn/operands.hpp"

namespace etl_like::nn {

/// A tensor to train and its gradient, as flat views, so that one kernel serves every rank. Assigning values of the
/// same shape to the tensors keeps the link; moving into them breaks it.
template <std::floating_point T, class Space = host>
struct parameter {
  view<T, 1, Space> value;  ///< The tensor's elements.
  view<T, 1, Space> grad;   ///< Its gradient's.

  /// Throws `shape_error` unless the two have one shape.
  template <int Rank>
  parameter(tensor<T, Rank, Space>& trained, tensor<T, Rank, Space>& gradient)
      : value(trained.data(), {trained.size()}, {1}, trained.owner()),
        grad(gradient.data(), {gradient.size()}, {1}, gradient.owner()) {
    detail::require_shape("parameter", "the gradient", gradient.shape(), trained.shape());
  }
};

/// The settings of `sgd`.
struct sgd_options {
  double lr = 1e-3;         ///< The learning rate.
  double momentum = 0;      ///< The share of the last velocity that is kept.
  double weight_decay = 0;  ///< The share of the value that is added to the gradient.
  bool nesterov = false;    ///< Whether to look one step of momentum ahead.
};

/// The settings of `adam`.
struct adam_options {
  double lr = 1e-3;         ///< The learning rate.
  double beta1 = 0.9;       ///< The decay of the gradient's mean.
  double beta2 = 0.999;     ///< The decay of its mean square.
  double eps = 1e-8;        ///< Added to the root of that.
  double weight_decay = 0;  ///< The share of the value that is added to the gradient.
};

inline namespace ETL_LIKE_ISA {

/// Stochastic gradient descent with momentum.
template <std::floating_point T, class Space = host>
class sgd {
 public:
  sgd_options options;  ///< They may change between steps.

  /// Starts at rest.
  explicit sgd(const std::vector<parameter<T, Space>>& parameters, const sgd_options& settings = {})
      : options(settings) {
    for (const auto& p : parameters) states_.push_back({p, tensor<T, 1, Space>(p.value.size())});
  }

  /// Updates each parameter in one pass. Throws `std::invalid_argument` for a negative setting.
  void step() {
    detail::require_within("sgd", "lr", options.lr, 0, HUGE_VAL);
    detail::require_within("sgd", "momentum", options.momentum, 0, HUGE_VAL);
    detail::require_within("sgd", "weight_decay", options.weight_decay, 0, HUGE_VAL);
    for (auto& [p, velocity] : states_) {
      const auto grad = p.grad + options.weight_decay * p.value;
      const auto next = options.momentum * velocity + grad;
      const auto direction = where(options.nesterov, grad + options.momentum * next, next);
      tie(p.value, velocity) = std::tuple{p.value - options.lr * direction, next};
    }
  }

 private:
  struct state {
    parameter<T, Space> trained;
    tensor<T, 1, Space> velocity;
  };
  std::vector<state> states_;
};

/// The Adam optimiser.
template <std::floating_point T, class Space = host>
class adam {
 public:
  adam_options options;  ///< They may change between steps.

  /// Starts with no history.
  explicit adam(const std::vector<parameter<T, Space>>& parameters, const adam_options& settings = {})
      : options(settings) {
    for (const auto& p : parameters) {
      const tensor<T, 1, Space> nothing(p.value.size());
      states_.push_back({p, nothing, nothing});
    }
  }

  /// Updates each parameter in one pass. Throws `std::invalid_argument` for a negative setting or a decay of 1 or more.
  void step() {
    detail::require_within("adam", "lr", options.lr, 0, HUGE_VAL);
    detail::require_within("adam", "beta1", options.beta1, 0, std::nextafter(1., 0.));
    detail::require_within("adam", "beta2", options.beta2, 0, std::nextafter(1., 0.));
    detail::require_within("adam", "eps", options.eps, 0, HUGE_VAL);
    detail::require_within("adam", "weight_decay", options.weight_decay, 0, HUGE_VAL);
    ++steps_;
    const double rate = options.lr / (1 - std::pow(options.beta1, steps_));
    const double unbias = 1 / std::sqrt(1 - std::pow(options.beta2, steps_));
    for (auto& [p, first, second] : states_) {
      const auto grad = p.grad + options.weight_decay * p.value;
      const auto m = options.beta1 * first + (1 - options.beta1) * grad;
      const auto v = options.beta2 * second + (1 - options.beta2) * square(grad);
      tie(p.value, first, second) = std::tuple{p.value - rate * m / (sqrt(v) * unbias + options.eps), m, v};
    }
  }

 private:
  struct state {
    parameter<T, Space> trained;
    tensor<T, 1, Space> first, second;
  };
  std::vector<state> states_;
  index_t steps_ = 0;
};

/// Scales all the gradients alike, so that their joint norm is at most `max_norm`. Returns the norm before that.
template <class T, class Space>
T clip_grad_norm(const std::vector<parameter<T, Space>>& parameters, double max_norm) {
  detail::require_within("clip_grad_norm", "max_norm", max_norm, 0, HUGE_VAL);
  tensor<double, 0, Space> squares;
  for (const auto& p : parameters) squares += sum(square(cast<double>(p.grad)));
  const double total = std::sqrt(squares.item());
  const double scale = max_norm / (total + 1e-6);
  if (!(scale >= 1)) {
    for (const auto& p : parameters) p.grad *= scale;
  }
  return static_cast<T>(total);
}

/// Clips each element of the gradients to [-limit, limit].
template <class T, class Space>
void clip_grad_value(const std::vector<parameter<T, Space>>& parameters, double limit) {
  detail::require_within("clip_grad_value", "limit", limit, 0, HUGE_VAL);
  for (const auto& p : parameters) p.grad = clip(p.grad, -limit, limit);
}

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like::nn
