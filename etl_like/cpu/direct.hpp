// The one short cut for small work. Scheduling takes longer than a few thousand elements do, so a small statement calls
// the same kernels directly.
#pragma once

#include "etl_like/cpu/backend.hpp"
#include "etl_like/cpu/direct_program.hpp"
#include "etl_like/plan/bind.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// The nodes of a tree, or more than a direct_program takes if one of them is of a kind that it does not.
inline constexpr int too_many_nodes = cpu::direct_program::most_nodes + 1;

template <class E>
inline constexpr int direct_nodes = is_leaf<E> || is_fixed<E> ? 1 : too_many_nodes;
template <class T, bool WasDouble>
inline constexpr int direct_nodes<scalar_node<T, WasDouble>> = 1;
template <int Rank>
inline constexpr int direct_nodes<counter_node<Rank>> = 1;
template <class T, class Op, class... Args>
inline constexpr int direct_nodes<map_node<T, Op, Args...>> = std::min(too_many_nodes, (1 + ... + direct_nodes<Args>));
template <class Reducer, axis_set Axes, bool Keep, class Arg>
inline constexpr int direct_nodes<reduce_node<Reducer, Axes, Keep, Arg>> =
    Axes == 1 || (Axes | 1) == (all_axes(Arg::rank) | 1) ? 1 + direct_nodes<Arg> : too_many_nodes;
template <int Rank, axis_set Varying, class Arg>
inline constexpr int direct_nodes<reindex_node<Rank, Varying, Arg>> =
    Rank <= 2 && Arg::rank <= 2 ? 1 + direct_nodes<Arg> : too_many_nodes;
template <class Note, class Arg>
inline constexpr int direct_nodes<noted_node<Note, Arg>> = direct_nodes<Arg>;

template <class E>
inline constexpr bool may_run_directly = direct_nodes<E> < too_many_nodes;
template <class T, int Rank, class Op, class... Args>
inline constexpr bool may_run_directly<external_node<T, Rank, Op, Args...>> =
    Rank <= 2 && (is_leaf<Args> && ...) && Op::template may_be_quick<T, value_t<Args>...>;

// A join that only lays each operand, whole, after the last.
template <class Op>
concept only_concatenates = Op::does == role::joins && !Op::has_other_parts;
template <class T, int Rank, only_concatenates Op, class... Args>
inline constexpr bool may_run_directly<external_node<T, Rank, Op, Args...>> =
    (0 + ... + (1 + direct_nodes<Args>)) < too_many_nodes;

template <class E>
inline constexpr bool is_whole_reduction = false;
template <class Reducer, axis_set Axes, bool Keep, class Arg>
inline constexpr bool is_whole_reduction<reduce_node<Reducer, Axes, Keep, Arg>> = Axes == all_axes(Arg::rank);

template <class E>
using direct_binder = binder<lone_context<host, E>, cpu::direct_program>;

// Each returns false, having computed nothing, if the statement needs the scheduler after all.

template <class T, int Rank, class E>
bool run_directly(const view<T, Rank>& to, const E& e) {
  // A second thread pays only later for a few cheap operations on narrow elements.
  constexpr bool is_light =
      direct_nodes<E> <= 5 && weight<lone_context<host, E>, E> <= 2 * cost::cheap && sizeof(T) <= 4;
  cpu::direct_program p((is_light ? 2 : 1) * cpu::current_tuning().flat_elements);
  direct_binder<E>::output(p, to, e);
  return p.fits();
}

