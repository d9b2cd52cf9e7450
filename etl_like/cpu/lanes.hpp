// Evaluates a tree on N adjacent columns of a row.
#pragma once

#include "etl_like/cpu/kernel_table.hpp"
#include "etl_like/plan/evaluator.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// The size of the widest type in a tree, or `no_lanes` if one of them has no SIMD form.
inline constexpr std::size_t no_lanes = 64;

template <class T>
inline constexpr std::size_t lane_bytes = std::is_arithmetic_v<compute_t<T>> ? sizeof(compute_t<T>) : no_lanes;

template <class Tree>
inline constexpr std::size_t widest_lane = lane_bytes<typename Tree::value_type>;
template <class T, class Op, class Indices, class... Args>
inline constexpr std::size_t widest_lane<basic_call<T, Op, Indices, Args...>> = std::max({lane_bytes<T>,
                                                                                          widest_lane<Args>...});
template <class Tree>
inline constexpr std::size_t widest_lane<either<Tree>> = widest_lane<Tree>;
template <class Tree>
inline constexpr std::size_t widest_lane<switched<Tree>> = widest_lane<Tree>;

// A kernel has two loops. The main one takes four registers a turn, which hides latency and spreads each operand's test
// for being broadcast; the other takes what is left, with a mask. A GPU compiler's device pass parses host code but has
// no vector types, so there both are scalar.
template <std::size_t Widest>
struct loop_widths {
  static constexpr bool scalar = Widest == no_lanes || ETL_LIKE_DEVICE_PASS;
  static constexpr int tail = scalar ? 1 : simd::vector_bytes / 4;
  static constexpr int main = scalar ? 1 : tail * (Widest > 4 ? 2 : 4);
  static constexpr int in_register = scalar ? 1 : static_cast<int>(simd::vector_bytes / Widest);
};

// The kernel's own copy of a block's operands, which the compiler can keep in registers.
template <int Count>
struct cursor {
  cpu::block_operand operand[Count > 0 ? Count : 1];

  ETL_LIKE_INLINE explicit cursor(const cpu::block_operand* from) {
    each([&](int i) { operand[i] = from[i]; });
  }

  ETL_LIKE_INLINE void skip_rows(index_t rows) {
    each([&](int i) { operand[i].at += rows * operand[i].row_step; });
  }

  // Makes each row the `count`-th after the last.
  ETL_LIKE_INLINE void spread_rows(index_t count) {
    each([&](int i) { operand[i].row_step *= count; });
  }

  // Makes each row start `count` columns after the last.
  ETL_LIKE_INLINE void rows_from_columns(index_t count) {
    each([&](int i) { operand[i].row_step = count * operand[i].column_step; });
  }

 private:
  template <class F>
  static ETL_LIKE_INLINE void each(F f) {
    each(f, std::make_integer_sequence<int, Count>{});
  }
  template <class F, int... I>
  static ETL_LIKE_INLINE void each([[maybe_unused]] F f, std::integer_sequence<int, I...>) {
    (f(I), ...);
  }
};

// In each overload, First numbers the tree's first operand. If `valid` is given, only that many lanes are read.
template <int N>
struct on_lanes {
  template <int First, class T, class... Valid>
  static ETL_LIKE_INLINE auto evaluate(const read<T>&, const cpu::block_operand* row, index_t column, Valid... valid) {
    const std::byte* from = to_pointer(row[First].at);
    if constexpr (N == 1) {
      return simd::load_one<T>(from + column * row[First].column_step);
    } else {
      if (row[First].column_step == 0) return simd::broadcast<N>(simd::load_one<T>(from));
      return simd::load<T, N>(from + column * static_cast<index_t>(sizeof(T)), valid...);
    }
  }

  template <int First, class... Valid>
  static ETL_LIKE_INLINE simd::lanes_t<index_t, N> evaluate(const count&, const cpu::block_operand* row, index_t column,
                                                            Valid...) {
    return simd::iota<index_t, N>() * row[First].column_step + (row[First].at + column * row[First].column_step);
  }

  template <int First, class T, class... Valid>
  static ETL_LIKE_INLINE auto evaluate(const constant<T>& tree, const cpu::block_operand*, index_t, Valid...) {
    return simd::broadcast<N>(tree.value);
  }

  template <int First, class Tree, class... Valid>
  static ETL_LIKE_INLINE auto evaluate(const either<Tree>& tree, const cpu::block_operand* row, index_t column,
                                       Valid... valid) {
    const read<typename Tree::value_type> stored;
    using lanes = decltype(evaluate<0>(stored, row, column));
    if (tree.staged) return evaluate<First + Tree::operands>(stored, row, column, valid...);
    return as<lanes>(evaluate<First>(tree.tree, row, column, valid...));
  }

  template <int First, class Tree, class... Valid>
  static ETL_LIKE_INLINE auto evaluate(const switched<Tree>& tree, const cpu::block_operand* row, index_t column,
                                       Valid... valid) {
    return tree.on ? evaluate<First>(tree.tree, row, column, valid...)
                   : simd::broadcast<N>(typename Tree::value_type{});
  }

  // A store rounds anyway, so the root of a map leaves Round off.
  template <int First, bool Round = true, class T, class Op, std::size_t... I, class... Args, class... Valid>
  static ETL_LIKE_INLINE auto evaluate(const basic_call<T, Op, std::index_sequence<I...>, Args...>& tree,
                                       const cpu::block_operand* row, index_t column, Valid... valid) {
    using type = basic_call<T, Op, std::index_sequence<I...>, Args...>;
    const auto result = invoke<T, typename Args::value_type...>(
        tree.op, std::min({N, valid...}),
        as_operand<Args>(evaluate<First + type::template first_operand<I>>(
            static_cast<const branch<I, Args>&>(tree).tree, row, column, valid...))...);
    if constexpr (Round && float16<T> && !per_element<Op>) {
      return simd::round_to<T>(result);
    } else {
      return result;
    }
  }

  template <class Tree, class... Valid>
  static ETL_LIKE_INLINE auto for_store(const Tree& tree, const cpu::block_operand* row, index_t column,
                                        Valid... valid) {
    if constexpr (requires { tree.op; }) {
      return evaluate<0, false>(tree, row, column, valid...);
    } else {
      return evaluate<0>(tree, row, column, valid...);
    }
  }

 private:
  template <class T, class... Ts, class Op, class... L>
  static ETL_LIKE_INLINE auto invoke(const Op& op, [[maybe_unused]] int valid, L... arguments) {
    if constexpr (!per_element<Op>) {
      return op(arguments...);
    } else if constexpr (N == 1) {
      return to_compute<T>(op(to_element<Ts>(arguments)...));
    } else {
      return simd::each_lane<T, N>(op, valid, simd::spilled<Ts, N>(arguments)...);
    }
  }

  // Masks differ in width with what they compared.
  template <class To, class L>
  static ETL_LIKE_INLINE To as(L x) {
    if constexpr (std::same_as<To, L>) {
      return x;
    } else {
      return {simd::convert<std::int8_t>(x.bits)};
    }
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
