// Evaluates a tree on one thread's tile, a node at a time, so that registers grow with its depth and not its size.
#pragma once

#include "etl_like/gpu/tile.hpp"
#include "etl_like/plan/evaluator.hpp"

namespace etl_like::detail::device {

// Such an object stays on the host, and its wrapper holds only an address.
template <class Op>
constexpr void require_plain_object() {
  static_assert(
      !requires(Op op) { op.holder.target; },
      "etl_like: a function or reducer that runs on the GPU must be trivially copyable; capture numbers and "
      "device pointers by value");
}

// In each overload, First numbers the tree's first operand.
template <class Tile>
struct on_tile {
  Tile tile;
  const track* tracks;

  template <class T>
  using result = values<compute_t<T>, Tile::size>;

  template <int First, class T, class Position>
  ETL_LIKE_DEVICE result<T> evaluate(const read<T>&, const Position& p) const {
    return tile.template load<T>(tracks[First], p.at[First]);
  }

  template <int First, class Position>
  ETL_LIKE_DEVICE result<index_t> evaluate(const count&, const Position& p) const {
    result<index_t> out;
    Tile::walk(tracks[First], p.at[First], [&](int i, index_t value) { out.at[i] = value; });
    return out;
  }

  template <int First, class T, class Position>
  ETL_LIKE_DEVICE result<T> evaluate(const constant<T>& tree, const Position&) const {
    result<T> out;
    ETL_LIKE_UNROLL
    for (int i = 0; i < Tile::size; ++i) out.at[i] = tree.value;
    return out;
  }

  template <int First, class Tree, class Position>
  ETL_LIKE_DEVICE result<typename Tree::value_type> evaluate(const either<Tree>& tree, const Position& p) const {
    if (tree.staged) return evaluate<First + Tree::operands>(read<typename Tree::value_type>{}, p);
    return evaluate<First>(tree.tree, p);
  }

  template <int First, class Tree, class Position>
  ETL_LIKE_DEVICE result<typename Tree::value_type> evaluate(const switched<Tree>& tree, const Position& p) const {
    if (!tree.on) return {};
    return evaluate<First>(tree.tree, p);
  }

  template <int First, class T, class Op, std::size_t... I, class... Args, class Position>
  ETL_LIKE_DEVICE result<T> evaluate(const basic_call<T, Op, std::index_sequence<I...>, Args...>& tree,
                                     const Position& p) const {
    using type = basic_call<T, Op, std::index_sequence<I...>, Args...>;
    return apply<T, Args...>(tree.op, evaluate<First + type::template first_operand<I>>(
                                          static_cast<const branch<I, Args>&>(tree).tree, p)...);
  }

 private:
  template <class T, class... Args, class Op, class... Values>
  ETL_LIKE_DEVICE result<T> apply(const Op& op, const Values&... arguments) const {
    require_plain_object<Op>();
    result<T> out = {};
    ETL_LIKE_UNROLL
    for (int i = 0; i < Tile::size; ++i) {
      if constexpr (per_element<Op>) {
        if (tile.has(i))
          out.at[i] = to_compute<T>(op(to_element<typename Args::value_type>(as_operand<Args>(arguments.at[i]))...));
      } else if constexpr (float16<T>) {
        out.at[i] = simd::round_to<T>(op(as_operand<Args>(arguments.at[i])...));
      } else {
        out.at[i] = op(as_operand<Args>(arguments.at[i])...);
      }
    }
    return out;
  }
};

}  // namespace etl_like::detail::device
