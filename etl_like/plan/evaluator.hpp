// What a kernel sees of an expression: a trivially copyable tree of functors and constants. Its leaves are the stage's
// operands, numbered from left to right; their addresses and strides travel beside it, in the program's table.
#pragma once

#include <utility>

#include "etl_like/op/arithmetic.hpp"
#include "etl_like/op/convert.hpp"
#include "etl_like/plan/stage.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Padding among the bytes can only hide a repeat.
template <class T>
void list_bytes([[maybe_unused]] const T& value, [[maybe_unused]] constant_bytes& list) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer's own bytes are meant
  if constexpr (!std::is_empty_v<T>) list.append(reinterpret_cast<const std::byte*>(&value), sizeof(T));
}

// Each evaluator has a value_type, a count of operands, and list_constants.

// An element of a tensor, or of an earlier stage's result.
template <class T>
struct read {
  using value_type = T;
  static constexpr int operands = 1;

  void list_constants(constant_bytes&) const {}
};

// An operand whose "address" is the value.
struct count {
  using value_type = index_t;
  static constexpr int operands = 1;

  void list_constants(constant_bytes&) const {}
};

template <class T>
struct constant {
  using value_type = T;
  static constexpr int operands = 0;

  compute_t<T> value;

  void list_constants(constant_bytes& list) const { list_bytes(value, list); }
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

  void list_constants(constant_bytes& list) const {
    list_bytes(op, list);
    (this->branch<I, Args>::tree.list_constants(list), ...);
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

  void list_constants(constant_bytes& list) const {
    list_bytes(staged, list);
    tree.list_constants(list);
  }
};

// `tree`, unless it is so much smaller than the stage that it was `staged`; then its first operand.
template <class Tree>
struct hoisted {
  using value_type = typename Tree::value_type;
  static constexpr int operands = Tree::operands;

  Tree tree;
  bool staged;

  void list_constants(constant_bytes& list) const {
    list_bytes(staged, list);
    tree.list_constants(list);
  }
};

// `tree`, or 0 if it is switched off; its operands are then unused.
template <class Tree>
struct switched {
  using value_type = typename Tree::value_type;
  static constexpr int operands = Tree::operands;

  Tree tree;
  bool on;

  void list_constants(constant_bytes& list) const {
    list_bytes(on, list);
    if (on) tree.list_constants(list);
  }
};

// What kernels are chosen by.
struct tree_facts {
  static constexpr std::size_t no_lanes = 64;

  int cost;
  int costliest;        // of its functors; -1 if one is a user's, which must see every element and is never skipped
  std::size_t widest;   // the size of its widest type, or no_lanes if a functor has no SIMD form
  unsigned read_sizes;  // the sizes of the elements that it may read, ORed
  bool has_counter = false, has_constants = false;

  constexpr tree_facts operator+(const tree_facts& other) const {
    return {cost + other.cost,
            std::min(costliest, other.costliest) < 0 ? -1 : std::max(costliest, other.costliest),
            std::max(widest, other.widest),
            read_sizes | other.read_sizes,
            has_counter || other.has_counter,
            has_constants || other.has_constants};
  }
};

template <class Op, class... Ts>
concept has_simd_form = !(complex_number<Ts> || ...) || Op::takes_complex_packs;

// The parts of a complex number are lanes of their own, so no one size fits it.
template <class T>
inline constexpr unsigned size_on_lanes = complex_number<T> ? ~0U : sizeof(T);

// For `either`, `hoisted` and `switched`; the others follow.
template <class Tree>
inline constexpr tree_facts facts_of =
    facts_of<decltype(Tree::tree)> + tree_facts{0, 0, 0, size_on_lanes<typename Tree::value_type>, false, true};
template <class T>
inline constexpr tree_facts facts_of<read<T>>{1, 0, sizeof(compute_t<T>), size_on_lanes<T>};
template <class T>
inline constexpr tree_facts facts_of<constant<T>>{0, 0, sizeof(compute_t<T>), 0, false, true};
template <>
inline constexpr tree_facts facts_of<count>{1, 0, sizeof(index_t), 0, true};
template <class T, class Op, class Indices, class... Args>
inline constexpr tree_facts facts_of<basic_call<T, Op, Indices, Args...>> =
    (tree_facts{Op::cost, per_element<Op> ? -1 : Op::cost,
                has_simd_form<Op, T, typename Args::value_type...> ? sizeof(compute_t<T>) : tree_facts::no_lanes, 0,
                false, !std::is_empty_v<Op>} +
     ... + facts_of<Args>);

template <class Tree>
inline constexpr bool may_end_in_product = requires(Tree either) { either.tree; };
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

// The payloads of maps and reductions.

template <class Tree>
struct map_stage {
  using result = typename Tree::value_type;

  Tree tree;

  void list_constants(constant_bytes& list) const { tree.list_constants(list); }
};

// An indexed reducer's index is one more operand, after the tree's.
template <class Reducer, class Tree>
struct reduce_stage {
  using result = typename Reducer::result;

  Reducer reducer;
  Tree tree;

  void list_constants(constant_bytes& list) const {
    list_bytes(reducer, list);
    tree.list_constants(list);
  }
};

// A set of types of stage.
template <class... Stages>
struct stage_list {
  static constexpr int size = sizeof...(Stages);

  // `size` if it is not here.
  template <class Stage>
  static consteval int place_of() {
    int place = 0;
    static_cast<void>(((!std::same_as<Stage, Stages> && ++place != 0) && ...));
    return place;
  }

  constexpr stage_list operator+(stage_list<>) const { return {}; }
  template <class Next, class... More>
  constexpr auto operator+(stage_list<Next, More...>) const {
    return std::conditional_t<one_of<Next, Stages...>, stage_list, stage_list<Stages..., Next>>{} +
           stage_list<More...>{};
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
