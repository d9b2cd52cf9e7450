// Variance and logsumexp, which centre their terms to stay accurate.
#pragma once

#include "etl_like/op/arithmetic.hpp"
#include "etl_like/op/convert.hpp"
#include "etl_like/op/fold.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class Mean, bool HasOutliers>
struct moments {
  double count;
  Mean mean;
  double squares;  // of the distances from the mean
};

// The squares of some distances between doubles fit no type.
template <class Mean>
struct moments<Mean, true> {
  double count;
  Mean mean;
  double squares;
  double outliers = 0;  // those distances' share of the standard deviation
};

// The corrected two-pass method: the summed distances make up for the rounding of the run's mean.
template <class T, bool Root>
struct centred_sweeps {
  using state = moments<double, double_precision<T>>;
  using pivot_fold = plus_fold<T>;
  using fold = plus_fold<T>;
  static constexpr int terms = 2;
  static constexpr bool minds_range = true;

  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L pivot(L total, index_t count) const {
    return total / T(count);
  }

  template <int K, class L, class Position>
  ETL_LIKE_FN ETL_LIKE_INLINE L term(L value, L centre, Position) const {
    const L distance = value - centre;
    return K == 0 ? distance : distance * distance;
  }

  ETL_LIKE_FN state settle(T centre, const T (&totals)[terms], run_extent run) const {
    const auto count = static_cast<double>(run.count);
    const double shift = totals[0] * (1 / count);
    return {count, centre + shift, simd::greater(0.0, totals[1] - shift * totals[0])};
  }

  // Distances from a larger centre are 0 or large enough. Where their squares vanish, so does a variance.
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE static auto doubts(L squares, [[maybe_unused]] L centre) {
    using safe = safe_range<T>;
    const auto overflows = !(squares < L(safe::most_squares));
    if constexpr (Root) {
      return overflows || (squares < L(safe::least_squares) && simd::abs(centre) < L(safe::least / 2));
    } else {
      return overflows;
    }
  }

  ETL_LIKE_FN state repeated(T value, index_t count) const {
    return {static_cast<double>(count), value, simd::subtract(value, value)};  // NaN for an infinite value
  }
};
template <complex_number T, bool Root>
struct centred_sweeps<T, Root> {};

template <class T, bool Root>
struct variance_reducer : centred_sweeps<T, Root> {
  using wide = std::conditional_t<complex_number<T>, std::complex<double>, double>;
  using state = moments<compute_t<wide>, double_precision<T>>;
  using result = real_t<T>;
  static constexpr const char* name = Root ? "stddev" : "var";

  double ddof;

  ETL_LIKE_FN state identity() const { return {0, 0.0, 0}; }

  ETL_LIKE_FN state step(state s, compute_t<T> value) const {
    const auto x = cast_fn<wide>{}(value);
    return merge(s, {1, x, squared_magnitude_fn{}(subtract_fn{}(x, x))});  // NaN for an infinite value
  }

  // Chan, Golub and LeVeque's formula. It has no branch for an empty state, so that a loop of merges vectorises.
  ETL_LIKE_FN state merge(state s, state t) const {
    const double count = s.count + t.count;
    const double share = t.count / simd::greater(count, 1.0);
    const auto gap = t.mean - s.mean;
    if constexpr (double_precision<T>) {
      const double size = taxicab_fn{}(gap);
      if (__builtin_expect(safe_range<double>::excludes(size) || s.outliers + t.outliers != 0, 0))
        return merge_outliers(s, t, count, share);
    }
    const double between = real_fn{}(gap * (share * s.count) * conj_fn{}(gap));
    return {count, s.mean + gap * share, s.squares + t.squares + between};
  }

  ETL_LIKE_FN result finish(state s, index_t count) const {
    const double freedom = simd::greater(static_cast<double>(count) - ddof, 0.0), variance = s.squares / freedom;
    if constexpr (double_precision<T>) {
      if (__builtin_expect(s.outliers != 0, 0)) {
        const double root = simd::hypot(simd::sqrt(s.squares / s.count), s.outliers) * simd::sqrt(s.count / freedom);
        return s.squares != s.squares ? s.squares : Root ? root : root * root;
      }
    }
    return static_cast<result>(Root ? simd::sqrt(variance) : variance);
  }

  // The second mean makes up for the rounding of the first.
  auto gradient(auto g, [[maybe_unused]] auto y, auto x, auto over) const {
    const double share = 1 / simd::greater(over.count() - ddof, 0.0);
    if constexpr (Root) {
      // A power of two keeps both the distances and 1 / y in range.
      using type = value_t<decltype(y)>;
      const auto unit = where(y > 0 && y < type{0x1p-60}, type{0x1p60}, type{0.25});
      const auto rough = x * unit - over.mean(x * unit);
      const auto slope = where(isinf(y), simd::not_a_number<type>, share / (y * unit));
      return chain(where(y == 0, 0, chain(g, slope)), rough - over.mean(rough));
    } else {
      const auto rough = x - over.mean(x);
      return chain(chain(g, 2 * share), rough - over.mean(rough));
    }
  }

 private:
  // The means are halved, since even their gap may overflow.
  ETL_LIKE_FN static state merge_outliers(state s, state t, double count, double share) {
    if (s.count == 0) return t;
    const auto half_gap = t.mean * 0.5 - s.mean * 0.5;
    const double rest = s.count / count, between = abs_fn{}(half_gap) * (2 * simd::sqrt(share * rest));
    const double within = simd::hypot(s.outliers * simd::sqrt(rest), t.outliers * simd::sqrt(share));
    return {count, s.mean + half_gap * share + half_gap * share, s.squares + t.squares, simd::hypot(within, between)};
  }
};

template <class T>
struct logsumexp_reducer {
  struct state {
    T most;
    double scaled;  // the sum of exp(value - most), unless `most` is not finite
  };
  using result = T;
  static constexpr const char* name = "logsumexp";

  ETL_LIKE_FN state identity() const { return {simd::lowest<T>, 0}; }
  ETL_LIKE_FN state step(state s, T value) const { return merge(s, {value, 1}); }

  ETL_LIKE_FN state merge(state s, state t) const {
    const T most = simd::maximum(s.most, t.most);
    if (!(simd::abs(most) < simd::highest<T>)) return {most, 1};
    return {most, rescaled(s, most) + rescaled(t, most)};
  }

  ETL_LIKE_FN result finish(state s, index_t) const {
    return simd::abs(s.most) < simd::highest<T> ? s.most + simd::log(static_cast<T>(s.scaled)) : s.most;
  }

  using pivot_fold = extreme_fold<T, extreme::greatest>;
  using fold = plus_fold<T>;
  static constexpr int terms = 1;

  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L pivot(L most, index_t) const {
    return most;
  }
  template <int K, class L, class Position>
  ETL_LIKE_FN ETL_LIKE_INLINE L term(L value, L most, Position) const {
    return simd::exp(value - most);
  }
  ETL_LIKE_FN state settle(T most, const T (&totals)[terms], run_extent) const { return {most, totals[0]}; }

  // Beside large elements y is rounded too coarsely for the weights to add up to 1 by themselves.
  auto gradient(auto g, auto y, auto x, auto over) const {
    const auto weights = exp(where(x == y && isinf(y), 0, x - y));
    return chain(g / over.sum(weights), weights);
  }

 private:
  ETL_LIKE_FN static double rescaled(state s, T most) {
    if (s.most == simd::lowest<T>) return 0;
    return s.most == most ? s.scaled : s.scaled * simd::exp(static_cast<double>(s.most) - most);
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
