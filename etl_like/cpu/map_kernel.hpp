// The element-wise kernel.
#pragma once

#include "etl_like/cpu/narrowing.hpp"
#include "etl_like/cpu/picks.hpp"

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
  using widths = loop_widths<facts_of<Tree>.widest>;
  static constexpr index_t size = sizeof(T);
  static constexpr bool is_cheap = !widths::scalar && facts_of<Tree>.costliest < cost::heavy;
  // Loads are most of its work, as in a stencil, so it has two more loops that spend nothing else on them.
  static constexpr bool is_like_a_stencil = is_cheap && facts_of<Tree>.costliest >= 0 && std::floating_point<T> &&
                                            Tree::operands > 2 && !facts_of<Tree>.has_counter;

  static void map(const cpu::block& b) {
    const Tree& tree = static_cast<const map_stage<Tree>*>(b.payload)->tree;
    if constexpr (!widths::scalar && facts_of<Tree>.widest >= 4 && narrows<Tree>) {
      narrower rewrite;
      if (const auto narrow = rewrite(tree).tree; rewrite.fits)
        return cpu_kernels<map_stage<std::remove_const_t<decltype(narrow)>>>::run(narrow, b);
    }
    if constexpr (is_like_a_stencil) {
      bool is_plain = b.columns >= widths::tail && !b.stream && b.prefetch == 0;
      for (int i = 0; i < Tree::operands; ++i) is_plain &= b.operands[i].column_step != 0;
      if (is_plain) return run_plain(tree, b);
    }
    run(tree, b);
  }

  // With no operand broadcast, and no mask. A row's last turn steps back. Each turn is stored only after the next is
  // computed, since an operand may be the result.
  __attribute__((noinline)) ETL_LIKE_FLATTEN static void run_plain(const Tree& given, const cpu::block& b) {
    const Tree tree = given;
    cursor<Tree::operands> row(b.operands);
    unrolled<Tree::operands>([&](int i) { row.operand[i].column_step = 1; });  // so that no test of it is compiled
    const index_t last = b.columns - widths::tail, row_step = b.result.row_step;
    alignas(cpu::cache_line) std::byte nowhere[widths::tail * size];
    std::byte* to = nowhere;
    simd::pack<T, widths::tail> held = 0;
    for (index_t rows = b.rows, at = b.result.at; rows > 0; --rows, row.skip_rows(1), at += row_step) {
      for (index_t next = 0; next < last + widths::tail; next += widths::tail) {
        const index_t column = std::min(next, last);
        const auto value = on_lanes<widths::tail>::for_store(tree, row.operand, column);
        simd::store<T>(std::exchange(to, to_pointer(at + column * size)), held);
        held = value;
      }
    }
    simd::store<T>(to, held);
  }

  ETL_LIKE_FLATTEN static void map_by_elements(const cpu::block& b) {
    const Tree tree = static_cast<const map_stage<Tree>*>(b.payload)->tree;
    cursor<Tree::operands> row(b.operands);
    const cpu::block_operand to = b.result;
    for (index_t top = 0, rows = b.rows, columns = b.columns; top < rows; ++top, row.skip_rows(1)) {
      for (index_t column = 0; column < columns; ++column)
        simd::store<T>(to_pointer(to.from(top, column).at), on_lanes<1>::for_store(tree, row.operand, column));
    }
  }

  __attribute__((noinline)) ETL_LIKE_FLATTEN static void run(const Tree& given, const cpu::block& b) {
    const Tree tree = given;
    cursor<Tree::operands> row(b.operands);
    const index_t columns = b.columns;
    const index_t row_step = b.result.row_step;
    const bool stream = b.stream;
    // A row's last turn may step back and compute some elements again, which is quicker than a partial one.
    bool may_repeat = facts_of<Tree>.costliest >= 0 && !stream;
    for (int i = 0; i < Tree::operands; ++i) may_repeat &= row.operand[i].at != b.result.at;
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
  }

  static constexpr cpu::kernel_table table = [] {
    cpu::kernel_table own{widths::in_register,        widths::main, map, 0, nullptr, nullptr, nullptr, nullptr, nullptr,
                          std::same_as<Tree, read<T>>};
    own.cost = facts_of<Tree>.cost;
    if constexpr (can_pick<Tree> && !is_hoisted<Tree>) own.map_picked = map_picked<Tree>;
    if constexpr (is_like_a_stencil) own.map_by_elements = map_by_elements;
    return own;
  }();
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
