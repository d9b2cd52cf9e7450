// Evaluates a tree on one thread's tile, a node at a time, so that registers grow with its depth and not its size.
#pragma once

#include "etl_like/gpu/marked.hpp"
#include "etl_like/gpu/quotients.hpp"
#include "etl_like/gpu/sites.hpp"
#include "etl_like/gpu/tile.hpp"

namespace etl_like::detail::device {

// Such an object stays on the host, and its wrapper holds only an address.
template <class Op>
constexpr void require_plain_object() {
  static_assert(
      !requires(Op op) { op.holder.target; },
      "etl_like: a function or reducer that runs on the GPU must be trivially copyable; capture numbers and "
      "device pointers by value");
}

// In a fused row, the last operand of such a call is most often one of the row's own results.
template <class Tree>
inline constexpr bool may_end_in_one = false;
template <std::floating_point T, one_of<subtract_fn, multiply_fn, divide_fn> Op, class Left>
inline constexpr bool may_end_in_one<basic_call<T, Op, std::index_sequence<0, 1>, Left, read<T>>> =
    std::same_as<typename Left::value_type, T>;

// Whether every operand is sure to be read, and no part may be recalled.
template <class Tree, bool Remembers>
inline constexpr bool is_unconditional = false;
template <class T, bool Remembers>
inline constexpr bool is_unconditional<read<T>, Remembers> = true;
template <class T, bool Remembers>
inline constexpr bool is_unconditional<constant<T>, Remembers> = true;
template <class T, class Op, class Indices, class... Args, bool Remembers>
inline constexpr bool is_unconditional<basic_call<T, Op, Indices, Args...>, Remembers> =
    ((is_unconditional<Args, Remembers> && !(Remembers && (is_site<Args> || may_end_in_one<Args>))) && ...);

template <class... Branches>
struct fetched_branches : Branches... {};

// A Place is a tile of `size` elements, of which has(i) exist. It has:
//   fetch<T>(operand)            starts to load an operand, and does not wait
//   use<T>(operand, fetched)     its values
//   counted(operand)             a counter's values
// and if it `remembers`:
//   remember<T>(site, compute)   a site's values
//   is_one(operand), one<T>(operand)   whether an operand has one value all over the tile, and that value
// In each overload, First numbers the tree's first operand and Site its first site.
template <class Place>
struct on_tile {
  const Place& place;

  template <class T>
  using result = values<compute_t<T>, Place::size>;

  template <int First, int Site, class T>
  ETL_LIKE_DEVICE result<T> evaluate(const read<T>&) const {
    return place.template use<T>(First, place.template fetch<T>(First));
  }

  template <int First, int Site>
  ETL_LIKE_DEVICE result<index_t> evaluate(const count&) const {
    return place.counted(First);
  }

  template <int First, int Site, class T>
  ETL_LIKE_DEVICE result<T> evaluate(const constant<T>& tree) const {
    result<T> out;
    ETL_LIKE_UNROLL
    for (int i = 0; i < Place::size; ++i) out.at[i] = tree.value;
    return out;
  }

  template <int First, int Site, class Tree>
  ETL_LIKE_DEVICE result<typename Tree::value_type> evaluate(const either<Tree>& tree) const {
    if (tree.staged) return evaluate<First + Tree::operands, 0>(read<typename Tree::value_type>{});
    return evaluate<First, Site>(tree.tree);
  }

  template <int First, int Site, class Tree>
  ETL_LIKE_DEVICE result<typename Tree::value_type> evaluate(const switched<Tree>& tree) const {
    if (!tree.on) return {};
    return evaluate<First, Site>(tree.tree);
  }

  template <int First, int Site, class T, class Op, std::size_t... I, class... Args>
  ETL_LIKE_DEVICE result<T> evaluate(const basic_call<T, Op, std::index_sequence<I...>, Args...>& tree) const {
    if constexpr (Place::remembers && is_site<call<T, Op, Args...>>) {
      return place.template remember<compute_t<T>>(Site, [&] { return compute<First, Site>(tree); });
    } else {
      return compute<First, Site>(tree);
    }
  }

