// Losses. Each is a lazy mean, of rank 0, and its backward function gives the gradient of that mean.
#pragma once

#include "etl_like/nn/softmax.hpp"

namespace etl_like::nn {

/// The settings of `cross_entropy`.
struct cross_entropy_options {
  index_t ignore_index = -100;  ///< Labels with this value do not count.
  double label_smoothing = 0;   ///< The share of each target, from 0 to 1, that is spread evenly over the classes.
};

}  // namespace etl_like::nn

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Unlike an integer, it is never what braces with a designator in them mean.
struct plain_index {
  index_t value;

  template <std::integral I>
  plain_index(I number) : value(static_cast<index_t>(number)) {}
};

// The log-likelihood of a target, whose logarithms stop at -100. Its slope goes on beyond that, as PyTorch's does.
struct likelihood_fn : functor<rule::inexact, 2 * cost::heavy, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L p, L t) const {
    return simd::rounded_product(t, simd::maximum(simd::log(p), L(-100))) +
           simd::rounded_product(L(1) - t, simd::maximum(simd::log1p(-p), L(-100)));
  }
  static constexpr auto slopes(auto, auto p, auto t) {
    // A probability that has rounded to 1 may lie this far from it. Any less would blow up a sigmoid's gradient.
    constexpr double unseen = std::numeric_limits<value_t<decltype(p)>>::epsilon() / 2;
    return slope::each((t - p) / maximum(p * where(p == 1, unseen, 1 - p), 1e-12),
                       maximum(log(p), -100) - maximum(log1p(-p), -100));
  }
};

// sigmoid(z) - t, from whichever of 0 and 1 is nearer.
template <expression Z, expression Target>
auto logit_error(const Z& z, const Target& t) {
  const auto tail = sigmoid(where(z > 0, -z, z));
  return where(z > 0, 1 - t - tail, tail - t);
}

// A target that agrees with an infinite logit costs nothing.
struct logit_loss_fn : functor<rule::inexact, 2 * cost::heavy, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L z, L t) const {
    return chain_fn{}(simd::select(z > L(0), L(1) - t, t), simd::abs(z)) + simd::log1p(simd::exp(-simd::abs(z)));
  }
  static constexpr auto slopes(auto, auto z, auto t) { return slope::each(logit_error(z, t), -z); }
};

template <class P, class Target>
auto probability_loss(const P& p, const Target& t) {
  return -apply<likelihood_fn>("binary_cross_entropy", working(p), t);
}
// The logits still have the digits that a probability near 1 has lost.
template <class T, class Z, class Target>
auto probability_loss(const map_node<T, sigmoid_fn, Z>& p, const Target& t) {
  return apply<logit_loss_fn>("binary_cross_entropy", working(p.args.get().first), t);
}

// -log(exp(own) / (exp(own) + rest)), which keeps the digits of a small `rest`. The greatest of the terms is 1.
struct surprise_fn : functor<rule::inexact, 2 * cost::heavy, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L own, L rest) const {
    return simd::log1p(rest + simd::expm1(own)) - own;
  }
  static constexpr auto slopes(auto, auto own, auto rest) {
    return slope::each(-rest / (rest + exp(own)), 1 / (rest + exp(own)));
  }
};

// The chosen class's shifted logit, and the sum of the others' exponentials. Beside a confident choice that sum would
// be lost in the softmax's.
template <class Z, class Chosen>
auto own_and_rest(const Z& shifted, const Chosen& chosen) {
  return std::pair{sum<1>(where(chosen, shifted, 0), keepdims), sum<1>(where(chosen, 0, exp(shifted)), keepdims)};
}

template <class X, class L>
auto is_class(const X& logits, const L& label) {
  return label == along<1, X::rank>(arange(logits.extent(1)));
}

// The labels, checked when they are evaluated, with an axis of extent 1 where the logits have their classes.
template <class X, class L>
auto class_labels(const char* layer, const X& logits, const L& labels, index_t ignored) {
  static_assert(X::rank >= 2 && L::rank == X::rank - 1,
                "etl_like: cross_entropy takes logits [N, classes, ...] and labels [N, ...]");
  shape_t<L::rank> shape{logits.extent(0)};
  std::copy(logits.shape().begin() + 2, logits.shape().end(), shape.begin() + 1);
  require_shape(layer, "labels", labels.shape(), shape);
  return expand_dims<1>(checked_indices(layer, "label", labels, logits.extent(1), ignored));
}

