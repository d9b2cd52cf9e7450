// The row and column kernels of a reduction, and the upkeep of its states.
#pragma once

#include <new>

#include "etl_like/cpu/constant_runs.hpp"
#include "etl_like/cpu/map_kernel.hpp"
#include "etl_like/cpu/sweep.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// What does not depend on the formula. Each payload starts with its reducer.
template <class Reducer>
struct state_kernels {
  using state = typename Reducer::state;
  using result = typename Reducer::result;
  static_assert(alignof(state) <= 64, "etl_like: a reducer's state may be aligned to at most 64 bytes");

  static const Reducer& reducer_of(const void* payload) { return *static_cast<const Reducer*>(payload); }
  static state& state_at(index_t address) { return *reinterpret_cast<state*>(to_pointer(address)); }

  static void start(const void* payload, void* states, index_t count) {
    const state identity = reducer_of(payload).identity();
    for (index_t i = 0; i < count; ++i) new (static_cast<state*>(states) + i) state(identity);
  }

  static void merge(const cpu::block& b) {
    const Reducer reducer = reducer_of(b.payload);
    const cpu::block_operand from = b.operands[0], to = b.result;
    for (index_t row = 0, rows = b.rows; row < rows; ++row) {
      if (from.column_step == sizeof(state) && to.column_step == sizeof(state)) {
        state* into = &state_at(to.from(row, 0).at);
        const state* other = &state_at(from.from(row, 0).at);
        for (index_t i = 0, columns = b.columns; i < columns; ++i) into[i] = reducer.merge(into[i], other[i]);
        continue;
      }
      for (index_t column = 0, columns = b.columns; column < columns; ++column) {
        state& s = state_at(to.at + row * to.row_step + column * to.column_step);
        s = reducer.merge(s, state_at(from.at + row * from.row_step + column * from.column_step));
      }
    }
  }

  static void finish(const void* payload, const void* states, index_t count, index_t reduced, void* results) {
    const Reducer reducer = reducer_of(payload);
    for (index_t i = 0; i < count; ++i)
      static_cast<result*>(results)[i] = reducer.finish(static_cast<const state*>(states)[i], reduced);
  }
};

template <class Reducer, class Tree>
consteval std::size_t widest_accumulated() {
  if constexpr (folds<Reducer>) {
    return std::max(widest_lane<Tree>, sizeof(typename Reducer::fold::lane));
  } else {
    return no_lanes;
  }
}

template <class Reducer, class Tree>
struct cpu_kernels<reduce_stage<Reducer, Tree>> : state_kernels<Reducer> {
  using stage = reduce_stage<Reducer, Tree>;
  using base = state_kernels<Reducer>;
  using state = typename Reducer::state;
  using T = compute_t<typename Tree::value_type>;
  using widths = loop_widths<widest_accumulated<Reducer, Tree>()>;
  using row_cursor = cursor<Tree::operands>;

  __attribute__((noinline)) ETL_LIKE_FLATTEN static void reduce_rows(const cpu::block& b) {
    const stage s = *static_cast<const stage*>(b.payload);
    row_cursor row(b.operands);
    cpu::block_operand index = index_of(b);
    const index_t columns = b.columns, row_step = b.result.row_step;
    index_t at = b.result.at;
    if (columns <= row_run()) {
      for (index_t rows = b.rows; rows > 0; --rows, row.skip_rows(1), at += row_step, index.at += index.row_step) {
        base::state_at(at) =
            s.reducer.merge(base::state_at(at), along_row<1>(s, row, 0, {columns, index.at, index.column_step}));
      }
    } else {
      reduce_long_rows(b);
    }
  }

  __attribute__((noinline)) ETL_LIKE_FLATTEN static void reduce_long_rows(const cpu::block& b) { in_streams(b); }

  // reduce_rows for a caller that knows its operands' steps, so that a long row's tests of them are compiled away.
  static ETL_LIKE_INLINE void reduce_known_rows(const cpu::block& b) {
    b.columns <= row_run() ? reduce_rows(b) : in_streams(b);
  }

  // Takes what it can in streams, and leaves the rest, a run at a time, to the loop for short rows.
  static ETL_LIKE_INLINE void in_streams(const cpu::block& b) {
    const auto rest = [&](index_t top, index_t rows, index_t begin) {
      cpu::block_operand operands[Tree::operands + 1];
      cpu::block part = b;
      part.operands = operands;
      part.rows = rows;
      part.result.at += top * b.result.row_step;
      for (; begin < b.columns; begin += row_run()) {
        for (int i = 0; i < Tree::operands + (indexed<Reducer> ? 1 : 0); ++i)
          operands[i] = b.operands[i].from(top, begin);
        part.columns = std::min(row_run(), b.columns - begin);
        reduce_rows(part);
      }
    };
    for (index_t top = 0, rows = 1; top < b.rows; top += rows) {
      index_t done = 0;
      if constexpr (!widths::scalar && !indexed<Reducer>) {
        constexpr int streams = cpu::streams_along_rows(Tree::operands);
        const stage s = *static_cast<const stage*>(b.payload);
        row_cursor row(b.operands);
        row.skip_rows(top);
        rows = b.result.row_step == 0 && top + streams <= b.rows ? streams : 1;
        const index_t width = b.columns * rows / streams / widths::main * widths::main;
        if (rows == 1) row.rows_from_columns(width);
        state total = base::state_at(b.result.at + top * b.result.row_step);
        for (index_t begin = 0; begin < width; begin += row_run() / streams) {
          total = s.reducer.merge(
              total, along_row<streams>(s, row, begin, {std::min(row_run(), (width - begin) * streams), 0, 0}));
        }
        base::state_at(b.result.at + top * b.result.row_step) = total;
        done = width * streams / rows;
      }
      rest(top, rows, done);
    }
  }

