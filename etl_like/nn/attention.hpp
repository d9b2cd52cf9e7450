// Scaled dot-product attention.
#pragma once

#include "etl_like/nn/attention_weights.hpp"
#include "etl_like/nn/dropout.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class Q, class K, class V, class... Mask>
attention_operands erased_operands(const Q& q, const K& k, const V& v, const Mask&... mask) {
  return {erased(q), erased(k), erased(v), std::optional<erased_array>{erased(mask)...}};
}

template <class Shape>
Shape with_batch_of(const Shape& result, Shape own) {
  std::copy_n(result.begin(), std::max<std::size_t>(result.size(), 3) - 3, own.begin());
  return own;
}

// The gradient of the scores, which is an additive mask's. Unlike the others it takes memory for all of them.
template <class G, class Q, class K, class V, class Mask>
auto score_gradient(const attention_plan& plan, const G& g, const Q& q, const K& k, const V& v, const Mask& mask) {
  const auto for_each_head = [&](const auto& x) {
    if constexpr (Q::rank > 2) {
      return matrix_transpose(repeat<-3>(x, plan.heads / plan.key_heads));
    } else {
      return matrix_transpose(x);
    }
  };
  const auto in_sight = arange(plan.keys) <= expand_dims<1>(arange(plan.queries)) + plan.lead;
  const auto products = matmul(working(q), for_each_head(k)) * plan.scale;
  const auto p = attention_weights(products, in_sight, mask);
  return score_slopes(p, nn::dropout(matmul(g, for_each_head(v)), plan.dropout, plan.stream));
}

struct attention_op : external_op {
  attention_plan plan;

  template <class T, int Rank, class Space, class... Operands>
  void operator()(const view<T, Rank, Space>& out, const Operands&... operands) const {
    if constexpr (Space::is_host) {
      cpu::attend(plan, erased_operands(operands...), erased(out));
    } else {
      device::attend(plan, erased_operands(operands...), erased(out));
    }
  }

  template <int I>
  auto gradient(const auto& g, const auto&, const auto& q, const auto& k, const auto& v, const auto&... mask) const {
    if constexpr (I == 3) {
      return score_gradient(plan, g, q, k, v, mask...);
    } else {
      const auto whole = [&](const auto& x) { return broadcast_to(x, with_batch_of(g.shape(), x.shape())); };
      return std::get<I>(planned_gradients(plan, g, whole(q), whole(k), whole(v), mask...));
    }
  }
};

// The three gradients share nearly all their work, so they are one result.
struct attention_backward_op : external_op {
  attention_plan plan;

  template <class T, class Space, class DY, class... Operands>
  void operator()(const view<T, 1, Space>& gradients, const DY& dy, const Operands&... operands) const {
    if constexpr (Space::is_host) {
      cpu::attend_backward(plan, erased_operands(operands...), erased(dy), dtype_of<T>, gradients.data());
    } else {
      device::attend_backward(plan, erased_operands(operands...), erased(dy), dtype_of<T>, gradients.data());
    }
  }
};

template <class T, class Mask>
auto as_mask(const Mask& mask) {
  static_assert(
      std::same_as<value_t<Mask>, bool> || floating<value_t<Mask>>,
      "etl_like: attention's mask is bool, or floats that are added to the scores; for integers write mask != 0");
  if constexpr (std::same_as<value_t<Mask>, bool>) {
    return as_node(mask);
  } else if constexpr (sizeof(value_t<Mask>) > sizeof(T)) {
    return cast_node<T>(mask);
  } else {
    return as_factor<T>(mask);
  }
}

template <class Q, class K, class V, class... Mask>
attention_plan plan_for(const char* layer, const nn::attention_options& options, shape_t<Q::rank>& shape, const Q& q,
                        const K& k, const V& v, const Mask&... mask) {
  static_assert(
      Q::rank >= 2 && K::rank == Q::rank && V::rank == Q::rank && ((Mask::rank <= Q::rank) && ...),
      "etl_like: attention takes q, k and v of one rank, as [..., heads, length, width], and a mask of no higher rank");
  static_assert(floating<layer_t<Q, K, V>>, "etl_like: attention takes real numbers");
  return plan_attention(layer, q.shape(), k.shape(), v.shape(), std::optional<extents_ref>{mask.shape()...}, options,
                        shape);
}

