// Folds a run of elements on lanes, along a row or down columns. op/fold.hpp describes what reducers ask for.
#pragma once

#include "etl_like/cpu/lanes.hpp"
#include "etl_like/op/fold.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// A sweep accumulates one or two terms of each element, with a Fold. `Term` is called as
// op/run.hpp says.
template <class Fold, int Terms, class Widths, class Tree>
struct sweep {
  static_assert(Terms == 1 || Terms == 2);
  using lane = typename Fold::lane;
  using total = typename Fold::total;
  using row_cursor = cursor<Tree::operands>;
  static constexpr int main = Widths::main, tail = Widths::tail;
  static constexpr std::integral_constant<int, 0> first{};
  static constexpr std::integral_constant<int, Terms - 1> second{};

  // At most Fold::steps turns of the main loop. False if the lanes' totals show that the elements are not all equal.
  template <class Term>
  static ETL_LIKE_INLINE bool along_row(const Tree& tree, const row_cursor& row, index_t begin, index_t end, Term term,
                                        total (&totals)[Terms][1]) {
    constexpr Fold fold;
    simd::pack<total, tail> rest0 = Fold::identity, rest1 = rest0;
    index_t column = begin;
    if (end - begin >= main) {
      simd::pack<lane, main> sum0 = Fold::identity, sum1 = sum0;
      for (; column + main <= end; column += main) {
        const auto value = on_lanes<main>::template evaluate<0>(tree, row.operand, column);
        sum0 = fold(sum0, simd::convert<lane>(term(first, value, 0, column - begin)));
        if constexpr (Terms == 2) sum1 = fold(sum1, simd::convert<lane>(term(second, value, 0, column - begin)));
      }
      rest0 = simd::fold_to<tail>(simd::convert<total>(sum0), fold);
      if constexpr (Terms == 2) rest1 = simd::fold_to<tail>(simd::convert<total>(sum1), fold);
    }
    for (; column < end; column += tail) {
      const auto valid = static_cast<int>(std::min<index_t>(tail, end - column));
      const auto value = on_lanes<tail>::template evaluate<0>(tree, row.operand, column, valid);
      // Masked after the map, which may turn a padding 0 into anything.
      const auto wanted = simd::iota<std::int32_t, tail>() < valid;
      const simd::pack<total, tail> nothing = Fold::identity;
      rest0 = fold(rest0, simd::select(wanted, simd::convert<total>(term(first, value, 0, column - begin)), nothing));
      if constexpr (Terms == 2)
        rest1 =
            fold(rest1, simd::select(wanted, simd::convert<total>(term(second, value, 0, column - begin)), nothing));
    }
    totals[0][0] = simd::fold_to<1>(rest0, fold);
    if constexpr (Terms == 2) totals[1][0] = simd::fold_to<1>(rest1, fold);
    return neighbours_agree(rest0, end - begin);
  }

  // The same over columns [begin, end) of `Streams` rows at once. The width is a whole number of turns.
  template <int Streams, class Term>
  static ETL_LIKE_INLINE bool along_streams(const Tree& tree, const row_cursor& top, index_t begin, index_t end,
                                            Term term, total (&totals)[Terms][1]) {
    constexpr Fold fold;
    simd::pack<lane, main> sum0 = Fold::identity, sum1 = sum0;
    for (index_t column = begin; column < end; column += main) {
      row_cursor row = top;
      for (int stream = 0; stream < Streams; ++stream, row.skip_rows(1)) {
        const auto value = on_lanes<main>::template evaluate<0>(tree, row.operand, column);
        // Without the barrier GCC evaluates every stream before it adds any, and runs out of registers.
        sum0 = simd::rounded(fold(sum0, simd::convert<lane>(term(first, value, 0, column - begin))));
        if constexpr (Terms == 2) sum1 = fold(sum1, simd::convert<lane>(term(second, value, 0, column - begin)));
      }
    }
    totals[0][0] = simd::fold_to<1>(simd::convert<total>(sum0), fold);
    if constexpr (Terms == 2) totals[1][0] = simd::fold_to<1>(simd::convert<total>(sum1), fold);
    return neighbours_agree(sum0, 0);
  }

