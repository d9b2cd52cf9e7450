// Variance and logsumexp, which centre their terms to stay accurate.
#pragma once

#include "etl_like/op/arithmetic.hpp"
#include "etl_like/op/convert.hpp"
#include "etl_like/op/fold.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class Mean>
struct moments {
  double count;
  Mean mean;
  double squares;  // of the distances from the mean
};

// The corrected two-pass method: the summed distances make up for the rounding of the run's mean.
template <class T>
struct centred_sweeps {
  using pivot_fold = plus_fold<T>;
  using fold = plus_fold<T>;
  static constexpr int terms = 2;

  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L pivot(L total, index_t count) const {
    return total / T(count);
  }

  template <int K, class L, class Position>
  ETL_LIKE_FN ETL_LIKE_INLINE L term(L value, L centre, Position) const {
    const L distance = value - centre;
    return K == 0 ? distance : distance * distance;
  }

  ETL_LIKE_FN moments<double> settle(T centre, const T (&totals)[terms], run_extent run) const {
    const auto count = static_cast<double>(run.count);
    const double shift = totals[0] * (1 / count);
    return {count, centre + shift, simd::greater(0.0, totals[1] - shift * totals[0])};
  }

  ETL_LIKE_FN moments<double> repeated(T value, index_t count) const {
    return {static_cast<double>(count), value, simd::subtract(value, value)};  // NaN for an infinite value
  }
};
template <complex_number T>
struct centred_sweeps<T> {};

template <class T, bool Root>
struct variance_reducer : centred_sweeps<T> {
  using wide = std::conditional_t<complex_number<T>, std::complex<double>, double>;
  using state = moments<compute_t<wide>>;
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
    const double between = real_fn{}(gap * (share * s.count) * conj_fn{}(gap));
    return {count, s.mean + gap * share, s.squares + t.squares + between};
  }

  ETL_LIKE_FN result finish(state s, index_t count) const {
    const double variance = s.squares / simd::greater(static_cast<double>(count) - ddof, 0.0);
    return static_cast<result>(Root ? simd::sqrt(variance) : variance);
  }

  auto gradient(auto g, [[maybe_unused]] auto y, auto x, auto over) const {
    const double share = 1 / simd::greater(over.count() - ddof, 0.0);
    if constexpr (Root) {
      return chain(where(y == 0, 0, chain(g, share / y)), x - over.mean(x));
    } else {
      return chain(chain(g, 2 * share), x - over.mean(x));
    }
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

  ETL_LIKE_FN result finish(state s, index_t) const { return s.most + simd::log(static_cast<T>(s.scaled)); }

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

  auto gradient(auto g, auto y, auto x, auto) const { return chain(g, exp(x - y)); }

 private:
  ETL_LIKE_FN static double rescaled(state s, T most) {
    if (s.most == simd::lowest<T>) return 0;
    return s.most == most ? s.scaled : s.scaled * simd::exp(static_cast<double>(s.most) - most);
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
