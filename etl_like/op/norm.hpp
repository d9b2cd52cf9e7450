// Roots of summed squares, whose terms overflow and vanish long before the result does.
#pragma once

#include "etl_like/op/arithmetic.hpp"
#include "etl_like/op/sums.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Of squares that were taken in a type wider than Result.
template <class T, class Result>
struct root_sum_reducer : sum_reducer<T, Result> {
  static constexpr const char* name = "norm";
  static constexpr bool minds_range = false;

  ETL_LIKE_FN Result finish(running_sum<T> s, index_t) const { return static_cast<Result>(simd::sqrt(s.value())); }
  auto gradient(auto g, auto y, auto, auto over) const { return over.spread(where(y == 0, 0, chain(g, 0.5 / y))); }
};

// Of double or complex double elements, which have no wider type.
template <class T>
struct norm_reducer {
  struct state {
    running_sum<double> squares;
    double outliers;  // the norm of the elements that are outside safe_range
  };
  using result = double;
  using fold = plus_fold<double>;
  static constexpr const char* name = "norm";
  static constexpr bool minds_range = true;

  ETL_LIKE_FN state identity() const { return {}; }
  ETL_LIKE_FN state step(state s, compute_t<T> value) const {
    const bool is_outlier = safe_range<double>::excludes(greatest_finite(0.0, value));
    return merge(s, is_outlier ? state{{}, abs_fn{}(value)} : settle(term(value)));
  }
  ETL_LIKE_FN state merge(state s, state t) const { return {s.squares + t.squares, with(s.outliers, t.outliers)}; }
  ETL_LIKE_FN result finish(state s, index_t) const { return with(simd::sqrt(s.squares.value()), s.outliers); }

  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE auto term(L value) const {
    return squared_magnitude_fn{}(value);
  }
  ETL_LIKE_FN state settle(double total) const { return {running_sum<double>::of(total), 0}; }
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE static auto doubts(L total, L) {
    return safe_range<double>::excludes_squares(total);
  }

  auto gradient(auto g, auto y, auto x, auto) const { return chain(g, where(y == 0, 0, x / y)); }

 private:
  ETL_LIKE_FN static double with(double norm, double outliers) {
    return __builtin_expect(outliers == 0, 1) ? norm : simd::hypot(norm, outliers);
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
