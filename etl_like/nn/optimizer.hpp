// Optimisers and gradient clipping, over a list of parameters.
#pragma once

#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "etl_like/nn/operands.hpp"

namespace etl_like::detail {

[[noreturn]] void throw_lost_parameter(const char* operation, std::size_t place, const char* part);

template <class Parameters>
void require_linked(const char* operation, const Parameters& parameters) {
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].value.owner().has_lost_its_tensor()) throw_lost_parameter(operation, i, "value");
    if (parameters[i].grad.owner().has_lost_its_tensor()) throw_lost_parameter(operation, i, "gradient");
  }
}

// Tied weights may be listed by each layer that uses them.
template <class Parameters>
Parameters without_repeats(const Parameters& parameters) {
  Parameters distinct;
  std::set<std::pair<const void*, const void*>> seen;
  for (const auto& p : parameters) {
    if (seen.emplace(p.value.data(), p.grad.data()).second) distinct.push_back(p);
  }
  return distinct;
}

template <class Parameters>
void clear_gradients(const char* operation, const Parameters& parameters) {
  require_linked(operation, parameters);
  for (const auto& p : parameters)
    decltype(p.grad)::space::clear(p.grad.data(), static_cast<std::size_t>(p.grad.size()) * sizeof(*p.grad.data()));
}

// Lets a checkpoint list an optimiser's state. It calls visit(parameter, name, tensor) for what belongs to a parameter,
// and visit(name, tensor) for the rest.
struct optimizer_access {
  template <class Optimizer>
  static void each_state(Optimizer& optimizer, const auto& visit) {
    optimizer.each_state(visit);
  }
};

}  // namespace etl_like::detail

namespace etl_like::nn {

/// A tensor to train and its gradient, as flat views, so that one kernel serves every rank. The link outlasts moving
/// the tensors, and assigning anything of the same shape to them. While either has another shape, or has been swapped
/// with a tensor that is not a parameter, `step` and clipping throw `std::logic_error`.
template <std::floating_point T, class Space = host>
struct parameter {
  view<T, 1, Space> value;  ///< The tensor's elements.
  view<T, 1, Space> grad;   ///< Its gradient's.

  /// Throws `shape_error` unless the two have one shape.
  template <int Rank>
  parameter(tensor<T, Rank, Space>& trained, tensor<T, Rank, Space>& gradient)
      : value(watch(trained)), grad(watch(gradient)) {
    detail::require_shape("parameter", "the gradient", gradient.shape(), trained.shape());
  }

  /// A leaf and the gradient that it collects. Throws `std::logic_error` for any other variable.
  template <class Variable>
  requires(detail::is_variable<Variable>&& std::same_as<value_t<Variable>, T>&&
               std::same_as<typename Variable::space, Space>) parameter(const Variable& leaf)
      : value(watch(detail::variable_access::trained(leaf))), grad(watch(leaf.grad())) {}

 private:
  template <int Rank>
  static view<T, 1, Space> watch(const view<T, Rank, Space>& dense) {
    return {dense.data(), {dense.size()}, {1}, dense.owner().watcher()};
  }
  template <int Rank>
  static view<T, 1, Space> watch(tensor<T, Rank, Space>& t) {
    if (t.data() == nullptr) t = tensor<T, Rank, Space>(t.shape());
    return {t.data(), {t.size()}, {1}, t.owner().watcher()};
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

/// The settings of `adamw`.
struct adamw_options {
  double lr = 1e-3;            ///< The learning rate.
  double beta1 = 0.9;          ///< The decay of the gradient's mean.
  double beta2 = 0.999;        ///< The decay of its mean square.
  double eps = 1e-8;           ///< Added to the root of that.
  double weight_decay = 0.01;  ///< Times `lr`, the share of the value that each step takes off.
};

}  // namespace etl_like::nn

namespace etl_like::detail::inline ETL_LIKE_ISA {

// What `adam` and `adamw` remember, and their step.
template <class T, class Space>
class moment_estimates {
 public:
  std::vector<nn::parameter<T, Space>> parameters;

  explicit moment_estimates(const std::vector<nn::parameter<T, Space>>& trained)
      : parameters(without_repeats(trained)) {
    using zeros = tensor<T, 1, Space>;
    for (const auto& p : parameters) moments_.push_back({zeros(p.value.size()), zeros(p.value.size())});
  }

  template <class Options>
  void step(const char* name, const Options& options) {
    require_within(name, "lr", options.lr, 0, HUGE_VAL);
    require_within(name, "beta1", options.beta1, 0, std::nextafter(1., 0.));
    require_within(name, "beta2", options.beta2, 0, std::nextafter(1., 0.));
    require_within(name, "eps", options.eps, 0, HUGE_VAL);
    require_within(name, "weight_decay", options.weight_decay, 0, HUGE_VAL);
    require_linked(name, parameters);
    const index_t steps = ++*steps_.data();
    const double rate = options.lr / (1 - std::pow(options.beta1, steps));
    const double unbias = 1 / std::sqrt(1 - std::pow(options.beta2, steps));
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const auto& p = parameters[i];
      const auto update = [&](const auto& value, const auto& grad) {
        auto& [first, second] = moments_[i];
        const auto m = options.beta1 * first + (1 - options.beta1) * grad;
        const auto v = options.beta2 * second + (1 - options.beta2) * square(grad);
        tie(p.value, first, second) = std::tuple{value - rate * m / (sqrt(v) * unbias + options.eps), m, v};
      };
      if constexpr (std::same_as<Options, nn::adamw_options>) {
        update(p.value * (1 - options.lr * options.weight_decay), p.grad);
      } else {
        update(p.value, p.grad + weighted(options.weight_decay, p.value));
      }
    }
  }

