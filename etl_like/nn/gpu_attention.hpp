// Attention on a GPU: the plain formula, for a block of queries at a time and only the keys that they may see.
#pragma once

#include "etl_like/nn/attention_plan.hpp"
#include "etl_like/nn/operands.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// The softmax of each row of scores, in which a masked one gets masked_weight whatever the others are.
template <class Products, class Seen, class... Mask>
auto attention_weights(const Products& products, const Seen& in_sight, const Mask&... mask) {
  using type = value_t<Products>;
  constexpr type nothing = simd::lowest<type>;
  const auto softmax = [&](const auto& scores, const auto& is_hidden) {
    const auto raised = exp(scores - stopped(max<-1>(scores, keepdims)));
    const auto weights = where(scores == nothing, 0, raised / sum<-1>(raised, keepdims));
    return where(is_hidden && !(weights > 0), masked_weight<type>, weights);
  };
  if constexpr ((std::same_as<value_t<Mask>, bool> && ...)) {
    const auto seen = (in_sight && ... && mask);
    return softmax(where(seen, products, nothing), !seen);
  } else {
    const auto is_hidden = (!in_sight || ... || (mask <= masking_score));
    const auto sums = (products + ... + mask);
    return softmax(where(in_sight && (!is_hidden || isfinite(sums)), sums, nothing), is_hidden);
  }
}

// The gradient of the products, from the weights and theirs.
template <class Weights, class Slopes>
auto score_slopes(const Weights& p, const Slopes& dp, double scale) {
  const auto is_hidden = 1 / p < 0;
  return where(is_hidden, p, p * (dp - sum<-1>(where(is_hidden, 0, p * dp), keepdims)) * scale);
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