 private:
  // A few operands' loads are all issued before the first is waited for.
  template <int First, int Site, class T, class Op, std::size_t... I, class... Args>
  ETL_LIKE_DEVICE result<T> compute(const basic_call<T, Op, std::index_sequence<I...>, Args...>& tree) const {
    using type = call<T, Op, Args...>;
    if constexpr (Place::remembers && may_end_in_one<type>) {
      return compute_beside_one<First, Site, T>(tree.op, first_branch(tree));
    } else if constexpr (Place::size > 1 && type::operands > 1 && type::operands <= tuning::operands_together &&
                         is_unconditional<type, Place::remembers>) {
      return from_fetched<First>(tree, fetch<First>(tree));
    } else {
      return apply<T, Args...>(tree.op, evaluate<First + type::template first_operand<I>, Site + sites_before<type, I>>(
                                            static_cast<const branch<I, Args>&>(tree).tree)...);
    }
  }

  template <class Left>
  ETL_LIKE_DEVICE static const Left& first_branch(const branch<0, Left>& own) {
    return own.tree;
  }

  // Where the last operand is one value, it stays in one register.
  template <int First, int Site, class T, class Op, class Left>
  ETL_LIKE_DEVICE result<T> compute_beside_one(const Op& op, const Left& left_tree) const {
    constexpr int last = First + Left::operands;
    constexpr bool fetches_early = Left::operands == 1;
    const bool is_one = place.is_one(last);
    decltype(place.template fetch<T>(last)) fetched;
    if (fetches_early && !is_one) fetched = place.template fetch<T, false>(last);
    const result<T> left = evaluate<First, Site>(left_tree);
    if (!is_one) {
      if (!fetches_early) fetched = place.template fetch<T, false>(last);
      return apply<T, Left, read<T>>(op, left, place.template use<T>(last, fetched));
    }
    const T right = place.template one<T>(last);
    if constexpr (std::same_as<Op, divide_fn> && std::same_as<T, float>) {
      return quotients(left, right);
    } else {
      return apply<T, Left, read<T>>(op, left, evaluate<0, 0>(constant<T>{right}));
    }
  }

  template <int First, class T>
  ETL_LIKE_DEVICE auto fetch(const read<T>&) const {
    return place.template fetch<T>(First);
  }
  template <int First, class T>
  ETL_LIKE_DEVICE bool fetch(const constant<T>&) const {
    return false;
  }
  template <int First, class T, class Op, std::size_t... I, class... Args>
  ETL_LIKE_DEVICE auto fetch([[maybe_unused]] const basic_call<T, Op, std::index_sequence<I...>, Args...>& tree) const {
    return together<I...>(fetch<First + call<T, Op, Args...>::template first_operand<I>>(
        static_cast<const branch<I, Args>&>(tree).tree)...);
  }
  template <std::size_t... I, class... Parts>
  ETL_LIKE_DEVICE static fetched_branches<branch<I, Parts>...> together(const Parts&... parts) {
    return {{parts}...};
  }

  template <int First, class T, class Fetched>
  ETL_LIKE_DEVICE result<T> from_fetched(const read<T>&, const Fetched& fetched) const {
    return place.template use<T>(First, fetched);
  }
  template <int First, class T>
  ETL_LIKE_DEVICE result<T> from_fetched(const constant<T>& tree, bool) const {
    return evaluate<0, 0>(tree);
  }
  template <int First, class T, class Op, std::size_t... I, class... Args, class... Parts>
  ETL_LIKE_DEVICE result<T> from_fetched(const basic_call<T, Op, std::index_sequence<I...>, Args...>& tree,
                                         [[maybe_unused]] const fetched_branches<Parts...>& fetched) const {
    return apply<T, Args...>(
        tree.op, from_fetched<First + call<T, Op, Args...>::template first_operand<I>>(
                     static_cast<const branch<I, Args>&>(tree).tree, static_cast<const Parts&>(fetched).tree)...);
  }

  template <class T, class... Args, class Op, class... Values>
  ETL_LIKE_DEVICE result<T> apply(const Op& op, const Values&... arguments) const {
    require_plain_object<Op>();
    if constexpr (users_own<Op> && per_element<Op>) {
      require_etl_like_fn(op, typename Args::value_type{}...);
    } else if constexpr (users_own<Op>) {
      require_etl_like_fn(op, arguments.at[0]...);
    }
    result<T> out = {};
    ETL_LIKE_UNROLL
    for (int i = 0; i < Place::size; ++i) {
      if constexpr (per_element<Op>) {
        if (place.has(i))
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

template <class Place, class Tree>
ETL_LIKE_DEVICE values<compute_t<typename Tree::value_type>, Place::size> values_at(const Place& place,
                                                                                    const Tree& tree) {
  return on_tile<Place>{place}.template evaluate<0, 0>(tree);
}

}  // namespace etl_like::detail::device