  // Leaves column `begin + i`'s totals in totals[K][i]. Those have room for a last, partial vector.
  template <class Term, std::size_t Room>
  static ETL_LIKE_INLINE void down_columns(const Tree& tree, row_cursor row, index_t rows, index_t together,
                                           index_t begin, index_t end, Term term, lane (&totals)[Terms][Room]) {
    // That many rows, evenly spread, are combined in registers before the totals are touched.
    const index_t span = rows <= together ? 1 : cpu::ceil_divide(rows, together);
    for (index_t top = 0; top < span; ++top, row.skip_rows(1)) {
      row_cursor spread = row;
      spread.spread_rows(span);
      const group rows_now{top, span, rows};
      index_t column = begin;
      for (; column + main <= end; column += main)
        down_group<main>(tree, spread, rows_now, column, term, totals, column - begin);
      for (; column < end; column += tail) {
        down_group<tail>(tree, spread, rows_now, column, term, totals, column - begin,
                         static_cast<int>(std::min<index_t>(tail, end - column)));
      }
    }
  }

 private:
  // Whether two lanes that took the same number of the `count` elements have the same total.
  template <class L>
  static ETL_LIKE_INLINE bool neighbours_agree(L totals, index_t count) {
    if constexpr (simd::is_complex<L>) {
      return true;
    } else {
      const auto bits = simd::reinterpret<signed_t<sizeof(simd::scalar_t<L>)>>(totals);
      return simd::lane_of<1>(bits) == (count % 2 == 0 ? simd::lane_of<0>(bits) : simd::lane_of<2>(bits));
    }
  }

  struct group {
    index_t top, step, end;
  };

  template <int N, class Term, std::size_t Room, class... Valid>
  static ETL_LIKE_INLINE void down_group(const Tree& tree, row_cursor row, group rows, index_t column, Term term,
                                         lane (&totals)[Terms][Room], index_t slot, Valid... valid) {
    constexpr Fold fold;
    simd::pack<lane, N> sum0 = Fold::identity, sum1 = sum0;
    index_t offset = rows.top;
    // So little work on two operands would wait for its own sums, so alternate rows have their own.
    if constexpr (Terms == 1 && sizeof...(Valid) == 0 && Tree::operands == 2 && facts_of<Tree>.cost <= 5 &&
                  std::floating_point<lane>) {
      const auto take_pairs = [&] {
        for (; offset + rows.step < rows.end; offset += 2 * rows.step, row.skip_rows(1)) {
          sum0 = fold(sum0, simd::convert<lane>(term(
                                first, on_lanes<N>::template evaluate<0>(tree, row.operand, column), slot, offset)));
          row.skip_rows(1);
          sum1 =
              fold(sum1, simd::convert<lane>(term(first, on_lanes<N>::template evaluate<0>(tree, row.operand, column),
                                                  slot, offset + rows.step)));
        }
      };
      // In each of these copies the compiler knows which operand is broadcast, and drops the loop's tests of that.
      const bool repeats[] = {row.operand[0].column_step == 0, row.operand[1].column_step == 0};
      if (repeats[0] && !repeats[1]) {  // NOLINT(bugprone-branch-clone)
        take_pairs();
      } else if (!repeats[0] && repeats[1]) {
        take_pairs();
      } else {
        take_pairs();
      }
      sum0 = fold(sum0, sum1);
    }
    for (; offset < rows.end; offset += rows.step, row.skip_rows(1)) {
      const auto value = on_lanes<N>::template evaluate<0>(tree, row.operand, column, valid...);
      sum0 = fold(sum0, simd::convert<lane>(term(first, value, slot, offset)));
      if constexpr (Terms == 2) sum1 = fold(sum1, simd::convert<lane>(term(second, value, slot, offset)));
    }
    auto* to0 = reinterpret_cast<std::byte*>(totals[0] + slot);
    auto* to1 = reinterpret_cast<std::byte*>(totals[Terms - 1] + slot);
    if (rows.top > 0) {
      sum0 = fold(simd::load_raw<lane, N>(to0), sum0);
      if constexpr (Terms == 2) sum1 = fold(simd::load_raw<lane, N>(to1), sum1);
    }
    simd::store_raw(to0, sum0);
    if constexpr (Terms == 2) simd::store_raw(to1, sum1);
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
