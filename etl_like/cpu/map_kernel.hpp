// The element-wise kernel.
#pragma once

#include "etl_like/cpu/lanes.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class Stage>
struct cpu_kernels;

template <class Tree>
struct cpu_kernels<map_stage<Tree>> {
  using T = typename Tree::value_type;
  using widths = loop_widths<widest_lane<Tree>>;
  static constexpr index_t size = sizeof(T);

  ETL_LIKE_FLATTEN static void map(const cpu::block& b) {
    const Tree tree = static_cast<const map_stage<Tree>*>(b.payload)->tree;
    cursor<Tree::operands> row(b.operands);
    const index_t columns = b.columns;
    const index_t row_step = b.result.row_step;
    const bool stream = b.stream && (b.result.at | row_step) % simd::stream_alignment == 0;
    index_t ahead = b.prefetch;
    index_t at = b.result.at;
    for (index_t rows = b.rows; rows > 0; --rows, row.skip_rows(1), at += row_step) {
      index_t column = 0;
      for (; column + widths::main <= columns; column += widths::main) {
        const auto value = on_lanes<widths::main>::for_store(tree, row.operand, column);
        stream ? simd::stream<T>(to_pointer(at + column * size), value)
               : simd::store<T>(to_pointer(at + column * size), value);
        if (ahead != 0) {
          for (index_t line = 0; line < widths::main * size; line += cpu::cache_line)
            __builtin_prefetch(to_pointer(ahead + line), 0, 2);
          ahead += widths::main * size;
        }
      }
      if constexpr (!widths::scalar) {
        for (; column < columns; column += widths::tail) {
          const auto valid = static_cast<int>(std::min<index_t>(widths::tail, columns - column));
          simd::store<T>(to_pointer(at + column * size),
                         on_lanes<widths::tail>::for_store(tree, row.operand, column, valid), valid);
        }
      }
    }
    if (stream) simd::end_streaming();
  }

  static constexpr cpu::kernel_table table{
      widths::in_register, widths::main, map, 0, nullptr, nullptr, nullptr, nullptr, nullptr};
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
