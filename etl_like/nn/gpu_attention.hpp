// Attention on a GPU: the plain formula, for a block of queries at a time and only the keys that they may see.
#pragma once

#include "etl_like/nn/attention_plan.hpp"
#include "etl_like/nn/operands.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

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
      const auto p = weights(grouped(q), grouped(k), grouped(mask)...);
      rows(grouped(out)) = where(any<-1>(p != 0, keepdims), matmul(p, seen(grouped(v))), 0);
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
      const auto p = weights(grouped(q), grouped(k), grouped(mask)...);
      const auto dp = matmul(rows(grouped(dy)), matrix_transpose(seen(grouped(v))));
      const tensor<T, grouped_rank, Space> ds = p * (dp - dot<-1>(p, dp, keepdims)) * static_cast<T>(plan_.scale);
      rows(dq) = matmul(ds, seen(grouped(k)));
      seen(dk) += sum<-3>(matmul(matrix_transpose(ds), rows(grouped(q))), keepdims);
      seen(dv) += sum<-3>(matmul(matrix_transpose(p), rows(grouped(dy))), keepdims);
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

  template <class Scores, class Mask>
  auto masked(const Scores& scores, const Mask& mask) const {
    if constexpr (std::same_as<value_t<Mask>, bool>) {
      return where(slice<-1>(rows(mask), 0, keys_), scores, -std::numeric_limits<T>::infinity());
    } else {
      return scores + slice<-1>(rows(mask), 0, keys_);
    }
  }
  template <class Scores>
  Scores masked(const Scores& scores) const {
    return scores;
  }

  template <class Q, class K, class... Mask>
  tensor<T, grouped_rank, Space> weights(const Q& q, const K& k, const Mask&... mask) const {
    constexpr T nothing = -std::numeric_limits<T>::infinity();
    const auto in_sight = arange<index_t>(keys_) <= expand_dims<1>(arange<index_t>(top_, bottom_)) + plan_.lead;
    const auto products = matmul(cast_node<T>(rows(q)), matrix_transpose(seen(k)));
    const auto scores = where(in_sight, masked(products * static_cast<T>(plan_.scale), mask...), nothing);
    const auto top = max<-1>(scores, keepdims);
    const auto raised = exp(scores - where(top == nothing, 0, top));
    const auto total = sum<-1>(raised, keepdims);
    return raised / where(total == 0, 1, total);
  }

  attention_plan plan_;
  index_t top_ = 0, bottom_ = 0, keys_ = 0;  // the present block's queries, and how many keys they may see
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
