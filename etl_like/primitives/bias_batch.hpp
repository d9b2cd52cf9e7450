// Per-channel statistics of a batch: reductions over every axis but 1.
#pragma once

#include "etl_like/expr/reductions.hpp"
#include "etl_like/expr/views.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Calls reduce.template operator()<0, 2, 3, ...>().
template <int Rank, class Reduce>
auto per_channel(Reduce reduce) {
  static_assert(Rank >= 2, "etl_like: bias_batch functions need a batch axis and a channel axis; use expand_dims");
  return [&]<int... Trailing>(std::integer_sequence<int, Trailing...>) {
    return reduce.template operator()<0, (Trailing + 2)...>();
  }(std::make_integer_sequence<int, std::max(Rank - 2, 0)>{});
}

template <class X, class V>
void check_channels(const char* operation, const X& x, const V& v) {
  static_assert(V::rank == 1, "etl_like: give a vector with one value for each channel");
  if (v.extent(0) != x.extent(1))
    throw_shape_error(operation, "{} does not have one value for each channel of {}", v.shape(), x.shape());
}

template <int Rank, class E>
E&& of_rank(E&& x) {
  static_assert(rank_of<E> == Rank,
                "etl_like: a name that ends in _2d or _4d takes that rank; leave the ending off for any other");
  return std::forward<E>(x);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// The sum over every axis but 1, for rank 2 and up.
template <expression E>
auto bias_batch_sum(E&& x) {
  return detail::per_channel<rank_of<E>>([&]<int... Axes>() { return sum<Axes...>(std::forward<E>(x)); });
}

/// The mean over every axis but 1, for rank 2 and up.
template <expression E>
auto bias_batch_mean(E&& x) {
  return detail::per_channel<rank_of<E>>([&]<int... Axes>() { return mean<Axes...>(std::forward<E>(x)); });
}

/// The variance over every axis but 1, divided by the count.
template <expression E>
auto bias_batch_var(E&& x) {
  return detail::per_channel<rank_of<E>>([&]<int... Axes>() { return var<Axes...>(std::forward<E>(x)); });
}

/// The mean squared distance of each channel from its value in `centre`, which is used as given.
template <expression E, expression Centre>
auto bias_batch_var(E&& x, Centre&& centre) {
  detail::check_channels("bias_batch_var", x, centre);
  auto distance = cast<detail::statistic_t<E>>(std::forward<E>(x)) - along<1, rank_of<E>>(std::forward<Centre>(centre));
  return bias_batch_mean(detail::apply<detail::squared_magnitude_fn>("bias_batch_var", std::move(distance)));
}

/// Adds `bias[c]` to every element of channel `c`, which is axis 1, for rank 2 and up.
template <expression E, expression Bias>
auto bias_add(E&& x, Bias&& bias) {
  detail::check_channels("bias_add", x, bias);
  return std::forward<E>(x) + along<1, rank_of<E>>(std::forward<Bias>(bias));
}

/// ETL's name for `bias_batch_sum` at rank 2.
template <expression E>
auto bias_batch_sum_2d(E&& x) {
  return bias_batch_sum(detail::of_rank<2>(std::forward<E>(x)));
}

/// ETL's name for `bias_batch_mean` at rank 2.
template <expression E>
auto bias_batch_mean_2d(E&& x) {
  return bias_batch_mean(detail::of_rank<2>(std::forward<E>(x)));
}

/// ETL's name for `bias_batch_var` at rank 2.
template <expression E, expression Centre>
auto bias_batch_var_2d(E&& x, Centre&& centre) {
  return bias_batch_var(detail::of_rank<2>(std::forward<E>(x)), std::forward<Centre>(centre));
}

/// ETL's name for `bias_add` at rank 2.
template <expression E, expression Bias>
auto bias_add_2d(E&& x, Bias&& bias) {
  return bias_add(detail::of_rank<2>(std::forward<E>(x)), std::forward<Bias>(bias));
}

/// ETL's name for `bias_batch_sum` at rank 4.
template <expression E>
auto bias_batch_sum_4d(E&& x) {
  return bias_batch_sum(detail::of_rank<4>(std::forward<E>(x)));
}

/// ETL's name for `bias_batch_mean` at rank 4.
template <expression E>
auto bias_batch_mean_4d(E&& x) {
  return bias_batch_mean(detail::of_rank<4>(std::forward<E>(x)));
}

/// ETL's name for `bias_batch_var` at rank 4.
template <expression E, expression Centre>
auto bias_batch_var_4d(E&& x, Centre&& centre) {
  return bias_batch_var(detail::of_rank<4>(std::forward<E>(x)), std::forward<Centre>(centre));
}

/// ETL's name for `bias_add` at rank 4.
template <expression E, expression Bias>
auto bias_add_4d(E&& x, Bias&& bias) {
  return bias_add(detail::of_rank<4>(std::forward<E>(x)), std::forward<Bias>(bias));
}

}  // namespace etl_like::inline ETL_LIKE_ISA
