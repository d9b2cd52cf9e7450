// The element-wise kernel.
#pragma once

#include "etl_like/cpu/lanes.hpp"
#include "etl_like/cpu/narrowing.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class Stage>
struct cpu_kernels;

// Such a stage is small beside its reader, so it does without a main loop, which would take longest to compile.
template <class Tree>
inline constexpr bool is_hoisted = false;
template <class Tree>
inline constexpr bool is_hoisted<hoisted<Tree>> = true;

template <class Tree>
struct cpu_kernels<map_stage<Tree>> {
  using T = typename Tree::value_type;
  using widths = loop_widths<widest_lane<Tree>>;
  static constexpr index_t size = sizeof(T);

  static void map(const cpu::block& b) {
    const Tree& tree = static_cast<const map_stage<Tree>*>(b.payload)->tree;
    if constexpr (!widths::scalar && widest_lane<Tree> >= 4 && narrows<Tree>) {
      narrower rewrite;
      if (const auto narrow = rewrite(tree).tree; rewrite.fits)
        return cpu_kernels<map_stage<std::remove_const_t<decltype(narrow)>>>::run(narrow, b);
    }
    run(tree, b);
  }

  __attribute__((noinline)) ETL_LIKE_FLATTEN static void run(const Tree& given, const cpu::block& b) {
    const Tree tree = given;
    cursor<Tree::operands> row(b.operands);
    const index_t columns = b.columns;
    const index_t row_step = b.result.row_step;
    const bool stream = b.stream && (b.result.at | row_step) % simd::stream_alignment == 0;
    // A row's last turn may step back and compute some elements again, which is quicker than a partial one.
    bool may_repeat = costliest<Tree> >= 0 && !stream;
    for (int i = 0; i < Tree::operands; ++i) may_repeat &= row.operand[i].at != b.result.at;
    constexpr bool is_cheap = !widths::scalar && costliest<Tree> < cost::heavy;
    const index_t last_turn = columns - widths::main,
                  last_tail = may_repeat && columns >= widths::tail ? columns - widths::tail : columns;
    const index_t turns_end = is_cheap && may_repeat && last_turn >= 0 ? columns - widths::tail : last_turn + 1;
    index_t ahead = b.prefetch;
    index_t at = b.result.at;
    for (index_t rows = b.rows; rows > 0; --rows, row.skip_rows(1), at += row_step) {
      index_t column = 0;
      if constexpr (widths::scalar || !is_hoisted<Tree>) {
        for (; column < turns_end; column += widths::main) {
          if (__builtin_expect(column > last_turn, 0)) column = last_turn;
          const auto value = on_lanes<widths::main>::for_store(tree, row.operand, column);
          stream ? simd::stream<T>(to_pointer(at + column * size), value)
                 : simd::store<T>(to_pointer(at + column * size), value);
          if (ahead != 0) {
            for (index_t line = 0; line < widths::main * size; line += cpu::cache_line)
              __builtin_prefetch(to_pointer(ahead + line), 0, 2);
            ahead += widths::main * size;
          }
        }
      }
      if constexpr (!widths::scalar) {
        for (; column < columns; column += widths::tail) {
          column = std::min(column, last_tail);
          const auto valid = static_cast<int>(std::min<index_t>(widths::tail, columns - column));
          simd::store<T>(to_pointer(at + column * size),
                         on_lanes<widths::tail>::for_store(tree, row.operand, column, valid), valid);
        }
      }
    }
    if (stream) simd::end_streaming();
  }

  static constexpr cpu::kernel_table table{
      widths::in_register,        widths::main, map, 0, nullptr, nullptr, nullptr, nullptr, nullptr,
      std::same_as<Tree, read<T>>};
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