  ETL_LIKE_FLATTEN static void reduce_columns(const cpu::block& b) {
    const stage s = *static_cast<const stage*>(b.payload);
    const cpu::block_operand index = index_of(b);
    const index_t rows = b.rows, columns = b.columns;
    state* states = &base::state_at(b.result.at);
    for (index_t begin = 0; begin < columns; begin += strip) {
      const index_t end = std::min(columns, begin + strip);
      // A second sweep should find the run in cache.
      const index_t depth = sweeps_twice<Reducer> ? std::clamp<index_t>(32768 / (end - begin), 64, 256) : 256;
      row_cursor row(b.operands);
      for (index_t top = 0; top < rows; top += depth, row.skip_rows(depth)) {
        const run_extent run{std::min(depth, rows - top), index.at + top * index.row_step, index.row_step};
        down_columns(s, row, begin, end, run, index.column_step, states);
      }
    }
  }

  static constexpr cpu::kernel_table table{widths::in_register, widths::main, nullptr,     sizeof(state), reduce_rows,
                                           reduce_columns,      base::start,  base::merge, base::finish};

 private:
  static constexpr index_t strip = sweeps_twice<Reducer> ? 1024
                                   : widths::scalar || widest_accumulated<Reducer, Tree>() > 4
                                       ? 2048
                                       : 4096;  // columns whose totals stay in the first cache
  static constexpr auto whole_value = [](auto, auto value, index_t, index_t) { return value; };

  static constexpr index_t row_run() {
    if constexpr (widths::scalar) {
      return 1024;
    } else {
      return widths::main * std::min(Reducer::fold::steps, sweeps_twice<Reducer> ? 64 : 1024);
    }
  }

  static cpu::block_operand index_of(const cpu::block& b) {
    return indexed<Reducer> ? b.operands[Tree::operands] : cpu::block_operand{};
  }

  static ETL_LIKE_INLINE state step(const stage& s, state total, const row_cursor& row, index_t column,
                                    [[maybe_unused]] index_t index) {
    const auto value = on_lanes<1>::evaluate<0>(s.tree, row.operand, column);
    if constexpr (indexed<Reducer>) {
      return s.reducer.step(total, value, index);
    } else {
      return s.reducer.step(total, value);
    }
  }

  template <class Fold, int Streams, class Term, int Terms>
  static ETL_LIKE_INLINE bool sweep_row(const stage& s, const row_cursor& row, index_t begin, run_extent run, Term term,
                                        typename Fold::total (&totals)[Terms]) {
    if constexpr (Streams == 1) {
      return sweep<Fold, Terms, widths, Tree>::along_row(s.tree, row, begin, begin + run.count, term, totals);
    } else {
      return sweep<Fold, Terms, widths, Tree>::template along_streams<Streams>(
          s.tree, row, begin, begin + run.count / Streams, term, totals);
    }
  }

  static ETL_LIKE_INLINE auto reader(const stage& s, const row_cursor& top, index_t begin) {
    return [&s, &top, begin](index_t row, index_t column, int valid) {
      row_cursor at = top;
      at.skip_rows(row);
      return on_lanes<widths::tail>::template evaluate<0>(s.tree, at.operand, begin + column, valid);
    };
  }

  __attribute__((noinline)) ETL_LIKE_FLATTEN static T row_constant(stage s, row_cursor row, index_t rows, index_t begin,
                                                                   index_t columns) {
    return constant_of_rows<T, widths::tail>(rows, columns, reader(s, row, begin));
  }

  // Replaces `total` if the run is constant. Two equal values always add exactly.
  template <int Streams>
  static ETL_LIKE_INLINE state unless_constant([[maybe_unused]] bool may_be, state total,
                                               [[maybe_unused]] const stage& s, [[maybe_unused]] const row_cursor& row,
                                               [[maybe_unused]] index_t begin, [[maybe_unused]] index_t count) {
    if constexpr (spots_constants<Reducer>) {
      if (__builtin_expect(may_be && count > 2, 0)) {
        if (const T value = row_constant(s, row, Streams, begin, count / Streams); value != 0)
          return s.reducer.repeated(value, count);
      }
    }
    return total;
  }

