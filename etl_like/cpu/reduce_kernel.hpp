// The row and column kernels of a reduction that folds runs on lanes.
#pragma once

#include "etl_like/cpu/runs.hpp"
#include "etl_like/cpu/short_runs.hpp"
#include "etl_like/cpu/step_kernel.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class Reducer, class Tree>
concept folds_on_lanes = folds<Reducer> && !loop_widths<facts_of<Tree>.widest>::scalar;

template <class Reducer, class Tree>
  requires folds_on_lanes<Reducer, Tree>
struct cpu_kernels<reduce_stage<Reducer, Tree>> : state_kernels<Reducer> {
  using stage = reduce_stage<Reducer, Tree>;
  using base = state_kernels<Reducer>;
  using state = typename Reducer::state;
  static constexpr std::size_t widest = std::max(facts_of<Tree>.widest, sizeof(typename Reducer::fold::lane));
  using widths = loop_widths<widest>;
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
    // Read before any call, after which the compiler would no longer know the strides.
    [[maybe_unused]] const row_cursor first(b.operands);
    for (index_t top = 0, rows = 1; top < b.rows; top += rows) {
      index_t done = 0;
      if constexpr (!indexed<Reducer>) {
        constexpr int streams = cpu::streams_along_rows(Tree::operands);
        const stage s = *static_cast<const stage*>(b.payload);
        row_cursor row(first.operand);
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

  ETL_LIKE_FLATTEN static bool finish_short(const cpu::block& b, cpu::layers all) {
    const Tree tree = static_cast<const stage*>(b.payload)->tree;
    if (b.columns >= widths::main) return finish_short_runs<Reducer, widths::main>(tree, b, all);
    return b.columns >= widths::tail && finish_short_runs<Reducer, widths::tail>(tree, b, all);
  }

  ETL_LIKE_FLATTEN static void reduce_columns(const cpu::block& b) {
    const stage s = *static_cast<const stage*>(b.payload);
    const cpu::block_operand index = index_of(b);
    const index_t rows = b.rows, columns = b.columns;
    auto* const states = reinterpret_cast<state*>(to_pointer(b.result.at));
    auto* const results = reinterpret_cast<typename Reducer::result*>(to_pointer(b.result.at));
    const index_t together = b.in_cache || rows <= 2 * cpu::streams ? 64 : cpu::streams;
    for (index_t begin = 0; begin < columns; begin += strip) {
      const index_t end = std::min(columns, begin + strip);
      // A second sweep should find the run in cache.
      const index_t depth = sweeps_twice<Reducer> ? std::clamp<index_t>(32768 / (end - begin), 64, 256) : 256;
      row_cursor row(b.operands);
      for (index_t top = 0; top < rows; top += depth, row.skip_rows(depth)) {
        const index_t first = index.at + top * index.row_step + begin * index.column_step;
        const run_size size{std::min(depth, rows - top), first, index.row_step, index.column_step};
        typename runs_of<stage, widths>::template down_columns<strip> run{size,
                                                                          s,
                                                                          row,
                                                                          together,
                                                                          begin,
                                                                          end,
                                                                          b.finishes ? nullptr : states + begin,
                                                                          b.finishes ? results + begin : nullptr};
        reduce_run(s.reducer, run);
      }
    }
  }

  static constexpr cpu::kernel_table table = [] {
    cpu::kernel_table own{widths::in_register, widths::main, nullptr,      sizeof(state), reduce_rows, reduce_columns,
                          base::start,         base::merge,  base::finish, false,         true};
    if constexpr (has_short_runs<Reducer, Tree>) own.finish_short = finish_short;
    return own;
  }();

 private:
  // Columns whose totals stay in the first cache.
  static constexpr index_t strip = sweeps_twice<Reducer> || widest > 8 ? 1024 : widest > 4 ? 2048 : 4096;

  static constexpr index_t row_run() {
    return widths::main * std::min(Reducer::fold::steps, sweeps_twice<Reducer> ? 64 : 1024);
  }

  static cpu::block_operand index_of(const cpu::block& b) {
    return indexed<Reducer> ? b.operands[Tree::operands] : cpu::block_operand{};
  }

  // Merges a run into `total`. It is shared among `Streams` rows, and starts at column `begin`.
  template <int Streams>
  static ETL_LIKE_INLINE void along_row(const stage& s, const row_cursor& row, index_t begin, run_size size,
                                        state& total) {
    typename runs_of<stage, widths>::template along_row<Streams> run{size, s, row, begin, total};
    reduce_run(s.reducer, run);
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
