// Attention on a GPU: the plain formula, for a block of queries at a time and only the keys that they may see.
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
template <class Products, class Seen, class... Mask>
auto attention_weights(const Products& products, const Seen& in_sight, const Mask&... mask) {
  using type = value_t<Products>;
  const auto added = [&] {
    if constexpr ((std::same_as<value_t<Mask>, bool> && ...)) {
      return where((in_sight && ... && mask), type{0}, simd::lowest<type>);
    } else {
      return where(in_sight, cast<type>(mask)..., simd::lowest<type>);
    }
  }();
  const auto scores = apply_as<score_fn, type>("attention", products, added);
  const auto raised = exp(scores - maximum(max<-1>(scores, keepdims), std::numeric_limits<type>::lowest()));
  return apply_as<weight_fn, type>("attention", raised, sum<-1>(raised, keepdims), added);
}

// The gradient of the products, from the weights and theirs.
template <class Weights, class Slopes>
auto score_slopes(const Weights& p, const Slopes& dp, double scale) {
  const auto mean_slope = sum<-1>(apply<weigh_fn>("attention", p, dp), keepdims);
  return apply<weigh_fn>("attention", p, (dp - mean_slope) * scale);
}

// A product turns a weight of 0 into NaN if the other factor is not finite. This adds up such a result again.
template <class T, class Factor>
struct reweigh_fn : element_functor {
  const T* weights;
  const Factor* factors;
  index_t weight_step, factor_step, count;

  ETL_LIKE_FN T operator()(T product, index_t weight, index_t factor) const {
    if (isfinite_fn{}(product)) return product;
    T total = 0;
    for (index_t i = 0; i < count; ++i) {
      const T own = weights[weight + i * weight_step];
      if (!is_masked(own)) total += own * static_cast<T>(factors[factor + i * factor_step]);
    }
    return total;
  }
};

// matmul of two views of one rank, in which a masked term does not count.
template <class Weights, class Factors>
auto weighed(const Weights& weights, const Factors& factors) {
  const auto first_terms = [](const auto& x, int summed) {
    auto shape = x.shape();
    shape.end()[summed] = 1;
    return counter_node<Weights::rank>(shape, x.strides());
  };
  const reweigh_fn<value_t<Weights>, value_t<Factors>> mend{
      {}, weights.data(), factors.data(), weights.strides().end()[-1], factors.strides().end()[-2], weights.extent(-1)};
  return make_map<value_t<Weights>>("attention", mend, matmul(weights, factors), first_terms(weights, -1),
                                    first_terms(factors, -2));
}

// Operands have the axes [..., key heads, heads of one key head, length, width], so that k and v broadcast.
template <class T, int Rank, class Space>
class attention_blocks {
 public:
  static constexpr index_t block = 256;

  explicit attention_blocks(const attention_plan& plan) : plan_(plan) {}

  template <class U, int Own>
  view<U, std::max(Own, 3) + 1, Space> grouped(const view<U, Own, Space>& x) const {
    if constexpr (Own < 3) {
      return grouped(view<U, Own + 1, Space>(expand_dims<0>(x)));
    } else {
      shape_t<Own + 1> shape{}, strides{};
      for (int axis = 0; axis <= Own; ++axis) {
        shape[axis] = x.shape()[axis > Own - 3 ? axis - 1 : axis];
        strides[axis] = x.strides()[axis > Own - 3 ? axis - 1 : axis];
      }
      shape[Own - 3] = std::min(plan_.key_heads, shape[Own - 2]);
      shape[Own - 2] /= shape[Own - 3];
      strides[Own - 3] *= shape[Own - 2];
      return {x.data(), shape, strides};
    }
  }

  template <class Q, class K, class V, class... Mask>
  void forward(const view<T, Rank, Space>& out, const Q& q, const K& k, const V& v, const Mask&... mask) {
    clear(out);
    each_block([&] {
      auto p = weights(grouped(q), grouped(k), grouped(mask)...);
      drop(p, grouped(out).shape());
      rows(grouped(out)) = weighed(p, seen(grouped(v)));
    });
  }

  template <class DY, class Q, class K, class V, class... Mask>
  void backward(const view<T, 1, Space>& gradients, const DY& dy, const Q& q, const K& k, const V& v,
                const Mask&... mask) {
    clear(gradients);
    if (dy.empty()) return;
    const auto part = [&](index_t start, const shape_t<Rank>& shape) {
      return grouped(view<T, Rank, Space>(gradients.data() + start, shape, dense_strides(shape)));
    };
    const auto dq = part(0, q.shape()), dk = part(q.size(), k.shape()), dv = part(q.size() + k.size(), v.shape());
    each_block([&] {
      auto p = weights(grouped(q), grouped(k), grouped(mask)...);
      tensor<T, grouped_rank, Space> ds = matmul(rows(grouped(dy)), matrix_transpose(seen(grouped(v))));
      drop(ds, grouped(dy).shape());
      ds = score_slopes(p, ds, plan_.scale);
      drop(p, grouped(dy).shape());
      rows(dq) = weighed(ds, seen(grouped(k)));
      seen(dk) += sum<-3>(weighed(matrix_transpose(ds), rows(grouped(q))), keepdims);
      seen(dv) += sum<-3>(weighed(matrix_transpose(p), rows(grouped(dy))), keepdims);
    });
  }

 private:
  static constexpr int grouped_rank = std::max(Rank, 3) + 1;

  template <class Visit>
  void each_block(const Visit& visit) {
    for (top_ = 0; top_ < plan_.queries; top_ = bottom_) {
      bottom_ = std::min(top_ + block, plan_.queries);
      keys_ = std::min(bottom_ + plan_.lead, plan_.keys);
      if (keys_ > 0) visit();
    }
  }

  auto rows(const auto& x) const { return x.extent(-2) == 1 ? slice<-2>(x, 0, 1) : slice<-2>(x, top_, bottom_); }
  auto seen(const auto& x) const { return slice<-2>(x, 0, keys_); }

  // Applies dropout to the present block of weights, or of their gradients. `shape` is the result's.
  void drop(tensor<T, grouped_rank, Space>& values, shape_t<grouped_rank> shape) const {
    if (plan_.dropout == 0) return;
    shape.back() = plan_.keys;
    const auto draws = slice<-1>(rows(uniform<float>(plan_.stream, shape)), 0, keys_);
    values *= where(draws < plan_.dropout, T{0}, static_cast<T>(plan_.dropout < 1 ? 1 / (1 - plan_.dropout) : 0));
  }

  template <class Q, class K, class... Mask>
  tensor<T, grouped_rank, Space> weights(const Q& q, const K& k, const Mask&... mask) const {
    const auto in_sight = arange<index_t>(keys_) <= expand_dims<1>(arange<index_t>(top_, bottom_)) + plan_.lead;
    const auto products = matmul(cast_node<T>(rows(q)), matrix_transpose(seen(k)));
    return attention_weights(products * static_cast<T>(plan_.scale), in_sight, slice<-1>(rows(mask), 0, keys_)...);
  }

  attention_plan plan_;
  index_t top_ = 0, bottom_ = 0, keys_ = 0;  // the present block's queries, and how many keys they may see
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