  // Merges state_of(i) into the state of column begin + i, or else its exact state if that column is constant.
  template <class StateOf>
  static ETL_LIKE_INLINE void merge_columns(const stage& s, [[maybe_unused]] const row_cursor& row,
                                            [[maybe_unused]] index_t rows, index_t begin, index_t end, state* states,
                                            StateOf state_of) {
    states += begin;
    if constexpr (spots_constants<Reducer>) {
      alignas(64) T found[strip];
      if (rows > 2 && constants_of_columns<T, widths::tail>(rows, end - begin, reader(s, row, begin), found)) {
        for (index_t i = 0; i < end - begin; ++i)
          states[i] = s.reducer.merge(states[i], found[i] != 0 ? s.reducer.repeated(found[i], rows) : state_of(i));
        return;
      }
    }
    for (index_t i = 0; i < end - begin; ++i) states[i] = s.reducer.merge(states[i], state_of(i));
  }

  // The run is shared among `Streams` rows.
  template <int Streams>
  static ETL_LIKE_INLINE state along_row(const stage& s, const row_cursor& row, index_t begin, run_extent run) {
    if constexpr (widths::scalar) {
      state total = s.reducer.identity();
      for (index_t i = 0; i < run.count; ++i) total = step(s, total, row, begin + i, run.first + i * run.step);
      return total;
    } else if constexpr (!sweeps_twice<Reducer>) {
      typename Reducer::fold::total total[1];
      const bool even = sweep_row<typename Reducer::fold, Streams>(s, row, begin, run, whole_value, total);
      return unless_constant<Streams>(even, s.reducer.settle(total[0]), s, row, begin, run.count);
    } else {
      using position = typename Reducer::fold::lane;
      T first[1];
      const bool even = sweep_row<typename Reducer::pivot_fold, Streams>(s, row, begin, run, whole_value, first);
      const T pivot = s.reducer.pivot(first[0], run.count);
      const auto term = [&]<class L>(auto k, L value, index_t column, index_t) {
        return s.reducer.template term<decltype(k)::value>(
            value, L(pivot), simd::iota<position, simd::width_of<L>>() + static_cast<position>(column - begin));
      };
      position totals[Reducer::terms];
      sweep_row<typename Reducer::fold, Streams>(s, row, begin, run, term, totals);
      return unless_constant<Streams>(even, s.reducer.settle(pivot, totals, run), s, row, begin, run.count);
    }
  }

  // Column c's indices are those of `run`, plus c times `index_step`.
  static ETL_LIKE_INLINE void down_columns(const stage& s, row_cursor row, index_t begin, index_t end, run_extent run,
                                           [[maybe_unused]] index_t index_step, state* states) {
    if constexpr (widths::scalar) {
      for (index_t i = 0; i < run.count; ++i, row.skip_rows(1)) {
        for (index_t c = begin; c < end; ++c)
          states[c] = step(s, states[c], row, c, run.first + i * run.step + c * index_step);
      }
    } else if constexpr (!sweeps_twice<Reducer>) {
      alignas(64) typename Reducer::fold::lane totals[1][strip];
      sweep<typename Reducer::fold, 1, widths, Tree>::down_columns(s.tree, row, run.count, begin, end, whole_value,
                                                                   totals);
      merge_columns(s, row, run.count, begin, end, states, [&](index_t i) { return s.reducer.settle(totals[0][i]); });
    } else {
      using position = typename Reducer::fold::lane;
      alignas(64) T pivots[1][strip];
      sweep<typename Reducer::pivot_fold, 1, widths, Tree>::down_columns(s.tree, row, run.count, begin, end,
                                                                         whole_value, pivots);
      for (index_t i = 0; i < end - begin; i += widths::tail) {
        auto* at = reinterpret_cast<std::byte*>(pivots[0] + i);
        simd::store_raw(at, s.reducer.pivot(simd::load_raw<T, widths::tail>(at), run.count));
      }
      const auto term = [&]<class L>(auto k, L value, index_t column, index_t offset) {
        constexpr int n = simd::width_of<L>;
        const L pivot = simd::load_raw<T, n>(reinterpret_cast<const std::byte*>(pivots[0] + (column - begin)));
        return s.reducer.template term<decltype(k)::value>(value, pivot, simd::pack<position, n>(offset));
      };
      alignas(64) position totals[Reducer::terms][strip];
      sweep<typename Reducer::fold, Reducer::terms, widths, Tree>::down_columns(s.tree, row, run.count, begin, end,
                                                                                term, totals);
      merge_columns(s, row, run.count, begin, end, states, [&](index_t i) {
        position own[Reducer::terms];
        for (int k = 0; k < Reducer::terms; ++k) own[k] = totals[k][i];
        return s.reducer.settle(pivots[0][i], own, {run.count, run.first + (begin + i) * index_step, run.step});
      });
    }
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
