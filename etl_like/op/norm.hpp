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
  // y may have overflowed, or be too small to keep its digits.
  auto gradient(auto g, auto, auto squares, auto over) const {
    const auto total = over.sum(squares);
    return over.spread(where(total == 0, 0, chain(g, 0.5 * rsqrt(total))));
  }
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

  auto gradient(auto g, auto y, auto x, auto) const {
    return chain(g, where(y == 0, 0, x / where(isinf(y), simd::not_a_number<double>, y)));
  }

 private:
  ETL_LIKE_FN static double with(double norm, double outliers) {
    return __builtin_expect(outliers == 0, 1) ? norm : simd::hypot(norm, outliers);
  }
};

// The sum of the squares of floats, which is taken in double where it must be.
struct float_squares : sum_reducer<float> {
  ETL_LIKE_FN state step(state s, float value) const { return s + state::of(term(double{value})); }

  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L term(L value) const {
    return simd::rounded_product(value, value);
  }
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE static auto doubts(L total, L) {
    return safe_range<float>::excludes_squares(total);
  }
};

// 1 / sqrt(mean(x * x) + eps), by which the norms of neural nets multiply.
template <std::floating_point T>
struct inverse_rms_reducer : std::conditional_t<std::same_as<T, float>, float_squares, norm_reducer<T>> {
  static constexpr const char* name = "inverse_rms";

  double eps;

  ETL_LIKE_FN T finish(typename inverse_rms_reducer::state s, index_t count) const {
    const auto n = static_cast<double>(count);
    if constexpr (std::same_as<T, float>) {
      // An element that has overflowed must not turn the others into plausible zeros.
      return s.value() < simd::highest<double> ? static_cast<T>(simd::sqrt(n / (s.value() + n * eps)))
                                               : simd::not_a_number<T>;
    } else {
      s.squares = s.squares + running_sum<double>::of(n * eps);
      const double root = norm_reducer<T>::finish(s, count);
      return root < simd::highest<double> ? simd::sqrt(n) / root : simd::not_a_number<double>;
    }
  }

  // The cube of y may vanish, so each factor is taken alone.
  auto gradient(auto g, auto y, auto x, auto over) const { return chain(chain(chain(g, y), y / -over.count()), x * y); }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
