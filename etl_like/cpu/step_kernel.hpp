// The kernels of a reduction that takes an element at a time, as a user's does. The map kernel computes a piece of the
// operand, and plain loops, which the compiler may vectorise, step through that.
#pragma once

#include "etl_like/cpu/map_kernel.hpp"
#include "etl_like/cpu/state_kernels.hpp"
#include "etl_like/op/fold.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class Reducer, class T>
struct step_loops {
  using state = typename Reducer::state;

  // `index` is read only by an indexed reducer.
  static ETL_LIKE_INLINE state step(const Reducer& reducer, state s, const cpu::block_operand& values, index_t i,
                                    [[maybe_unused]] const cpu::block_operand& index) {
    const auto value = simd::load_one<T>(to_pointer(values.at) + i * index_t{sizeof(T)});
    if constexpr (indexed<Reducer>) {
      return reducer.step(s, value, index.at + i * index.column_step);
    } else {
      return reducer.step(s, value);
    }
  }

  // Elements may arrive in any order, so a long row keeps several states, whose steps do not wait for each other.
  ETL_LIKE_FLATTEN static void along(const Reducer& given, state& total, cpu::block_operand values, index_t count,
                                     cpu::block_operand index) {
    const Reducer reducer = given;
    constexpr int ways =
        sizeof(state) > 32 ? 1 : static_cast<int>(std::bit_floor(std::min<std::size_t>(64, 256 / sizeof(state))));
    state own = reducer.identity();
    index_t i = 0;
    if (ways > 1 && count >= 2 * ways) {
      auto each = [&]<int... Way>(std::integer_sequence<int, Way...>) {
        return std::array<state, ways>{(static_cast<void>(Way), own)...};
      }(std::make_integer_sequence<int, ways>{});
      for (; i + ways <= count; i += ways) {
        for (int way = 0; way < ways; ++way) each[way] = step(reducer, each[way], values, i + way, index);
      }
      for (int half = ways / 2; half > 0; half /= 2) {
        for (int way = 0; way < half; ++way) each[way] = reducer.merge(each[way], each[way + half]);
      }
      own = each[0];
    }
    for (; i < count; ++i) own = step(reducer, own, values, i, index);
    total = reducer.merge(total, own);
  }

  ETL_LIKE_FLATTEN static void across(const Reducer& given, state& first, cpu::block_operand values, index_t count,
                                      cpu::block_operand index) {
    const Reducer reducer = given;
    state* __restrict states = &first;
    for (index_t i = 0; i < count; ++i) states[i] = step(reducer, states[i], values, i, index);
  }
};

template <class Reducer, class Tree>
struct cpu_kernels<reduce_stage<Reducer, Tree>> : state_kernels<Reducer> {
  using base = state_kernels<Reducer>;
  using T = typename Tree::value_type;
  using loops = step_loops<Reducer, T>;
  using widths = loop_widths<facts_of<Tree>.widest>;

  static void reduce_rows(const cpu::block& b) { in_pieces(b, {b.result.at, b.result.row_step, 0}, loops::along); }
  static void reduce_known_rows(const cpu::block& b) { reduce_rows(b); }
  static void reduce_columns(const cpu::block& b) {
    in_pieces(b, {b.result.at, 0, sizeof(typename Reducer::state)}, loops::across);
  }

  static constexpr cpu::kernel_table table{
      widths::in_register, widths::main, nullptr,     sizeof(typename Reducer::state), reduce_rows, reduce_columns,
      base::start,         base::merge,  base::finish};

 private:
  static void in_pieces(const cpu::block& b, cpu::block_operand states, decltype(&loops::along) take_row) {
    constexpr index_t size = sizeof(T), room = 8192 / size;
    const auto& s = *static_cast<const reduce_stage<Reducer, Tree>*>(b.payload);
    const cpu::block_operand index = indexed<Reducer> ? b.operands[Tree::operands] : cpu::block_operand{};
    alignas(cpu::cache_line) std::byte computed[room * size];
    const bool is_stored = std::same_as<Tree, read<T>> && b.operands[0].column_step != 0;
    const index_t piece = is_stored ? 8 * room : room;
    for (index_t left = 0; left < b.columns; left += piece) {
      const index_t width = std::min(piece, b.columns - left), most_rows = piece / width;
      for (index_t top = 0; top < b.rows; top += most_rows) {
        const index_t rows = std::min(most_rows, b.rows - top);
        cpu::block_operand operands[Tree::operands + 1], values{as_address(computed), width * size, size};
        for (int i = 0; i < Tree::operands; ++i) operands[i] = b.operands[i].from(top, left);
        if (is_stored) {
          values = operands[0];
        } else {
          cpu_kernels<map_stage<Tree>>::run(s.tree, {nullptr, operands, values, rows, width, false, 0});
        }
        for (index_t row = 0; row < rows; ++row)
          take_row(s.reducer, base::state_at(states.from(top + row, left).at), values.from(row, 0), width,
                   index.from(top + row, left));
      }
    }
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
