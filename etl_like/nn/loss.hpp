// Losses. Each is a lazy mean, of rank 0, and its backward function gives the gradient of that mean.
#pragma once

#include "etl_like/nn/softmax.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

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

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// The mean of -log_softmax at each label, for `logits` [N, classes, ...] and integer `labels` [N, ...]. Labels equal
/// to `ignore_index` do not count; any other outside the classes throws `index_error` when evaluated.
template <expression X, expression L>
auto cross_entropy(const X& logits, const L& labels, index_t ignore_index = -100) {
  const auto label = detail::class_labels("cross_entropy", logits, labels, ignore_index);
  const auto counts = label != ignore_index;
  const auto chosen = counts && label == along<1, X::rank>(arange(logits.extent(1)));
  return -sum(where(chosen, log_softmax<1>(detail::working(logits)), 0)) / count_nonzero(counts);
}

/// The gradient of the logits.
template <expression X, expression L>
auto cross_entropy_backward(const X& logits, const L& labels, index_t ignore_index = -100) {
  const auto label = detail::class_labels("cross_entropy_backward", logits, labels, ignore_index);
  const auto counts = label != ignore_index;
  const auto error = softmax<1>(detail::working(logits)) - (label == along<1, X::rank>(arange(logits.extent(1))));
  return detail::cast_node<detail::layer_t<X>>(where(counts, error / count_nonzero(counts), 0));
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