template <class E>
ETL_LIKE_FLATTEN bool reduce_directly(const E& e, typename E::value_type& result) {
  // Folding one operand is so quick that a second thread pays only later.
  using stage_kind =
      typename decltype(direct_binder<E>::open_reduction(std::declval<cpu::direct_program&>(), e))::tree_type;
  constexpr bool is_light = type_of_stage<host, stage_kind>.cost <= 2 * cost::cheap && direct_nodes<E> <= 3 &&
                            !is_reread<lone_context<host, E>, decltype(e.reducer), decltype(e.arg)>;
  cpu::direct_program p((is_light ? 4 : 1) * cpu::current_tuning().flat_elements);
  const auto stage = direct_binder<E>::open_reduction(p, e).tree;
  auto state = stage.reducer.identity();
  cpu::block whole = p.close_whole_reduction(type_of_stage<host, stage_kind>, &stage, &state, e.arg.shape(),
                                             indexed<decltype(e.reducer)>);
  if (!p.fits()) return false;
  constexpr int operands = decltype(stage.tree)::operands;
  constexpr bool has_own_kernels = common_stages::place_of<stage_kind>() == common_stages::size;
  if constexpr (has_own_kernels && operands > 1 && !indexed<decltype(e.reducer)>) {
    if (cpu::block_operand known[operands]; whole.rows > 0 && p.copy_if_adjacent(known, operands)) {
      whole.operands = known;
      cpu_kernels<stage_kind>::reduce_known_rows(whole);
      whole.rows = 0;
    }
  }
  if (whole.rows > 0) kernels_of_stage<stage_kind>()->reduce_rows(whole);
  result = stage.reducer.finish(state, e.arg.size());
  return true;
}

// An operation that `is_quick` on small operands is called at once, if it accepts them and they lie apart from a dense
// result.
template <class T, int Rank, class U, int Own, class Op, class... Args>
bool run_directly([[maybe_unused]] const view<T, Rank>& to,
                  [[maybe_unused]] const external_node<U, Own, Op, Args...>& e) {
  if constexpr (std::same_as<T, U> && Rank == Own) {
    const index_t most = cpu::current_tuning().flat_elements;
    const auto is_small = [&](const auto& x, const void* data) {
      return data != nullptr && 0 < x.size() && x.size() <= most;
    };
    return e.args.get().apply([&](const Args&... args) {
      const auto fits = [&](const auto& leaf) {
        index_t span = leaf.size();
        if (!same_values(leaf.strides, dense_strides(leaf.shape()))) {
          if (!Op::accepts(leaf.shape(), leaf.strides)) return false;
          span = 1;
          for (int axis = 0; axis < leaf.rank; ++axis) span += (leaf.shape()[axis] - 1) * leaf.strides[axis];
        }
        return is_small(leaf, leaf.data) && (as_address(leaf.data + span) <= as_address(to.data()) ||
                                             as_address(to.data() + to.size()) <= as_address(leaf.data));
      };
      if (!same_values(to.shape(), e.shape()) || !is_small(to, to.data()) ||
          !same_values(to.strides(), dense_strides(to.shape())) || !(fits(args) && ...) ||
          !Op::is_quick(to.size(), args.shape()...))
        return false;
      e.operation()(to, view<const typename Args::value_type, Args::rank>(args.data, args.shape(), args.strides)...);
      return true;
    });
  } else {
    return false;
  }
}

// Each operand is an output of its own, to a part of the destination.
template <class T, int Rank, class U, int Own, only_concatenates Op, class... Args>
bool run_directly([[maybe_unused]] const view<T, Rank>& to,
                  [[maybe_unused]] const external_node<U, Own, Op, Args...>& e) {
  if constexpr (std::same_as<T, U> && Rank == Own) {
    if (!same_values(to.shape(), e.shape()) || !same_values(to.strides(), dense_strides(to.shape()))) return false;
    cpu::direct_program p(cpu::current_tuning().flat_elements);
    p.hold_outputs();
    e.args.get().apply([&](const Args&... parts) {
      T* next = to.data();
      ((direct_binder<external_node<U, Own, Op, Args...>>::output(p, view<T, Rank>(next, parts.shape(), to.strides()),
                                                                  parts),
        next += parts.shape()[Op::role_axis] * to.strides()[Op::role_axis]),
       ...);
    });
    p.run_held(to.data(), to.size() * index_t{sizeof(T)});
    return p.fits();
  } else {
    return false;
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