template <class Q, class K, class V, class... Mask>
auto attended(const nn::attention_options& options, const Q& q, const K& k, const V& v, const Mask&... mask) {
  using type = working_t<Q, K, V>;
  shape_t<Q::rank> shape{};
  const attention_op op{{}, plan_for("attention", options, shape, q, k, v, mask...)};
  return cast_node<layer_t<Q, K, V>>(make_external<type>("attention", shape, op, as_factor<type>(q), as_factor<type>(k),
                                                         as_factor<type>(v), as_mask<type>(mask)...));
}

template <class DY, class Q, class K, class V, class... Mask>
auto planned_gradients(const attention_plan& plan, const DY& dy, const Q& q, const K& k, const V& v,
                       const Mask&... mask) {
  using type = working_t<DY, Q, K, V>;
  constexpr const char* layer = "attention_backward";
  const auto all = make_external<type>(layer, shape_t<1>{q.size() + k.size() + v.size()},
                                       attention_backward_op{{}, plan}, cast_node<type>(dy), as_factor<type>(q),
                                       as_factor<type>(k), as_factor<type>(v), as_mask<type>(mask)...);
  const auto part = [&](const char* name, index_t start, const shape_t<Q::rank>& own) {
    require_shape(layer, name, own, with_batch_of(dy.shape(), own));
    return cast_node<layer_t<DY, Q, K, V>>(reshape(slice<0>(all, start, start + element_count(own)), own));
  };
  return std::tuple{part("q", 0, q.shape()), part("k", q.size(), k.shape()), part("v", q.size() + k.size(), v.shape())};
}

template <class DY, class Q, class K, class V, class... Mask>
auto attention_gradients(const nn::attention_options& options, const DY& dy, const Q& q, const K& k, const V& v,
                         const Mask&... mask) {
  shape_t<Q::rank> shape{};
  const attention_plan plan = plan_for("attention_backward", options, shape, q, k, v, mask...);
  require_shape("attention_backward", "dy", dy.shape(), shape);
  return planned_gradients(plan, dy, q, k, v, mask...);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::nn::inline ETL_LIKE_ISA {

/// softmax(q kᵀ · scale) v, for q [..., heads, queries, width], k [..., key heads, keys, width] and v [..., key heads,
/// keys, value width], in memory that is linear in the lengths. Each key head serves an equal run of heads, and the
/// axes before them broadcast. A query that sees no key gives zeros.
template <expression Q, expression K, expression V>
auto attention(const Q& q, const K& k, const V& v, const attention_options& options = {}) {
  return detail::attended(options, q, k, v);
}

/// The same with a mask that broadcasts to [..., heads, queries, keys]. Of `bool`, it is true where a query attends; of
/// floats, it is added to the scores.
template <expression Q, expression K, expression V, expression Mask>
auto attention(const Q& q, const K& k, const V& v, const Mask& mask, const attention_options& options = {}) {
  return detail::attended(options, q, k, v, mask);
}

/// The gradients of `q`, `k` and `v`, whose batches must be equal. They are computed together, so assign them through
/// one `tie`.
template <expression DY, expression Q, expression K, expression V>
auto attention_backward(const DY& dy, const Q& q, const K& k, const V& v, const attention_options& options = {}) {
  return detail::attention_gradients(options, dy, q, k, v);
}

/// The same with a mask.
template <expression DY, expression Q, expression K, expression V, expression Mask>
auto attention_backward(const DY& dy, const Q& q, const K& k, const V& v, const Mask& mask,
                        const attention_options& options = {}) {
  return detail::attention_gradients(options, dy, q, k, v, mask);
}

}  // namespace etl_like::nn::inline ETL_LIKE_ISA