// As a lambda's body, nvcc refuses this fold when there are no weights.
template <class T, int Rank, class Target, class... W>
auto by_class(const Target& target, const W&... weights) {
  return (target * ... * along<1, Rank>(cast<T>(weights)));
}

// What each log-probability counts for in a cross-entropy, what their sum is divided by, and the likeliest class.
template <class X, class L, class... W>
auto class_shares(const char* layer, const X& logits, const L& labels, const nn::cross_entropy_options& options,
                  const W&... weights) {
  using type = working_t<X>;
  require_within(layer, "label_smoothing", options.label_smoothing, 0, 1);
  static_assert(((W::rank == 1) && ...), "etl_like: cross_entropy takes a vector with a weight for each class");
  (require_shape(layer, "weights", weights.shape(), shape_t<1>{logits.extent(1)}), ...);
  const auto weighed = [&](const auto& target) { return by_class<type, X::rank>(target, weights...); };
  const auto smoothed = [&](const auto& target) {
    return target * (1 - options.label_smoothing) + options.label_smoothing / static_cast<double>(logits.extent(1));
  };
  if constexpr (floating<value_t<L>>) {
    static_assert(X::rank >= 2 && L::rank == X::rank,
                  "etl_like: cross_entropy takes integer labels [N, ...], or probabilities in the logits' shape");
    require_shape(layer, "probabilities", labels.shape(), logits.shape());
    const index_t count = logits.size() / std::max<index_t>(logits.extent(1), 1);
    return std::tuple{weighed(smoothed(cast<type>(labels))), static_cast<type>(count),
                      is_class(logits, argmax<1>(labels, keepdims))};
  } else {
    const auto label = class_labels(layer, logits, labels, options.ignore_index);
    const auto counts = label != options.ignore_index;
    const auto chosen = counts && is_class(logits, label);
    const auto shares = where(counts, weighed(smoothed(cast<type>(chosen))), 0);
    if constexpr (sizeof...(W) == 0) {
      return std::tuple{shares, cast<type>(count_nonzero(counts)), chosen};
    } else {
      return std::tuple{shares, sum(weighed(cast<type>(chosen))), chosen};
    }
  }
}

template <class X, class... Rest>
auto general_cross_entropy(const X& logits, const Rest&... settings) {
  const auto [shares, total, chosen] = class_shares("cross_entropy", logits, settings...);
  const auto shifted = less_its_maximum<1>(logits);
  const auto [own, rest] = own_and_rest(shifted, chosen);
  const auto surprises = where(chosen, apply<surprise_fn>("cross_entropy", own, rest), log(rest + exp(own)) - shifted);
  return sum(chain(shares, surprises)) / total;
}

