// Attention's weights and their slopes as formulas, for the gradient of an additive mask.
#pragma once

#include "etl_like/nn/attention_plan.hpp"
#include "etl_like/nn/operands.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// These take what the masks add to a score, which is minus infinity for a key that is out of sight. They are functors
// because a formula would name each operand so often that it would not fit in a kernel's arguments.

struct score_fn : functor<rule::inexact, 2 * cost::cheap, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L product, L added) const {
    const L sum = product + added, top(simd::highest<simd::scalar_t<L>>);
    return simd::select(added <= L(masking_score) && !(simd::abs(sum) < top), -top, sum);
  }
};

struct weight_fn : functor<rule::inexact, cost::division, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L raised, L total, L added) const {
    const L weight = simd::select(total == L(0), L(0), raised / total);
    return simd::select(added <= L(masking_score) && !(weight > L(0)), L(masked_weight<simd::scalar_t<L>>), weight);
  }
};

// weight * x, or the mark of a masked weight.
struct weigh_fn : functor<rule::inexact, cost::division, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L weight, L x) const {
    return simd::select(L(1) / weight < L(0), weight, weight * x);
  }
};

// The softmax of each row of scores, in which a masked one gets masked_weight whatever the others are.
template <class Products, class Seen, class Mask>
auto attention_weights(const Products& products, const Seen& in_sight, const Mask& additive_mask) {
  using type = value_t<Products>;
  const auto added = where(in_sight, cast<type>(additive_mask), simd::lowest<type>);
  const auto scores = apply_as<score_fn, type>("attention", products, added);
  const auto raised = exp(scores - maximum(max<-1>(scores, keepdims), std::numeric_limits<type>::lowest()));
  return apply_as<weight_fn, type>("attention", raised, sum<-1>(raised, keepdims), added);
}

// The gradient of the products, from the weights and theirs.
template <class Weights, class Slopes>
auto score_slopes(const Weights& p, const Slopes& dp) {
  const auto mean_slope = sum<-1>(apply<weigh_fn>("attention", p, dp), keepdims);
  return apply<weigh_fn>("attention", p, dp - mean_slope);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
