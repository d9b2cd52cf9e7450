// The two kinds of run that a reduction's kernels take on lanes; op/run.hpp describes their members.
#pragma once

#include "etl_like/cpu/constant_runs.hpp"
#include "etl_like/cpu/extreme_runs.hpp"
#include "etl_like/cpu/state_kernels.hpp"
#include "etl_like/cpu/sweep.hpp"
#include "etl_like/op/run.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class Stage, class Widths>
struct runs_of {
  using reducer = decltype(Stage::reducer);
  using tree = decltype(Stage::tree);
  using state = typename reducer::state;
  using T = compute_t<typename tree::value_type>;
  using row_cursor = cursor<tree::operands>;

  static ETL_LIKE_INLINE auto reader(const Stage& s, const row_cursor& top, index_t begin) {
    return [&s, &top, begin](index_t row, index_t column, int valid) {
      row_cursor at = top;
      at.skip_rows(row);
      return on_lanes<Widths::tail>::template evaluate<0>(s.tree, at.operand, begin + column, valid);
    };
  }

  __attribute__((noinline)) ETL_LIKE_FLATTEN static T row_constant(Stage s, row_cursor row, index_t rows, index_t begin,
                                                                   index_t columns) {
    return constant_of_rows<T, Widths::tail>(rows, columns, reader(s, row, begin));
  }

  __attribute__((noinline)) static bool by_steps(Stage s, row_cursor top, index_t rows, index_t begin, index_t columns,
                                                 state* states, index_t period, typename reducer::result* results) {
    using element = std::conditional_t<float16<typename tree::value_type>, float, typename tree::value_type>;
    const auto read = [lanes_at = reader(s, top, begin)](index_t row, index_t column, index_t count, element* to) {
      for (index_t i = 0; i < count; i += Widths::tail) {
        const auto valid = static_cast<int>(std::min<index_t>(Widths::tail, count - i));
        simd::store<element>(reinterpret_cast<std::byte*>(to + i), lanes_at(row, column + i, valid));
      }
    };
    return detail::step_if_extreme(s.reducer, run_elements<element>(rows, columns, read), states, period, 0, results);
  }

  // One line, shared among `Streams` rows, from column `begin`.
  template <int Streams>
  struct along_row : run_size {
    static constexpr index_t room = 1;
    static constexpr int lanes = 1;
    template <class Fold>
    using total = typename Fold::total;

    const Stage& s;
    const row_cursor& row;
    index_t begin;
    state& result;
    bool may_be_constant = true;

    index_t lines() const { return 1; }

    template <class Fold, class Term, int Terms>
    ETL_LIKE_INLINE void sweep(Term term, total<Fold> (&totals)[Terms][room]) {
      using sweeper = detail::sweep<Fold, Terms, Widths, tree>;
      if constexpr (Streams == 1) {
        may_be_constant &= sweeper::along_row(s.tree, row, begin, begin + count, term, totals);
      } else {
        may_be_constant &=
            sweeper::template along_streams<Streams>(s.tree, row, begin, begin + count / Streams, term, totals);
      }
    }

    // Through a state of its own, so that `result` can stay in registers.
    ETL_LIKE_INLINE bool step_if_extreme() {
      state own = s.reducer.identity();
      if (!by_steps(s, row, Streams, begin, count / Streams, &own, 1, nullptr)) return false;
      result = s.reducer.merge(result, own);
      return true;
    }

    template <class StateOf>
    ETL_LIKE_INLINE void deliver(StateOf state_of) {
      state own = state_of(0);
      if constexpr (spots_constants<reducer>) {
        if (__builtin_expect(may_be_constant && !always_add_exactly(count), 0)) {
          if (const T value = row_constant(s, row, Streams, begin, count / Streams); value != 0)
            own = s.reducer.repeated(value, count);
        }
      }
      result = s.reducer.merge(result, own);
    }
  };

  // The lines are the columns [begin, end), and `states` are theirs. If the run is all of them, it may have `results`
  // in their place.
  template <index_t Room>
  struct down_columns : run_size {
    static constexpr index_t room = Room;
    static constexpr int lanes = Widths::tail;
    template <class Fold>
    using total = typename Fold::lane;

    const Stage& s;
    const row_cursor& row;
    index_t together, begin, end;
    state* states;
    typename reducer::result* results;

    index_t lines() const { return end - begin; }

    template <class Fold, class Term, int Terms>
    ETL_LIKE_INLINE void sweep(Term term, total<Fold> (&totals)[Terms][room]) const {
      detail::sweep<Fold, Terms, Widths, tree>::down_columns(s.tree, row, count, together, begin, end, term, totals);
    }

    ETL_LIKE_INLINE bool step_if_extreme() const {
      return by_steps(s, row, count, begin, lines(), states, lines(), results);
    }

    template <class StateOf>
    ETL_LIKE_INLINE void deliver(StateOf state_of) const {
      if constexpr (spots_constants<reducer>) {
        alignas(cpu::cache_line) T found[room];
        if (!always_add_exactly(count) && constants_of_columns<T, lanes>(count, lines(), reader(s, row, begin), found))
          return take([&](index_t i) { return found[i] != 0 ? s.reducer.repeated(found[i], count) : state_of(i); });
      }
      take(state_of);
    }

    template <class StateOf>
    ETL_LIKE_INLINE void take(StateOf state_of) const {
      const index_t width = lines();
      if (auto* const to = results; to != nullptr) {
        for (index_t i = 0; i < width; ++i)
          put_result(reinterpret_cast<std::byte*>(to), i, s.reducer.finish(state_of(i), count));
      } else {
        for (index_t i = 0; i < width; ++i) states[i] = s.reducer.merge(states[i], state_of(i));
      }
    }
  };
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
