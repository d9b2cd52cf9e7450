// How a reducer takes a short run of elements on lanes.
//
// Every reducer has a `state`, a `result`, and identity(), step(s, v), merge(s, t) and finish(s, count) on scalars.
// Those are accurate and slow, so a kernel prefers to fold a run in the elements' own precision and merge once a run:
//   one sweep:   `fold` combines the elements, or each one's term(v), and settle(total) makes that a state;
//   two sweeps:  `pivot_fold` and pivot(total, count) first give a value to centre on, then `fold` combines each of
//                the `terms` term<K>(v, pivot, position), and settle(pivot, totals, run) makes the state.
// A fold's roundings would leave the mean of equal values a little off them. So a kernel looks for such a run if the
// reducer has repeated(value, count), which gives its exact state.
// A fold may also overflow or underflow where steps would not. So if the reducer doubts(total, pivot), of a run's last
// term, and the run's greatest finite magnitude is outside `safe_range`, a kernel takes the run again by steps.
// One that `steps_when_doubted` can leave its range whatever the magnitudes are.
// An `indexed` reducer's step also takes the element's row-major index among the reduced ones.
#pragma once

#include "etl_like/simd/complex_pack.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class R>
concept only_steps = R::only_steps;
template <class R>
concept folds = !only_steps<R> && requires { typename R::fold; };
template <class R>
concept sweeps_twice = requires { typename R::pivot_fold; };
template <class R>
concept spots_constants = requires(const R& r, typename R::fold::lane value) { r.repeated(value, index_t{}); };
template <class R>
concept minds_range = R::minds_range;
template <class R>
concept steps_when_doubted = R::steps_when_doubted;
template <class R>
concept indexed = R::indexed;
template <class R>
concept needs_an_element = R::needs_an_element;

// Magnitudes whose sums, differences and squares keep their digits in T.
template <std::floating_point T>
struct safe_range {
  static constexpr T least = sizeof(T) == 4 ? 0x1p-24 : 0x1p-390, most = sizeof(T) == 4 ? 0x1p50 : 0x1p400;
  static constexpr T least_squares = sizeof(T) == 4 ? 0x1p-100 : 0x1p-900;
  static constexpr T most_squares = sizeof(T) == 4 ? 0x1p127 : 0x1p900;

  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE static auto excludes(L magnitude) {
    return magnitude > L(most) || (magnitude < L(least) && magnitude > L(0));
  }
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE static auto excludes_squares(L total) {
    return !(total >= L(least_squares) && total < L(most_squares));
  }
};

// The greater of `top` and the magnitudes of x's finite parts.
template <class Real, class L>
ETL_LIKE_FN ETL_LIKE_INLINE Real greatest_finite(Real top, L x) {
  if constexpr (simd::is_complex<L>) {
    return greatest_finite(greatest_finite(top, x.re), x.im);
  } else {
    return simd::select(simd::abs(x) < L(simd::highest<simd::scalar_t<L>>), simd::greater(top, simd::abs(x)), top);
  }
}

// The elements of a run have the indices first, first + step, ...
struct run_extent {
  index_t count, first, step;
};

// A fold accumulates at most `steps` values in each `lane`, and combines lanes as `total`.
// 64 steps and a tree of lanes are under the 83 roundings that the documented error of a sum allows.
template <class Lane, class Total = Lane>
struct plus_fold {
  using lane = Lane;
  using total = Total;
  static constexpr int steps = std::is_integral_v<Lane> ? 256 : 64;
  static constexpr int identity = 0;

  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L sum, L x) const {
    return simd::add(sum, x);
  }
};

template <class T>
struct unbounded_fold {
  using lane = T;
  using total = T;
  static constexpr int steps = 1024;
};

enum class extreme { least, greatest };

template <class T, extreme Which>
struct extreme_fold : unbounded_fold<T> {
  static constexpr T identity = Which == extreme::least ? simd::highest<T> : simd::lowest<T>;

  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L best, L x) const {
    if constexpr (Which == extreme::least) {
      return simd::minimum(best, x);
    } else {
      return simd::maximum(best, x);
    }
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
