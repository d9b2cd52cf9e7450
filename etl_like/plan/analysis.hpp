// Decides, from types alone, which subtrees become stages of their own. Every reduction and external operation does. A
// map does if it is costly and may repeat, or if it is constant along an axis that its parent walks.
#pragma once

#include "etl_like/expr/node.hpp"
#include "etl_like/op/arithmetic.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class E>
struct children {
  using type = boost::hana::basic_tuple<>;
};
template <class T, class Op, class... Args>
struct children<map_node<T, Op, Args...>> {
  using type = boost::hana::basic_tuple<Args...>;
};
template <class T, int Rank, class Op, class... Args>
struct children<external_node<T, Rank, Op, Args...>> {
  using type = boost::hana::basic_tuple<Args...>;
};
template <class E>
  requires requires { E::arg; }
struct children<E> {
  using type = boost::hana::basic_tuple<decltype(E::arg)>;
};

template <class E>
using children_t = typename children<E>::type;

template <class E>
inline constexpr bool is_always_staged = false;
template <class Reducer, axis_set Axes, bool Keep, class Arg>
inline constexpr bool is_always_staged<reduce_node<Reducer, Axes, Keep, Arg>> = true;
template <class T, int Rank, class Op, class... Args>
inline constexpr bool is_always_staged<external_node<T, Rank, Op, Args...>> = true;

template <class E>
concept always_a_stage = is_always_staged<E>;

// Counts the subtrees of the type Target, or the reductions of such a subtree. It stops where the count no longer
// matters, since a formula that shares its nodes may have more paths than an int can hold.
inline constexpr int many = 64;

template <class Target>
struct reduction_of;

template <class Target, class E>
inline constexpr bool matches = std::same_as<Target, E>;
template <class Target, class Reducer, axis_set Axes, bool Keep>
inline constexpr bool matches<reduction_of<Target>, reduce_node<Reducer, Axes, Keep, Target>> = true;

template <class Target, class Trees>
inline constexpr int occurrences = 0;
template <class Target, class... Es>
inline constexpr int occurrences<Target, boost::hana::basic_tuple<Es...>> =
    std::min(many, (0 + ... + (matches<Target, Es> ? 1 : occurrences<Target, children_t<Es>>)));

// How many operands that vary along these axes the maps at the top of a tree read.
template <axis_set Axes, class E>
inline constexpr int reads_along = (E::varying & Axes) == Axes && E::varying != 0 ? 1 : 0;
template <axis_set Axes, class T, class Op, class... Args>
inline constexpr int reads_along<Axes, map_node<T, Op, Args...>> = std::min(many, (0 + ... + reads_along<Axes, Args>));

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

template <class Space, class E>
using lone_context = context<Space, boost::hana::basic_tuple<E>>;

// What one element costs, leaving out subtrees that are stages.
template <class Context, class E>
inline constexpr int weight = 0;

template <class Context, class E>
consteval bool is_shared() {
  using forest = typename Context::forest;
  if constexpr (!Context::shares || weight<Context, E> == 0) {
    return false;
  } else if constexpr (weight<Context, E> >= cost::worth_storing) {
    return occurrences<E, forest> > 1;
  } else if constexpr (reads_along<E::varying, E> > 1 || reads_along<0, E> > 2) {
    // As in the norm of a sum: storing it saves reads, and the rest of the formula then has the kernels of any norm.
    constexpr int reduced = occurrences<reduction_of<E>, forest>;
    return reduced > 0 && (reduced == many || occurrences<E, forest> > reduced);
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
template <class Context, class Note, class Arg>
inline constexpr int weight<Context, noted_node<Note, Arg>> = weight<Context, Arg>;

// Whether Parent is the product of E and something that is merely read.
template <class Context, class E, class Parent>
inline constexpr bool is_coefficient = false;
template <class Context, class E, class T, class A, class B>
inline constexpr bool is_coefficient<Context, E, map_node<T, multiply_fn, A, B>> =
    weight<Context, A> == 0 ? A::varying != 0 && std::same_as<E, B>
                            : weight<Context, B> == 0 && B::varying != 0 && std::same_as<E, A>;

// A costly function of one operand, beside others, or a coefficient that takes some working out. Only its shape can
// tell whether it is broadcast.
template <class Context, class E, class Parent>
inline constexpr bool may_be_hoisted =
    Context::space::is_host &&
    ((weight<Context, E> >= cost::worth_storing && reads_along<0, E> == 1 && reads_along<0, Parent> != 1) ||
     (weight<Context, E> >= cost::division && reads_along<0, E> <= 4 && is_coefficient<Context, E, Parent>));

// Whether a user's function is among the maps at the top of the tree. Unless it is vectorized, and so pure, it must be
// called once for each element.
template <class E>
inline constexpr bool calls_user = false;
template <class T, class Op, class... Args>
inline constexpr bool calls_user<map_node<T, Op, Args...>> =
    (users_own<Op> && per_element<Op>) || (calls_user<Args> || ...);
template <int Rank, axis_set Varying, class Arg>
inline constexpr bool calls_user<reindex_node<Rank, Varying, Arg>> = calls_user<Arg>;
template <int Rank, class Arg>
inline constexpr bool calls_user<reshape_node<Rank, Arg>> = calls_user<Arg>;
template <class Note, class Arg>
inline constexpr bool calls_user<noted_node<Note, Arg>> = calls_user<Arg>;

// Whether the reducer's argument should be stored, because the reducer may read it again.
template <class Context, class Reducer, class Arg>
inline constexpr bool is_reread =
    Context::shares && ((sweeps_twice<Reducer> && weight<Context, Arg> != 0) ||
                        ((spots_constants<Reducer> || minds_range<Reducer>) && calls_user<Arg>));

// Whether strides can express any reshape of it: its only operand, if it has one, is dense.
template <class E>
inline constexpr bool always_reshapes = E::varying == 0;
template <int Rank>
inline constexpr bool always_reshapes<counter_node<Rank>> = Rank <= 1;
template <class Reducer, axis_set Axes, bool Keep, class Arg>
inline constexpr bool always_reshapes<reduce_node<Reducer, Axes, Keep, Arg>> = true;
template <class T, int Rank, class Op, class... Args>
inline constexpr bool always_reshapes<external_node<T, Rank, Op, Args...>> = true;
template <class T, class Op, class Arg>
inline constexpr bool always_reshapes<map_node<T, Op, Arg>> = always_reshapes<Arg>;
template <class Note, class Arg>
inline constexpr bool always_reshapes<noted_node<Note, Arg>> = always_reshapes<Arg>;

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
