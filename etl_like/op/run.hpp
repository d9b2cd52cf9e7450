// The one driver of fold.hpp's protocol: it takes a run into states, in one sweep or two, on every back end.
#pragma once

#include "etl_like/op/fold.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// How many elements each line of a run has. Element i of line n has the index first_index + i * index_step + n *
// line_step.
struct run_size {
  index_t count, first_index = 0, index_step = 0, line_step = 0;
};

template <class L, class T>
ETL_LIKE_FN ETL_LIKE_INLINE L lanes_at(const T* values) {
  if constexpr (simd::width_of<L> == 1) {
    return *values;
  } else {
    return simd::load_raw<T, simd::width_of<L>>(reinterpret_cast<const std::byte*>(values));
  }
}

template <class Reducer>
concept has_term = requires(const Reducer& reducer, typename Reducer::fold::lane value) { reducer.term(value); };

ETL_LIKE_UNCHECKED_CALLS
template <class Reducer, class Run, class Total, class Pivot>
ETL_LIKE_FN ETL_LIKE_INLINE bool was_stepped([[maybe_unused]] Run& run, [[maybe_unused]] const Total* totals,
                                             [[maybe_unused]] const Pivot* pivots) {
  if constexpr (minds_range<Reducer>) {
    using lanes = simd::lanes_t<Total, Run::lanes>;
    for (index_t line = 0; line < run.lines(); line += Run::lanes) {
      const auto doubted = Reducer::doubts(lanes_at<lanes>(totals + line), lanes_at<lanes>(pivots + line));
      if constexpr (Run::lanes == 1) {
        if (__builtin_expect(doubted, 0)) return run.step_if_extreme();
      } else if (__builtin_expect(simd::any(doubted), 0)) {
        const auto lines_left = static_cast<std::int32_t>(run.lines() - line);
        if (simd::any(doubted && simd::iota<std::int32_t, Run::lanes>() < lines_left)) return run.step_if_extreme();
      }
    }
  }
  return false;
}

// A Run, which is also a run_size, is one or more lines of elements, each of which has a state of its own. If it has
// `room` for only one line its lanes lie along that line, and otherwise `lanes` of them lie across the lines. It also
// has:
//   total<Fold>                the type of a line's total
//   lines()
//   sweep<Fold>(term, totals)  leaves in totals[K][line] the fold of term(K, value, line, place in the line)
//   deliver(state_of)          takes state_of(line) for each line, or an exact state if the line is constant
//   step_if_extreme()          takes all lines by steps, if one of them is outside safe_range; says whether it did
ETL_LIKE_UNCHECKED_CALLS
template <class Reducer, class Run>
ETL_LIKE_FN ETL_LIKE_INLINE void reduce_run(const Reducer& reducer, Run& run) {
  using fold = typename Reducer::fold;
  using total = typename Run::template total<fold>;
  constexpr std::size_t alignment = Run::room == 1 ? alignof(double) : simd::vector_bytes;
  const auto itself = [](auto, auto value, index_t, index_t) { return value; };
  if constexpr (!sweeps_twice<Reducer>) {
    alignas(alignment) total totals[1][Run::room];
    if constexpr (has_term<Reducer>) {
      run.template sweep<fold>([&](auto, auto value, index_t, index_t) { return reducer.term(value); }, totals);
    } else {
      run.template sweep<fold>(itself, totals);
    }
    if (was_stepped<Reducer>(run, totals[0], totals[0])) return;
    run.deliver([&](index_t line) { return reducer.settle(totals[0][line]); });
  } else {
    using pivot = typename Reducer::pivot_fold::lane;
    alignas(alignment) pivot pivots[1][Run::room];
    run.template sweep<typename Reducer::pivot_fold>(itself, pivots);
    for (index_t line = 0; line < run.lines(); line += Run::lanes) {
      const auto own = reducer.pivot(lanes_at<simd::lanes_t<pivot, Run::lanes>>(pivots[0] + line), run.count);
      __builtin_memcpy(pivots[0] + line, &own, sizeof own);
    }
    const auto term = [&]<class L>(auto k, L value, [[maybe_unused]] index_t line, [[maybe_unused]] index_t place) {
      L centre;
      if constexpr (Run::room == 1) {
        centre = L(pivots[0][0]);
      } else {
        centre = lanes_at<L>(pivots[0] + line);
      }
      if constexpr (indexed<Reducer>) {
        constexpr int n = simd::width_of<L>;
        const simd::lanes_t<total, n> first(static_cast<total>(place));
        return reducer.template term<decltype(k)::value>(value, centre,
                                                         Run::room == 1 ? first + simd::iota<total, n>() : first);
      } else {
        return reducer.template term<decltype(k)::value>(value, centre, 0);
      }
    };
    alignas(alignment) total totals[Reducer::terms][Run::room];
    run.template sweep<fold>(term, totals);
    if (was_stepped<Reducer>(run, totals[Reducer::terms - 1], pivots[0])) return;
    run.deliver([&](index_t line) {
      total own[Reducer::terms];
      for (int k = 0; k < Reducer::terms; ++k) own[k] = totals[k][line];
      return reducer.settle(pivots[0][line], own, {run.count, run.first_index + line * run.line_step, run.index_step});
    });
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
