// The row and column kernels of a reduction, and the upkeep of its states.
#pragma once

#include <new>

#include "etl_like/cpu/map_kernel.hpp"
#include "etl_like/cpu/runs.hpp"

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
        along_row<1>(s, row, 0, {columns, index.at, index.column_step}, base::state_at(at));
      }
    } else {
      reduce_long_rows(b);
    }
  }

  __attribute__((noinline)) ETL_LIKE_FLATTEN static void reduce_long_rows(const cpu::block& b) { in_streams(b); }

  // reduce_rows for a caller that knows its operands' strides, so that a long row's tests of them are compiled away.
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
          along_row<streams>(s, row, begin, {std::min(row_run(), (width - begin) * streams)}, total);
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
        const index_t first = index.at + top * index.row_step + begin * index.column_step;
        down_columns(s, row, begin, end, {std::min(depth, rows - top), first, index.row_step, index.column_step},
                     states);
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

  // Merges a run into `total`. It is shared among `Streams` rows, and starts at column `begin`.
  template <int Streams>
  static ETL_LIKE_INLINE void along_row(const stage& s, const row_cursor& row, index_t begin, run_size size,
                                        state& total) {
    if constexpr (widths::scalar) {
      state own = s.reducer.identity();
      for (index_t i = 0; i < size.count; ++i)
        own = step(s, own, row, begin + i, size.first_index + i * size.index_step);
      total = s.reducer.merge(total, own);
    } else {
      typename runs_of<stage, widths>::template along_row<Streams> run{size, s, row, begin, total};
      reduce_run(s.reducer, run);
    }
  }

  // Merges each of the columns [begin, end) into its state.
  static ETL_LIKE_INLINE void down_columns(const stage& s, row_cursor row, index_t begin, index_t end, run_size size,
                                           state* states) {
    if constexpr (widths::scalar) {
      for (index_t i = 0; i < size.count; ++i, row.skip_rows(1)) {
        for (index_t c = begin; c < end; ++c)
          states[c] = step(s, states[c], row, c, size.first_index + i * size.index_step + (c - begin) * size.line_step);
      }
    } else {
      typename runs_of<stage, widths>::template down_columns<strip> run{size, s, row, begin, end, states + begin};
      reduce_run(s.reducer, run);
    }
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
