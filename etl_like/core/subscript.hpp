// What may stand in x(...) and x[...], besides integers.
#pragma once

#include <optional>

#include "etl_like/core/expression.hpp"

namespace etl_like {

/// Python's `start:stop:step`, for `x(range{1, -1}, range{2}, 3)`. `range{}` is a whole axis, and `range{.step = -1}`
/// reverses one.
struct range {
  std::optional<index_t> start{};  ///< The first index; a negative one counts from the end.
  std::optional<index_t> stop{};   ///< The index after the last; a negative one counts from the end.
  index_t step = 1;                ///< Not 0.
};

namespace detail {

template <class E>
concept index_array = expression<E> && E::rank > 0 && integer<typename E::value_type>;

// Ranges, and one array of indices.
template <class... Is>
concept picking = sizeof...(Is) > 1 && (0 + ... + (index_array<Is> ? 1 : 0)) == 1 &&
                  ((std::same_as<Is, range> || index_array<Is>) && ...);

// That, or ranges and integers with at least one range.
template <class... Is>
concept slicing =
    picking<Is...> || ((std::same_as<Is, range> || ...) && ((std::same_as<Is, range> || element_index<Is>) && ...));

// Any ranges and integers. Of what has no elements to refer to, these give a part.
template <class... Is>
concept ranges_or_indices = sizeof...(Is) > 0 && ((std::same_as<Is, range> || element_index<Is>) && ...);

template <class... Is>
concept subscripts_of_a_part = ranges_or_indices<Is...> || picking<Is...>;

// A range, indices or a mask.
template <class S>
concept selector = std::same_as<S, range> || (expression<S> && S::rank > 0);

template <class E>
inline constexpr bool is_selection = false;

}  // namespace detail
}  // namespace etl_like
