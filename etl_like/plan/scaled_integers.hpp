// Integers times a scale, as a product's second operand. The product reads the integers, and the scale goes to
// whichever side lets it.
#pragma once

#include "etl_like/expr/precision.hpp"
#include "etl_like/plan/analysis.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// What a product in float widens as it reads it.
template <class T>
concept short_integer = one_of<T, std::int8_t, std::uint8_t, std::int16_t>;

template <class E>
inline constexpr bool is_widened_integer = false;
template <one_of<cast_fn<float>, promote_fn<float>> Op, class Arg>
inline constexpr bool is_widened_integer<map_node<float, Op, Arg>> = short_integer<value_t<Arg>>;

// Or a view of that.
template <class E>
inline constexpr bool is_scaled_integer = false;
template <class A, class B>
inline constexpr bool is_scaled_integer<map_node<float, multiply_fn, A, B>> =
    is_widened_integer<A> || is_widened_integer<B>;
template <int Rank, axis_set Varying, class Arg>
inline constexpr bool is_scaled_integer<reindex_node<Rank, Varying, Arg>> = is_scaled_integer<Arg>;

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
