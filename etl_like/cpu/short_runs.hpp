// A reduction of a few terms, as of a window, goes from registers straight to its results, with no states.
#pragma once

#include "etl_like/cpu/constant_runs.hpp"
#include "etl_like/cpu/lanes.hpp"
#include "etl_like/op/extrema.hpp"
#include "etl_like/op/sums.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class Reducer, class Tree, class T = typename Reducer::result>
concept has_short_runs = std::floating_point<T> && std::same_as<T, typename Tree::value_type> &&
                         0 <= facts_of<Tree>.costliest && facts_of<Tree>.costliest < cost::heavy &&
                         one_of<Reducer, sum_reducer<T>, mean_reducer<T>, extreme_reducer<T, extreme::least>,
                                extreme_reducer<T, extreme::greatest>>;

// Each lane has a result, and the block's rows are its terms. The last turn steps back. False if a sum is not finite or
// a term may be NaN, which needs the care that states give.
template <class Reducer, int N, class Tree>
ETL_LIKE_INLINE bool finish_short_runs(const Tree& tree, const cpu::block& b, cpu::layers all) {
  using T = typename Reducer::result;
  using lanes = simd::pack<T, N>;
  constexpr bool is_least = std::same_as<Reducer, extreme_reducer<T, extreme::least>>;
  cursor<Tree::operands> top(b.operands);
  const index_t rows = b.rows, columns = b.columns;
  index_t to = b.result.at;
  lanes nan_if_doubted = 0;
  for (index_t next = 0, left = all.count; left > 0;) {
    const index_t column = std::min(next, columns - N);
    cursor<Tree::operands> row = top;
    lanes total = 0;
    [[maybe_unused]] lanes least = simd::highest<T>, greatest = simd::lowest<T>;
    for (index_t i = 0; i < rows; ++i, row.skip_rows(1)) {
      const lanes term = on_lanes<N>::template evaluate<0>(tree, row.operand, column);
      total += term;
      if (!spots_constants<Reducer> || !always_add_exactly(rows))
        least = simd::lesser(term, least), greatest = simd::greater(term, greatest);
    }
    nan_if_doubted += minds_range<Reducer> ? total * 0 : total;
    if constexpr (const auto count = static_cast<T>(rows); spots_constants<Reducer>) {
      // The mean of equal values is that value.
      total = always_add_exactly(rows) ? total * (1 / count)
                                       : simd::select(least == greatest && total != 0, least, total / count);
    } else if constexpr (!minds_range<Reducer>) {
      total = is_least ? least : greatest;
    }
    simd::store_raw(to_pointer(to + column * index_t{sizeof(T)}), total);
    if ((next += N) < columns || --left == 0) continue;
    next = 0;
    unrolled<Tree::operands>([&](int i) { top.operand[i].at += all.steps[i]; });
    to += all.steps[Tree::operands];
  }
  return !simd::any(nan_if_doubted != nan_if_doubted);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
