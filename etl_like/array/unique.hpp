// The distinct values of an array. How many there are depends on the data, so they are computed at once.
#pragma once

#include "etl_like/array/pad.hpp"
#include "etl_like/array/subscript.hpp"

namespace etl_like {

/// What `unique_counts` returns.
template <element T, class Space = host>
struct unique_counts_result {
  tensor<T, 1, Space> values;        ///< As from `unique_values`.
  tensor<index_t, 1, Space> counts;  ///< How often each occurs.
};

/// What `unique_inverse` returns.
template <element T, int Rank, class Space = host>
struct unique_inverse_result {
  tensor<T, 1, Space> values;                    ///< As from `unique_values`.
  tensor<index_t, Rank, Space> inverse_indices;  ///< Where each element is among the values.
};

/// What `unique_all` returns.
template <element T, int Rank, class Space = host>
struct unique_all_result {
  tensor<T, 1, Space> values;                    ///< As from `unique_values`.
  tensor<index_t, 1, Space> indices;             ///< The row-major place at which each first occurs.
  tensor<index_t, Rank, Space> inverse_indices;  ///< Where each element is among the values.
  tensor<index_t, 1, Space> counts;              ///< How often each occurs.
};

}  // namespace etl_like

namespace etl_like::detail::inline ETL_LIKE_ISA {

// True at the first of each run of equal values.
template <class T, class Space>
tensor<bool, 1, Space> run_starts(const tensor<T, 1, Space>& sorted) {
  return pad<0>(slice<0>(sorted, 1, sorted.size()) != slice<0>(sorted, 0, -1), sorted.empty() ? 0 : 1, 0, true);
}

template <class Space>
tensor<index_t, 1, Space> run_lengths(const tensor<index_t, 1, Space>& starts, index_t total) {
  return diff(pad<0>(starts, 0, 1, total));
}

template <class E>
tensor<value_t<E>, 1, home_of<E>> all_sorted(const E& x) {
  return sort(reshape(+x, x.size()));
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// The distinct values of `x`, in ascending order. Each NaN is distinct.
template <expression E>
tensor<value_t<E>, 1, detail::home_of<E>> unique_values(const E& x) {
  const auto sorted = detail::all_sorted(x);
  return sorted[detail::run_starts(sorted)];
}

/// The distinct values, and how often each occurs.
template <expression E>
unique_counts_result<value_t<E>, detail::home_of<E>> unique_counts(const E& x) {
  const auto sorted = detail::all_sorted(x);
  const auto starts = detail::true_places<detail::home_of<E>>(detail::run_starts(sorted));
  return {take(sorted, starts), detail::run_lengths(starts, x.size())};
}

/// The distinct values, where each first occurs, where each element is among them, and how often each occurs.
template <expression E>
unique_all_result<value_t<E>, E::rank, detail::home_of<E>> unique_all(const E& x) {
  using space = detail::home_of<E>;
  const auto flat = detail::stored_form<space>(reshape(x, x.size()));
  const auto order = eval(argsort(flat));
  const auto sorted = eval(take(flat, order));
  const auto is_start = detail::run_starts(sorted);
  const auto starts = detail::true_places<space>(is_start);
  tensor<index_t, E::rank, space> inverse(x.shape());
  reshape(inverse, x.size())[order] = cumsum<0>(is_start) - 1;
  return {take(sorted, starts), take(order, starts), std::move(inverse), detail::run_lengths(starts, x.size())};
}

/// The distinct values, and where each element is among them.
template <expression E>
unique_inverse_result<value_t<E>, E::rank, detail::home_of<E>> unique_inverse(const E& x) {
  auto found = unique_all(x);
  return {std::move(found.values), std::move(found.inverse_indices)};
}

}  // namespace etl_like::inline ETL_LIKE_ISA
