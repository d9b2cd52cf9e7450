// The least and greatest elements, and where they are.
#pragma once

#include "etl_like/op/fold.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class T, extreme Which, class Result = T>
struct extreme_reducer {
  using fold = extreme_fold<T, Which>;
  using state = T;
  using result = Result;
  static constexpr const char* name = Which == extreme::least ? "min" : "max";
  static constexpr bool needs_an_element = true;

  ETL_LIKE_FN state identity() const { return fold::identity; }
  ETL_LIKE_FN state step(state s, T value) const { return fold{}(s, value); }
  ETL_LIKE_FN state merge(state s, state t) const { return fold{}(s, t); }
  ETL_LIKE_FN result finish(state s, index_t) const { return static_cast<result>(s); }
  ETL_LIKE_FN state settle(T total) const { return total; }

  // Ties share it equally.
  auto gradient(auto g, auto y, auto x, auto over) const {
    const auto wins = x == y || isnan(x);
    return where(wins, g / over.sum(cast_node<T>(wins)), 0);
  }
};

// `all` is the least of zeros and ones, and `any` the greatest; but these have an answer for no elements.
template <extreme Which>
struct truth_reducer : extreme_reducer<std::uint8_t, Which, bool> {
  static constexpr const char* name = Which == extreme::least ? "all" : "any";
  static constexpr bool needs_an_element = false;
};

// Positions are never NaN, so this skips extreme_fold's test for it.
template <class T>
struct first_position_fold : extreme_fold<T, extreme::least> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L first, L position) const {
    return simd::lesser(first, position);
  }
};

template <class T, extreme Which>
struct arg_extreme_reducer {
  struct state {
    T value;
    index_t index;
  };
  using result = index_t;
  static constexpr const char* name = Which == extreme::least ? "argmin" : "argmax";
  static constexpr bool needs_an_element = true;
  static constexpr bool indexed = true;

  using pivot_fold = extreme_fold<T, Which>;
  using position = std::conditional_t<std::is_floating_point_v<T>, T, std::int32_t>;  // exact within a run
  using fold = first_position_fold<position>;
  static constexpr int terms = 1;

  ETL_LIKE_FN state identity() const { return {pivot_fold::identity, simd::highest<index_t>}; }
  ETL_LIKE_FN state step(state s, T value, index_t index) const { return merge(s, {value, index}); }

  ETL_LIKE_FN state merge(state s, state t) const {
    const bool s_is_nan = s.value != s.value;
    const bool t_is_nan = t.value != t.value;
    if (s_is_nan != t_is_nan) return s_is_nan ? s : t;
    if (s_is_nan || s.value == t.value) return s.index < t.index ? s : t;
    return (s.value < t.value) == (Which == extreme::least) ? s : t;
  }

  ETL_LIKE_FN result finish(state s, index_t) const { return s.index; }

  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L pivot(L best, index_t) const {
    return best;
  }

  // If any value is NaN then so is `best`, and nothing equals it.
  template <int K, class L, class Position>
  ETL_LIKE_FN ETL_LIKE_INLINE Position term(L value, L best, Position at) const {
    return simd::select(value == best || value != value, at, Position(fold::identity));
  }

  ETL_LIKE_FN state settle(T best, const position (&first)[terms], run_extent run) const {
    return {best, run.first + static_cast<index_t>(first[0]) * run.step};
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
