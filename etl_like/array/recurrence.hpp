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
  return make_external<double>("recurrence", a.shape(), recurrence_op<Axis>{start, is_backward}, cast<double>(a),
                               cast<double>(b)...);
}

template <int Axis>
struct recurrence_op {
  static bool accepts(extents_ref shape, extents_ref strides) { return is_dense(shape, strides); }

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

// The products before and after an element may each be out of range, though theirs is not.
struct others_body {
  double* others;
  index_t* exponents;
  const double* x;
  index_t length;

  template <int Together>
  ETL_LIKE_FN ETL_LIKE_INLINE void at(index_t first, index_t, index_t) const {
    using product = running_product<double>;
    for (index_t begin = first * length; begin < (first + Together) * length; begin += length) {
      product before = product::of(1), after = before;
      for (index_t i = begin; i < begin + length; before = before * product::of(x[i++]))
        others[i] = before.scaled, exponents[i] = before.exponent;
      for (index_t i = begin + length; i-- > begin; after = after * product::of(x[i]))
        others[i] = (product{others[i], exponents[i]} * after).value();
    }
  }
};

// For each element, the product of the others along the last axis.
struct others_op {
  static bool accepts(extents_ref shape, extents_ref strides) { return is_dense(shape, strides); }

  template <int Rank, class Space>
  void operator()(const view<double, Rank, Space>& others, const view<const double, Rank, Space>& x) const {
    const auto exponents = allocate_view<index_t, Space>("prod", x.shape());
    const index_t length = x.extent(-1);
    backend<Space>::each_pixel({x.size() / length, 1, 1}, length,
                               others_body{others.data(), exponents.data(), x.data(), length});
  }

  template <int, class X>
  auto gradient(const auto& g, const auto&, const X& x) const {
    constexpr int axis = X::rank - 1;
    const auto before = recurrence<axis>(1, false, x), after = recurrence<axis>(1, true, x);
    return chain(recurrence<axis>(0, true, x, chain(g, after)), before) +
           chain(recurrence<axis>(0, false, x, chain(g, before)), after);
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
