// Products of all the elements before or after each, which the derivatives of `prod` and `cumprod` are made of. Nothing
// is divided, so zeros and tiny factors need no care, in derivatives of any order.
#pragma once

#include "etl_like/expr/generators.hpp"
#include "etl_like/op/products.hpp"
#include "etl_like/tensor/eval.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

struct recurrence_body {
  double* t;
  const double *a, *b;
  index_t length, inner;
  double start;
  bool is_backward;

  template <int Together>
  ETL_LIKE_FN ETL_LIKE_INLINE void at(index_t first, index_t, index_t) const {
    index_t place[Together];
    double carried[Together];
    for (int i = 0; i < Together; ++i) {
      place[i] = ((first + i) / inner * length + (is_backward ? length - 1 : 0)) * inner + (first + i) % inner;
      carried[i] = start;
    }
    for (index_t left = length; left > 0; --left) {
      for (int i = 0; i < Together; ++i) {
        t[place[i]] = carried[i];
        carried[i] = chain_fn{}(carried[i], a[place[i]]) + (b == nullptr ? 0 : b[place[i]]);
        place[i] += is_backward ? -inner : inner;
      }
    }
  }
};

template <int Axis>
struct recurrence_op;

// Along the axis, t[0] = start and t[i + 1] = a[i] * t[i] + b[i]; or the same from the end. With no b, that is 0.
template <int Axis, class A, class... B>
auto recurrence(double start, bool is_backward, const A& a, const B&... b) {
  return make_external<double>("recurrence", a.shape(), recurrence_op<Axis>{{}, start, is_backward}, cast<double>(a),
                               cast<double>(b)...);
}

template <int Axis>
struct recurrence_op : on_dense_operands {
  double start;
  index_t is_backward;

  template <int Rank, class Space>
  void operator()(const view<double, Rank, Space>& t, const view<const double, Rank, Space>& a,
                  const view<const double, Rank, Space>& b = {}) const {
    const index_t length = t.extent(Axis), inner = dense_strides(t.shape())[Axis];
    backend<Space>::each_pixel({t.size() / length, 1, 1}, length,
                               recurrence_body{t.data(), a.data(), b.data(), length, inner, start, is_backward != 0});
  }

  template <int I>
  auto gradient(const auto& g, [[maybe_unused]] const auto& t, const auto& a, const auto&...) const {
    auto of_b = recurrence<Axis>(0, is_backward == 0, a, g);
    if constexpr (I == 0) {
      return chain(of_b, t);
    } else {
      return of_b;
    }
  }
};

// What comes before an element and what comes after it may each be out of range, though their product is not.
struct others_body {
  double* others;
  index_t* exponents;
  const double *x, *weights;
  index_t length, inner;

  template <int Together>
  ETL_LIKE_FN ETL_LIKE_INLINE void at(index_t first, index_t, index_t) const {
    using number = running_product<double>;
    // As chain_fn: a weight of 0 switches its term off.
    const auto times = [](number weight, number by) { return weight.scaled == 0 ? weight : weight * by; };
    for (index_t line = first; line < first + Together; ++line) {
      const index_t begin = line / inner * length * inner + line % inner, end = begin + length * inner;
      number before = number::of(1), after = number::of(weights == nullptr ? 1 : 0);
      for (index_t i = begin; i < end; i += inner) {
        others[i] = before.scaled, exponents[i] = before.exponent;
        before = before * number::of(x[i]);
      }
      for (index_t i = end - inner; i >= begin; i -= inner) {
        if (weights != nullptr) after = after + number::of(weights[i]);
        others[i] = times(after, {others[i], exponents[i]}).value();
        after = times(after, number::of(x[i]));
      }
    }
  }
};

// For each element, the product of the others along the axis. With weights, the weighted sum of such products over
// the prefixes that hold the element. These are the gradients of `prod` and of `cumprod`.
template <int Axis>
struct others_op : on_dense_operands {
  template <int Rank, class Space>
  void operator()(const view<double, Rank, Space>& others, const view<const double, Rank, Space>& x,
                  const view<const double, Rank, Space>& weights = {}) const {
    const auto exponents = allocate_view<index_t, Space>("prod", x.shape());
    const index_t length = x.extent(Axis), inner = dense_strides(x.shape())[Axis];
    backend<Space>::each_pixel({x.size() / length, 1, 1}, length,
                               others_body{others.data(), exponents.data(), x.data(), weights.data(), length, inner});
  }

  template <int I>
  auto gradient(const auto& g, const auto&, const auto& x, const auto&... weights) const {
    const auto before = recurrence<Axis>(1, false, x);
    const auto own = chain(g, before);
    const auto earlier = recurrence<Axis>(0, false, x, own);
    if constexpr (I == 1) {
      return own + chain(earlier, x);
    } else {
      const auto after = (weights + ... + recurrence<Axis>(sizeof...(weights) == 0, true, x, chain(weights, x)...));
      return chain(recurrence<Axis>(0, true, x, chain(g, after)), before) + chain(earlier, after);
    }
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
