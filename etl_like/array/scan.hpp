// Running totals along an axis, and the differences that undo them.
#pragma once

#include "etl_like/array/recurrence.hpp"
#include "etl_like/expr/reductions.hpp"
#include "etl_like/tensor/eval.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <template <class...> class Reducer, int Axis, class E>
auto scanned(const char* operation, const E& x);

template <template <class...> class Reducer, int Axis>
struct scan_op : on_dense_operands {
  static constexpr bool has_complex_gradient = std::same_as<Reducer<double>, sum_reducer<double>>;

  template <class, class...>
  static constexpr bool may_be_quick = true;

  template <class T, int Rank, class Space>
  void operator()(const view<T, Rank, Space>& out, const auto&... stored) const {
    const index_t inner = out.strides()[Axis];
    backend<Space>::scan(Reducer<T>{}, out.data(), out.size() / (out.extent(Axis) * inner), out.extent(Axis), inner,
                         stored.data()...);
  }

  template <int>
  auto gradient(const auto& g, const auto&, [[maybe_unused]] const auto& x) const {
    if constexpr (std::same_as<Reducer<double>, sum_reducer<double>>) {
      return flip<Axis>(scanned<sum_reducer, Axis>("cumsum", flip<Axis>(g)));
    } else {
      return make_external<double>("cumprod", x.shape(), others_op<Axis>{}, cast<double>(x), cast<double>(g));
    }
  }
};

template <template <class...> class Reducer, int Axis>
struct scan_in_place_op : scan_op<Reducer, Axis> {
  static constexpr role does = role::updates;
  template <class, class...>
  static constexpr bool may_be_quick = false;
};

template <template <class...> class Reducer, int Axis, class E>
auto scanned(const char* operation, const E& x) {
  constexpr int axis = checked_axis<Axis, E::rank>();
  auto terms = cast_node<total_t<E>>(x);
  using op = std::conditional_t<is_leaf<decltype(terms)> && home_of<E>::is_host, scan_op<Reducer, axis>,
                                scan_in_place_op<Reducer, axis>>;
  return make_external<total_t<E>>(operation, x.shape(), op{}, std::move(terms));
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// The running sums along `Axis`, with the type and accuracy of `sum`.
template <int Axis, expression E>
auto cumsum(E&& x) {
  return detail::scanned<detail::sum_reducer, Axis>("cumsum", x);
}

/// The running products along `Axis`, with the type and accuracy of `prod`.
template <int Axis, expression E>
auto cumprod(E&& x) {
  return detail::scanned<detail::prod_reducer, Axis>("cumprod", x);
}

/// Each element less the one before it along `Axis`, which is one shorter. For `bool`, whether the two differ.
template <int Axis = -1, expression E>
auto diff(const E& x) {
  const auto later = slice<Axis>(x, 1, x.extent(Axis)), earlier = slice<Axis>(x, 0, -1);
  if constexpr (std::same_as<value_t<E>, bool>) {
    return later != earlier;
  } else {
    return later - earlier;
  }
}

}  // namespace etl_like::inline ETL_LIKE_ISA
