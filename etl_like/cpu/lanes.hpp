// Evaluates a tree on N adjacent columns of a row.
#pragma once

#include "etl_like/core/unrolled.hpp"
#include "etl_like/cpu/kernel_table.hpp"
#include "etl_like/op/logic.hpp"
#include "etl_like/plan/evaluator.hpp"
#include "etl_like/simd/load_as.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// A kernel has two loops. The main one takes four registers a turn, which hides latency and spreads each operand's test
// for being broadcast; the other takes what is left, with a mask. A GPU compiler's device pass parses host code but has
// no vector types, so there both are scalar.
template <std::size_t Widest>
struct loop_widths {
  static constexpr bool scalar = Widest == tree_facts::no_lanes || ETL_LIKE_DEVICE_PASS;
  static constexpr int tail = scalar ? 1 : simd::vector_bytes / 4;
  static constexpr int main = scalar ? 1 : tail * (Widest > 8 ? 1 : Widest > 4 ? 2 : 4);
  static constexpr int in_register = scalar ? 1 : static_cast<int>(simd::vector_bytes / Widest);
};

// The kernel's own copy of a block's operands, which the compiler can keep in registers.
template <int Count>
struct cursor {
  cpu::block_operand operand[Count > 0 ? Count : 1];

  ETL_LIKE_INLINE explicit cursor(const cpu::block_operand* from) {
    unrolled<Count>([&](int i) { operand[i] = from[i]; });
  }

  ETL_LIKE_INLINE void skip_rows(index_t rows) {
    unrolled<Count>([&](int i) { operand[i].at += rows * operand[i].row_step; });
  }

  // Makes each row the `count`-th after the last.
  ETL_LIKE_INLINE void spread_rows(index_t count) {
    unrolled<Count>([&](int i) { operand[i].row_step *= count; });
  }

  // Makes each row start `count` columns after the last.
  ETL_LIKE_INLINE void rows_from_columns(index_t count) {
    unrolled<Count>([&](int i) { operand[i].row_step = count * operand[i].column_step; });
  }
};

// In each overload, First numbers the tree's first operand. If `valid` is given, only that many lanes are read. An
// Operand says where to read, or else is a register that has been loaded.
template <int N, class Operand = cpu::block_operand>
struct on_lanes {
  template <int First, class T, class... Valid>
  static ETL_LIKE_INLINE auto evaluate(const read<T>&, const Operand* row, [[maybe_unused]] index_t column,
                                       [[maybe_unused]] Valid... valid) {
    if constexpr (!std::same_as<Operand, cpu::block_operand>) {
      return simd::pack<T, N>::of((simd::register_t<T, N>)row[First].v);
    } else if constexpr (N == 1) {
      return simd::load_one<T>(to_pointer(row[First].at + column * row[First].column_step));
    } else {
      const std::byte* from = to_pointer(row[First].at);
      if (__builtin_expect(row[First].column_step == 0, 0)) return simd::broadcast<N>(simd::load_one<T>(from));
      return simd::load<T, N>(from + column * static_cast<index_t>(sizeof(T)), valid...);
    }
  }

  template <int First, class... Valid>
  static ETL_LIKE_INLINE simd::lanes_t<index_t, N> evaluate(const count&, const Operand* row, index_t column,
                                                            Valid...) {
    return simd::iota<index_t, N>() * row[First].column_step + (row[First].at + column * row[First].column_step);
  }

  template <int First, class T, class... Valid>
  static ETL_LIKE_INLINE auto evaluate(const constant<T>& tree, const Operand*, index_t, Valid...) {
    return simd::broadcast<N>(tree.value);
  }

  template <int First, class Tree, class... Valid>
  static ETL_LIKE_INLINE auto evaluate(const either<Tree>& tree, const Operand* row, index_t column, Valid... valid) {
    const read<typename Tree::value_type> stored;
    using lanes = decltype(evaluate<0>(stored, row, column));
    if (tree.staged) return evaluate<First + Tree::operands>(stored, row, column, valid...);
    return as<lanes>(evaluate<First>(tree.tree, row, column, valid...));
  }

  template <int First, class Tree, class... Valid>
  static ETL_LIKE_INLINE auto evaluate(const hoisted<Tree>& tree, const Operand* row, index_t column, Valid... valid) {
    const read<typename Tree::value_type> stored;
    if (tree.staged) return evaluate<First>(stored, row, column, valid...);
    return as<decltype(evaluate<0>(stored, row, column))>(evaluate<First>(tree.tree, row, column, valid...));
  }

  template <int First, class Tree, class... Valid>
  static ETL_LIKE_INLINE auto evaluate(const switched<Tree>& tree, const Operand* row, index_t column, Valid... valid) {
    using lanes = decltype(evaluate<First>(tree.tree, row, column, valid...));
    return tree.on ? evaluate<First>(tree.tree, row, column, valid...) : lanes(0);
  }