// A row's gradients add up to 0, which gives the chosen class's without taking 1 from a probability near it.
template <class X, class... Rest>
auto general_cross_entropy_backward(const X& logits, const Rest&... settings) {
  const auto [shares, total, chosen] = class_shares("cross_entropy_backward", logits, settings...);
  const auto others = where(chosen, 0, chain(sum<1>(shares, keepdims), nn::softmax<1>(working(logits))) - shares);
  const auto error = where(chosen, -sum<1>(others, keepdims), others);
  return cast_node<layer_t<X>>(where(error == 0, 0, error / total));
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// The mean of -log_softmax at each label, for `logits` [N, classes, ...] and integer `labels` [N, ...]. Labels equal
/// to `ignore_index` do not count; any other outside the classes throws `index_error` when evaluated. Floating `labels`
/// are probabilities, in the logits' shape.
template <expression X, expression L>
auto cross_entropy(const X& logits, const L& labels, detail::plain_index ignore_index = -100) {
  if constexpr (detail::floating<value_t<L>>) {
    return detail::general_cross_entropy(logits, labels, cross_entropy_options{});
  } else {
    const auto ignored = ignore_index.value;
    const auto label = detail::class_labels("cross_entropy", logits, labels, ignored);
    const auto counts = label != ignored;
    const auto [own, rest] = detail::own_and_rest(detail::less_its_maximum<1>(logits), detail::is_class(logits, label));
    return sum(where(counts, detail::apply<detail::surprise_fn>("cross_entropy", own, rest), 0)) /
           count_nonzero(counts);
  }
}

/// The same with settings. Throws `std::invalid_argument` unless `label_smoothing` is in [0, 1].
template <expression X, expression L>
auto cross_entropy(const X& logits, const L& labels, const cross_entropy_options& options) {
  return detail::general_cross_entropy(logits, labels, options);
}

/// The same with a weight for each class. As in PyTorch, the sum is divided by that of the integer labels' weights.
template <expression X, expression L, expression W>
  requires(W::rank > 0)
auto cross_entropy(const X& logits, const L& labels, const W& weights, const cross_entropy_options& options = {}) {
  return detail::general_cross_entropy(logits, labels, options, weights);
}

/// The gradient of the logits.
template <expression X, expression L>
auto cross_entropy_backward(const X& logits, const L& labels, detail::plain_index ignore_index = -100) {
  if constexpr (detail::floating<value_t<L>>) {
    return detail::general_cross_entropy_backward(logits, labels, cross_entropy_options{});
  } else {
    const auto ignored = ignore_index.value;
    const auto label = detail::class_labels("cross_entropy_backward", logits, labels, ignored);
    const auto counts = label != ignored;
    const auto chosen = detail::is_class(logits, label);
    const auto weights = exp(detail::less_its_maximum<1>(logits));
    const auto error = where(chosen, -sum<1>(where(chosen, 0, weights), keepdims), weights) / sum<1>(weights, keepdims);
    return detail::cast_node<detail::layer_t<X>>(where(counts, error / count_nonzero(counts), 0));
  }
}

/// The same with settings.
template <expression X, expression L>
auto cross_entropy_backward(const X& logits, const L& labels, const cross_entropy_options& options) {
  return detail::general_cross_entropy_backward(logits, labels, options);
}

/// The same with a weight for each class.
template <expression X, expression L, expression W>
  requires(W::rank > 0)
auto cross_entropy_backward(const X& logits, const L& labels, const W& weights,
                            const cross_entropy_options& options = {}) {
  return detail::general_cross_entropy_backward(logits, labels, options, weights);
}

/// The cross-entropy of probabilities `p` with targets in [0, 1]. Logarithms stop at -100, so a `p` of 0 or 1 gives a
/// finite loss; one outside [0, 1] gives NaN. If `p` is written as `sigmoid(logits)`, the loss is taken from those.
template <expression P, expression Target>
auto binary_cross_entropy(const P& p, const Target& target) {
  detail::require_shape("binary_cross_entropy", "target", target.shape(), p.shape());
  return mean(detail::probability_loss(p, detail::cast_node<detail::working_t<P, Target>>(target)));
}

/// The gradient of `p`.
template <expression P, expression Target>
auto binary_cross_entropy_backward(const P& p, const Target& target) {
  detail::require_shape("binary_cross_entropy_backward", "target", target.shape(), p.shape());
  const auto q = detail::working(p);
  return detail::cast_node<detail::layer_t<P>>((q - target) / maximum(q * (1 - q), 1e-12) / p.size());
}

/// `binary_cross_entropy(sigmoid(logits), target)`, accurate for logits of any size.
template <expression X, expression Target>
auto binary_cross_entropy_with_logits(const X& logits, const Target& target) {
  detail::require_shape("binary_cross_entropy_with_logits", "target", target.shape(), logits.shape());
  const auto z = detail::working(logits);
  const auto t = detail::cast_node<detail::working_t<X, Target>>(target);
  return mean(detail::apply<detail::logit_loss_fn>("binary_cross_entropy_with_logits", z, t));
}

/// The gradient of the logits.
template <expression X, expression Target>
auto binary_cross_entropy_with_logits_backward(const X& logits, const Target& target) {
  detail::require_shape("binary_cross_entropy_with_logits_backward", "target", target.shape(), logits.shape());
  const auto t = detail::cast_node<detail::working_t<X, Target>>(target);
  return detail::cast_node<detail::layer_t<X>>(detail::logit_error(detail::working(logits), t) / logits.size());
}

/// The mean squared error. The shapes must be equal.
template <expression X, expression Target>
auto mse_loss(const X& x, const Target& target) {
  detail::require_shape("mse_loss", "target", target.shape(), x.shape());
  return mean(square(detail::working(x) - target));
}

/// The gradient of `x`.
template <expression X, expression Target>
auto mse_loss_backward(const X& x, const Target& target) {
  detail::require_shape("mse_loss_backward", "target", target.shape(), x.shape());
  return detail::cast_node<detail::layer_t<X>>((detail::working(x) - target) * (2 / static_cast<double>(x.size())));
}

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
