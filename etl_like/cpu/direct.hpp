// A short sum takes 0.2 microseconds, and building a program for it would take as long. So a whole reduction of dense
// tensors calls its kernel directly, just as the scheduler would.
#pragma once

#include "etl_like/cpu/backend.hpp"
#include "etl_like/plan/bind.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Whether the tree has only leaves, scalars and maps, none of them a stage.
template <class Context, class E>
inline constexpr bool is_plain = is_leaf<E>;
template <class Context, class T>
inline constexpr bool is_plain<Context, scalar_node<T>> = true;
template <class Context, class T, class Op, class... Args>
inline constexpr bool is_plain<Context, map_node<T, Op, Args...>> =
    ((is_plain<Context, Args> && !is_cut<Context, Args, map_node<T, Op, Args...>::varying>)&&...);

template <class E>
using lone_context = context<host, boost::hana::basic_tuple<E>>;

template <class E>
inline constexpr bool may_reduce_directly = false;
template <class Reducer, axis_set Axes, bool Keep, class Arg>
inline constexpr bool may_reduce_directly<reduce_node<Reducer, Axes, Keep, Arg>> =
    Axes == all_axes(Arg::rank) && !indexed<Reducer> && !sweeps_twice<Reducer> &&
    !is_reread<lone_context<Arg>, Reducer, Arg> && is_plain<lone_context<Arg>, Arg>;

// Collects operands while each is one dense row of `length` elements.
struct dense_operands {
  cpu::block_operand* next;
  index_t length;
  bool all_dense = true;

  ETL_LIKE_INLINE void push_memory(const void* data, int bytes, extents_ref shape, extents_ref strides) {
    index_t expected = 1;
    for (std::size_t axis = shape.size(); axis-- > 0; expected *= shape[axis]) all_dense &= strides[axis] == expected;
    all_dense &= expected == length && data != nullptr;
    *next++ = {as_address(data), 0, bytes};
  }
};

// False if the reduction needs the scheduler after all.
template <class Reducer, axis_set Axes, bool Keep, class Arg>
ETL_LIKE_FLATTEN bool reduce_directly(const reduce_node<Reducer, Axes, Keep, Arg>& e,
                                      typename Reducer::result& result) {
  using direct = binder<lone_context<Arg>, dense_operands>;
  using tree = typename decltype(direct::bind(std::declval<dense_operands&>(), e.arg))::tree_type;
  using stage = reduce_stage<std::decay_t<decltype(lend(e.reducer))>, tree>;

  cpu::block_operand operands[tree::operands + 1];
  dense_operands found{operands, e.arg.size()};
  if (found.length == 0 || found.length > cpu::tuning{}.flat_elements) return false;
  const stage payload{lend(e.reducer), direct::bind(found, e.arg).tree};
  if (!found.all_dense) return false;

  auto state = payload.reducer.identity();
  cpu_kernels<stage>::reduce_known_rows({&payload, operands, {as_address(&state), 0, 0}, 1, found.length, false, 0});
  result = payload.reducer.finish(state, found.length);
  return true;
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