  // Under PyTorch's names.
  void each_state(const auto& visit) {
    visit("step", steps_);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      visit(parameters[i], "exp_avg", moments_[i].first);
      visit(parameters[i], "exp_avg_sq", moments_[i].second);
    }
  }

 private:
  struct moments {
    tensor<T, 1, Space> first, second;
  };
  std::vector<moments> moments_;
  tensor<index_t, 0> steps_;
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::nn {
inline namespace ETL_LIKE_ISA {

/// Stochastic gradient descent with momentum.
template <std::floating_point T, class Space = host>
class sgd {
 public:
  sgd_options options;  ///< They may change between steps.

  /// Starts at rest.
  explicit sgd(const std::vector<parameter<T, Space>>& parameters, const sgd_options& settings = {})
      : options(settings), parameters_(detail::without_repeats(parameters)) {
    for (const auto& p : parameters_) velocities_.emplace_back(p.value.size());
  }

  /// Updates each parameter in one pass. Throws `std::invalid_argument` for a negative setting.
  void step() {
    detail::require_within("sgd", "lr", options.lr, 0, HUGE_VAL);
    detail::require_within("sgd", "momentum", options.momentum, 0, HUGE_VAL);
    detail::require_within("sgd", "weight_decay", options.weight_decay, 0, HUGE_VAL);
    detail::require_linked("sgd", parameters_);
    using detail::weighted;
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      const auto& p = parameters_[i];
      const auto grad = p.grad + weighted(options.weight_decay, p.value);
      const auto next = weighted(options.momentum, velocities_[i]) + grad;
      const auto direction = where(options.nesterov, grad + weighted(options.momentum, next), next);
      tie(p.value, velocities_[i]) = std::tuple{p.value - weighted(options.lr, direction), next};
    }
  }

  /// Sets each parameter's gradient to zeros.
  void zero_grad() const { detail::clear_gradients("zero_grad", parameters_); }

 private:
  friend struct detail::optimizer_access;

  void each_state(const auto& visit) {
    for (std::size_t i = 0; i < parameters_.size(); ++i) visit(parameters_[i], "momentum_buffer", velocities_[i]);
  }

  std::vector<parameter<T, Space>> parameters_;
  std::vector<tensor<T, 1, Space>> velocities_;
};

/// The Adam optimiser.
template <std::floating_point T, class Space = host>
class adam {
 public:
  adam_options options;  ///< They may change between steps.

  /// Starts with no history.
  explicit adam(const std::vector<parameter<T, Space>>& parameters, const adam_options& settings = {})
      : options(settings), estimates_(parameters) {}

  /// Updates each parameter in one pass. Throws `std::invalid_argument` for a negative setting or a decay of 1 or more.
  void step() { estimates_.step("adam", options); }

  /// Sets each parameter's gradient to zeros.
  void zero_grad() const { detail::clear_gradients("zero_grad", estimates_.parameters); }

 private:
  friend struct detail::optimizer_access;

  void each_state(const auto& visit) { estimates_.each_state(visit); }

  detail::moment_estimates<T, Space> estimates_;
};

/// Adam with weight decay that bypasses its moments.
template <std::floating_point T, class Space = host>
class adamw {
 public:
  adamw_options options;  ///< They may change between steps.

  /// Starts with no history.
  explicit adamw(const std::vector<parameter<T, Space>>& parameters, const adamw_options& settings = {})
      : options(settings), estimates_(parameters) {}

  /// Updates each parameter in one pass. Throws `std::invalid_argument` for a negative setting or a decay of 1 or more.
  void step() { estimates_.step("adamw", options); }

  /// Sets each parameter's gradient to zeros.
  void zero_grad() const { detail::clear_gradients("zero_grad", estimates_.parameters); }

 private:
  friend struct detail::optimizer_access;

  void each_state(const auto& visit) { estimates_.each_state(visit); }

  detail::moment_estimates<T, Space> estimates_;
};

/// Scales all the gradients alike, so that their joint norm is at most `max_norm`. Returns the norm before that.
template <class T, class Space>
T clip_grad_norm(const std::vector<parameter<T, Space>>& parameters, double max_norm) {
  detail::require_within("clip_grad_norm", "max_norm", max_norm, 0, HUGE_VAL);
  detail::require_linked("clip_grad_norm", parameters);
  tensor<double, 0, Space> squares;
  const auto distinct = detail::without_repeats(parameters);
  for (const auto& p : distinct) squares += sum(square(cast<double>(p.grad)));
  const double total = std::sqrt(squares.item());
  const double scale = max_norm / (total + 1e-6);
  if (!(scale >= 1)) {
    for (const auto& p : distinct) p.grad *= scale;
  }
  return static_cast<T>(total);
}

/// Clips each element of the gradients to [-limit, limit].
template <class T, class Space>
void clip_grad_value(const std::vector<parameter<T, Space>>& parameters, double limit) {
  detail::require_within("clip_grad_value", "limit", limit, 0, HUGE_VAL);
  detail::require_linked("clip_grad_value", parameters);
  for (const auto& p : parameters) p.grad = clip(p.grad, -limit, limit);
}

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like::nn
