// A few elements in one thread's registers, as a run for op/run.hpp.
#pragma once

#include "etl_like/gpu/vendor.hpp"
#include "etl_like/op/arithmetic.hpp"
#include "etl_like/op/extrema.hpp"
#include "etl_like/op/run.hpp"

namespace etl_like::detail::device {

template <class Fold, class T>
ETL_LIKE_DEVICE T folded(Fold fold, T total, T value) {
  return fold(total, value);
}

template <class Reducer, class State>
ETL_LIKE_DEVICE State merged(const Reducer& reducer, const State& a, const State& b) {
  return reducer.merge(a, b);
}

#if defined(ETL_LIKE_GPU_EXTREMUM)
// One instruction in place of four.
template <extreme Which>
ETL_LIKE_DEVICE float folded(extreme_fold<float, Which>, float best, float value) {
  return extremum<Which == extreme::least>(best, value);
}
template <extreme Which, class Result>
ETL_LIKE_DEVICE float merged(const extreme_reducer<float, Which, Result>&, float a, float b) {
  return extremum<Which == extreme::least>(a, b);
}
#endif

// The elements are value_at(i) for the i below Count that has(i), and the first of them exists.
template <class Reducer, int Count, class ValueAt, class Has>
struct register_run : run_size {
  static constexpr index_t room = 1;
  static constexpr int lanes = 1;
  template <class Fold>
  using total = typename Fold::total;

  const Reducer& reducer;
  ValueAt value_at;
  Has has;
  typename Reducer::state result;
  bool is_doubted = false;

  ETL_LIKE_DEVICE index_t lines() const { return 1; }

  // Padding is masked here, after the map, which may have turned its zeros into anything.
  template <class Fold, class Term, int Terms>
  ETL_LIKE_DEVICE void sweep(Term term, total<Fold> (&totals)[Terms][room]) const {
    const auto fold = [&](auto k) {
      total<Fold> sum = Fold::identity;
      ETL_LIKE_UNROLL
      for (int i = 0; i < Count; ++i) {
        const total<Fold> with = folded(Fold{}, sum, static_cast<total<Fold>>(term(k, value_at(i), 0, i)));
        sum = has(i) ? with : sum;
      }
      return sum;
    };
    static_assert(Terms <= 2);
    totals[0][0] = fold(std::integral_constant<int, 0>{});
    if constexpr (Terms == 2) totals[1][0] = fold(std::integral_constant<int, 1>{});
  }

  // A plain sum or product of floats is taken again afterwards, which leaves the usual path without a branch in its
  // middle.
  static constexpr bool steps_cheaply =
      !sweeps_twice<Reducer> && !has_term<Reducer> && std::same_as<std::invoke_result_t<ValueAt, int>, float>;

  ETL_LIKE_DEVICE bool step_if_extreme() {
    if constexpr (steps_cheaply) {
      is_doubted = true;
      return false;
    } else {
      return step_if_out_of_range();
    }
  }

  // The loop of steps stays rolled, and the elements move up by one each turn, so that they all stay in registers.
  ETL_LIKE_DEVICE bool step_if_out_of_range() {
    decltype(abs_fn{}(value_at(0))) top = 0;
    ETL_LIKE_UNROLL
    for (int i = 0; i < Count; ++i) top = has(i) ? greatest_finite(top, value_at(i)) : top;
    if (!steps_when_doubted<Reducer> && !safe_range<decltype(top)>::excludes(top)) return false;
    std::remove_cvref_t<decltype(value_at(0))> queue[Count];
    ETL_LIKE_UNROLL
    for (int i = 0; i < Count; ++i) queue[i] = value_at(i);
    ETL_LIKE_NO_UNROLL
    for (int next = 0; next < Count; ++next) {
      if (has(next)) result = reducer.step(result, queue[0]);
      ETL_LIKE_UNROLL
      for (int i = 1; i < Count; ++i) queue[i - 1] = queue[i];
    }
    return true;
  }

  template <class StateOf>
  ETL_LIKE_DEVICE void deliver(StateOf state_of) {
    result = state_of(0);
    if constexpr (spots_constants<Reducer>) {
      bool is_constant = true;
      ETL_LIKE_UNROLL
      for (int i = 1; i < Count; ++i) is_constant &= value_at(i) == value_at(0) || !has(i);
      if (is_constant) result = reducer.repeated(value_at(0), count);
    }
  }
};

template <int Count, class Reducer, class ValueAt, class Has>
ETL_LIKE_DEVICE typename Reducer::state state_of_registers(const Reducer& reducer, ValueAt value_at, Has has) {
  int present = 0;
  ETL_LIKE_UNROLL
  for (int i = 0; i < Count; ++i) present += has(i) ? 1 : 0;
  register_run<Reducer, Count, ValueAt, Has> run{{present}, reducer, value_at, has, reducer.identity()};
  reduce_run(reducer, run);
  if constexpr (minds_range<Reducer> && decltype(run)::steps_cheaply) {
    if (__builtin_expect(run.is_doubted, 0)) {
      run.result = reducer.identity();
      ETL_LIKE_UNROLL
      for (int i = 0; i < Count; ++i)
        run.result = reducer.step(run.result, has(i) ? value_at(i) : float{Reducer::fold::identity});
    }
  }
  return run.result;
}

}  // namespace etl_like::detail::device
