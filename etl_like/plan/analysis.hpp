// Decides, from types alone, which subtrees become stages of their own. Every reduction does. A map does if it is
// costly and may repeat, or if it is constant along an axis that its parent walks.
#pragma once

#include "etl_like/expr/node.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// The children that a node's program also holds. An opaque node's are evaluated apart.
template <class E>
struct children {
  using type = boost::hana::basic_tuple<>;
};
template <class T, class Op, class... Args>
struct children<map_node<T, Op, Args...>> {
  using type = boost::hana::basic_tuple<Args...>;
};
template <class E>
requires requires { E::arg; }
struct children<E> {
  using type = boost::hana::basic_tuple<decltype(E::arg)>;
};

template <class Target, class Trees>
inline constexpr int occurrences = 0;
template <class Target, class... Es>
inline constexpr int occurrences<Target, boost::hana::basic_tuple<Es...>> =
    (0 + ... + (std::same_as<Target, Es> ? 1 : occurrences<Target, typename children<Es>::type>));

// Forest is the tuple of all the right-hand sides. Below a slice a repeat is not shared, since that would compute the
// elements that the slice leaves out.
template <class Space, class Forest, bool Shares = backend<Space>::shares_subtrees>
struct context {
  using space = Space;
  using forest = Forest;
  using reindexed = context<Space, Forest, false>;
  using fresh = context<Space, Forest>;
  static constexpr bool shares = Shares;
};

// What one element costs, leaving out subtrees that are stages.
template <class Context, class E>
inline constexpr int weight = 0;

template <class Context, class E>
consteval bool is_shared() {
  if constexpr (Context::shares && weight<Context, E> >= cost::worth_storing) {
    return occurrences<E, typename Context::forest> > 1;
  } else {
    return false;
  }
}

// Walked is the set of axes along which the parent varies.
template <class Context, class E, axis_set Walked>
inline constexpr bool is_cut = weight<Context, E> > 0 && (E::varying != Walked || is_shared<Context, E>());

template <class Context, class T, class Op, class... Args>
inline constexpr int weight<Context, map_node<T, Op, Args...>> =
    (Op::cost + ... + (is_cut<Context, Args, map_node<T, Op, Args...>::varying> ? 0 : weight<Context, Args>));
template <class Context, int Rank, axis_set Varying, class Arg>
inline constexpr int weight<Context, reindex_node<Rank, Varying, Arg>> = weight<typename Context::reindexed, Arg>;
template <class Context, int Rank, class Arg>
inline constexpr int weight<Context, reshape_node<Rank, Arg>> = weight<typename Context::reindexed, Arg>;

// Whether a user's function is among the maps at the top of the tree. It must be called once for each element.
template <class E>
inline constexpr bool calls_user = false;
template <class T, class Op, class... Args>
inline constexpr bool calls_user<map_node<T, Op, Args...>> = users_own<Op> || (calls_user<Args> || ...);
template <int Rank, axis_set Varying, class Arg>
inline constexpr bool calls_user<reindex_node<Rank, Varying, Arg>> = calls_user<Arg>;
template <int Rank, class Arg>
inline constexpr bool calls_user<reshape_node<Rank, Arg>> = calls_user<Arg>;

// Whether the reducer's argument should be stored, because the reducer may read it again.
template <class Context, class Reducer, class Arg>
inline constexpr bool is_reread = Context::shares && ((sweeps_twice<Reducer> && weight<Context, Arg> != 0) ||
                                                      (spots_constants<Reducer> && calls_user<Arg>));

// Whether strides can express any reshape of it: its only operand, if it has one, is dense.
template <class E>
inline constexpr bool always_reshapes = is_opaque<E> || E::varying == 0;
template <int Rank>
inline constexpr bool always_reshapes<counter_node<Rank>> = Rank <= 1;
template <class Reducer, axis_set Axes, bool Keep, class Arg>
inline constexpr bool always_reshapes<reduce_node<Reducer, Axes, Keep, Arg>> = true;
template <class T, class Op, class Arg>
inline constexpr bool always_reshapes<map_node<T, Op, Arg>> = always_reshapes<Arg>;

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