  // A store rounds anyway, so the root of a map leaves Round off.
  template <int First, bool Round = true, class T, class Op, std::size_t... I, class... Args, class... Valid>
  static ETL_LIKE_INLINE auto evaluate(const basic_call<T, Op, std::index_sequence<I...>, Args...>& tree,
                                       const Operand* row, index_t column, Valid... valid) {
    using type = basic_call<T, Op, std::index_sequence<I...>, Args...>;
    return invoke<Round, T, typename Args::value_type...>(
        tree.op, std::min({N, valid...}),
        as_operand<Args>(evaluate<First + type::template first_operand<I>>(
            static_cast<const branch<I, Args>&>(tree).tree, row, column, valid...))...);
  }

  template <int First, bool Round = true, simd::plain T, std::derived_from<cast_fn<T>> Cast, integer Stored>
    requires(N > 1 && sizeof(Stored) < sizeof(T))
  static ETL_LIKE_INLINE auto evaluate(const basic_call<T, Cast, std::index_sequence<0>, read<Stored>>&,
                                       const Operand* row, index_t column) {
    const std::byte* from = to_pointer(row[First].at);
    if (__builtin_expect(row[First].column_step == 0, 0))
      return simd::broadcast<N>(static_cast<T>(simd::load_one<Stored>(from)));
    return simd::load_as<T, Stored, N>(from + column * static_cast<index_t>(sizeof(Stored)));
  }

  // The larger branch goes first, or the other would hold its registers meanwhile: a compiler cannot move a load past
  // the test of whether an operand is broadcast.
  template <int First, bool Round = true, class T, class Op, class A, class B, class... Valid>
  static ETL_LIKE_INLINE auto evaluate(const basic_call<T, Op, std::index_sequence<0, 1>, A, B>& tree,
                                       const Operand* row, index_t column, Valid... valid) {
    const A& left = static_cast<const branch<0, A>&>(tree).tree;
    const B& right = static_cast<const branch<1, B>&>(tree).tree;
    if constexpr (facts_of<A>.cost >= facts_of<B>.cost) {
      const auto a = as_operand<A>(evaluate<First>(left, row, column, valid...));
      return invoke<Round, T, typename A::value_type, typename B::value_type>(
          tree.op, std::min({N, valid...}), a,
          as_operand<B>(evaluate<First + A::operands>(right, row, column, valid...)));
    } else {
      const auto b = as_operand<B>(evaluate<First + A::operands>(right, row, column, valid...));
      return invoke<Round, T, typename A::value_type, typename B::value_type>(
          tree.op, std::min({N, valid...}), as_operand<A>(evaluate<First>(left, row, column, valid...)), b);
    }
  }

  template <int First, bool Round = true, class T, class Condition, class A, class B, class... Valid>
    requires(std::max(facts_of<A>.costliest, facts_of<B>.costliest) >= cost::heavy)
  static ETL_LIKE_INLINE auto evaluate(
      const basic_call<T, where_fn, std::index_sequence<0, 1, 2>, Condition, A, B>& tree, const Operand* row,
      index_t column, Valid... valid) {
    constexpr int second = First + Condition::operands, third = second + A::operands;
    const auto chosen = evaluate<First>(static_cast<const branch<0, Condition>&>(tree).tree, row, column, valid...);
    const auto a = if_needed<second>(chosen, static_cast<const branch<1, A>&>(tree).tree, row, column, valid...);
    const auto b = if_needed<third>(!chosen, static_cast<const branch<2, B>&>(tree).tree, row, column, valid...);
    return invoke<Round, T>(tree.op, N, chosen, a, b);
  }

  // A costly tree is skipped where no lane needs it, register by register if its functions take them one at a time.
  template <int First, class Mask, class Tree, class... Valid>
  static ETL_LIKE_INLINE auto if_needed([[maybe_unused]] Mask needed, const Tree& tree, const Operand* row,
                                        index_t column, Valid... valid) {
    using lanes = decltype(evaluate<First>(tree, row, column, valid...));
    if constexpr (facts_of<Tree>.costliest >= cost::each_register && N > loop_widths<4>::tail &&
                  !simd::is_complex<lanes>) {
      if (!simd::any(needed)) return lanes(0);
      return lanes(on_lanes<N / 2>::template if_needed<First>(simd::low(needed), tree, row, column),
                   on_lanes<N / 2>::template if_needed<First>(simd::high(needed), tree, row, column + N / 2));
    } else {
      if (facts_of<Tree>.costliest >= cost::heavy && !simd::any(needed)) return lanes(0);
      return as_operand<Tree>(evaluate<First>(tree, row, column, valid...));
    }
  }

  template <class Tree, class... Valid>
  static ETL_LIKE_INLINE auto for_store(const Tree& tree, const Operand* row, index_t column, Valid... valid) {
    if constexpr (requires { tree.op; }) {
      return evaluate<0, false>(tree, row, column, valid...);
    } else {
      return evaluate<0>(tree, row, column, valid...);
    }
  }

 private:
  template <bool Round, class T, class... Ts, class Op, class... L>
  static ETL_LIKE_INLINE auto invoke(const Op& op, [[maybe_unused]] int valid, L... arguments) {
    if constexpr (Round && float16<T> && !per_element<Op>) {
      return simd::round_to<T>(op(arguments...));
    } else if constexpr (!per_element<Op>) {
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
