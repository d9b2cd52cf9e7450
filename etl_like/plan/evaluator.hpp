// What a kernel sees of an expression: a trivially copyable tree of functors and constants. Its leaves are the stage's
// operands, numbered from left to right; their addresses and strides travel beside it, in the program's table.
#pragma once

#include <cstring>
#include <utility>

#include "etl_like/op/arithmetic.hpp"
#include "etl_like/op/convert.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Equal bytes, so NaN equals itself. Padding can only hide a repeat.
template <class T>
bool same_bytes(const T& a, const T& b) {
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
  return std::is_empty_v<T> || std::memcmp(&a, &b, sizeof(T)) == 0;
}

// Each evaluator has a value_type, a count of operands, and `same`, which compares its constants with a twin's.

// An element of a tensor, or of an earlier stage's result.
template <class T>
struct read {
  using value_type = T;
  static constexpr int operands = 1;

  bool same(const read&) const { return true; }
};

// An operand whose "address" is the value.
struct count {
  using value_type = index_t;
  static constexpr int operands = 1;

  bool same(const count&) const { return true; }
};

template <class T>
struct constant {
  using value_type = T;
  static constexpr int operands = 0;

  compute_t<T> value;

  bool same(const constant& other) const { return same_bytes(value, other.value); }
};

template <std::size_t I, class Tree>
struct branch {
  Tree tree;
};

template <class T, class Op, class Indices, class... Args>
struct basic_call;

// `op` of the branches, rounded to T if that is a 16-bit float. Branch I's operands start at first_operand<I>.
template <class T, class Op, std::size_t... I, class... Args>
struct basic_call<T, Op, std::index_sequence<I...>, Args...> : branch<I, Args>... {
  using value_type = T;
  static constexpr int operands = (0 + ... + Args::operands);
  template <std::size_t Branch>
  static constexpr int first_operand = (0 + ... + (I < Branch ? Args::operands : 0));

  Op op;

  bool same(const basic_call& other) const {
    return same_bytes(op, other.op) && (this->branch<I, Args>::tree.same(other.branch<I, Args>::tree) && ...);
  }
};

template <class T, class Op, class... Args>
using call = basic_call<T, Op, std::index_sequence_for<Args...>, Args...>;

// `tree`, unless it had to be staged; then the operand after the tree's own.
template <class Tree>
struct either {
  using value_type = typename Tree::value_type;
  static constexpr int operands = Tree::operands + 1;

  Tree tree;
  bool staged;

  bool same(const either& other) const { return staged == other.staged && tree.same(other.tree); }
};

template <class Tree>
inline constexpr int tree_cost = Tree::operands;
template <class T, class Op, class Indices, class... Args>
inline constexpr int tree_cost<basic_call<T, Op, Indices, Args...>> = (Op::cost + ... + tree_cost<Args>);
template <class Tree>
inline constexpr int tree_cost<either<Tree>> = tree_cost<Tree>;

template <class Tree>
inline constexpr bool may_end_in_product = requires(Tree either) {
  either.tree;
};
template <class T, class Op, class Indices, class... Args>
inline constexpr bool may_end_in_product<basic_call<T, Op, Indices, Args...>> = !one_of<Op, add_fn, subtract_fn>;

// A branch's value as its parent takes it: rounded, just as if it had been stored. A stage's root is left alone, so a
// sum may still fuse its last product.
template <class Branch, class L>
ETL_LIKE_FN ETL_LIKE_INLINE L as_operand(L value) {
  if constexpr (std::is_integral_v<typename Branch::value_type> || !may_end_in_product<Branch>) {
    return value;
  } else {
    return simd::rounded(value);
  }
}

// The two kinds of stage.

template <class Tree>
struct map_stage {
  using result = typename Tree::value_type;

  Tree tree;

  bool same(const map_stage& other) const { return tree.same(other.tree); }
};

// An indexed reducer's index is one more operand, after the tree's.
template <class Reducer, class Tree>
struct reduce_stage {
  using result = typename Reducer::result;

  Reducer reducer;
  Tree tree;

  bool same(const reduce_stage& other) const { return same_bytes(reducer, other.reducer) && tree.same(other.tree); }
};

template <class... Stages>
struct stage_list {
  template <class... More>
  constexpr stage_list<Stages..., More...> operator+(stage_list<More...>) const {
    return {};
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
