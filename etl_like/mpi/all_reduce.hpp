// Merges a reduction's states, and not its results, across ranks.
#pragma once

#include "etl_like/mpi/exchange.hpp"
#include "etl_like/mpi/states.hpp"

namespace etl_like::detail {

// Text that holds T's name. Unlike typeid, it needs no RTTI.
template <class T>
std::string_view type_text() {
  return __PRETTY_FUNCTION__;
}

inline namespace ETL_LIKE_ISA {

template <class Reducer, axis_set Axes, bool Keep, class Arg>
mpi::shard shard_of(const reduce_node<Reducer, Axes, Keep, Arg>& e, extents_ref shape) {
  mpi::shard own;
  own.reducer = Reducer::name;
  if constexpr (std::derived_from<Reducer, user_reducer_tag>)
    own.user_type = type_text<std::remove_cvref_t<decltype(e.reducer.holder.get())>>();
  if constexpr (requires { e.reducer.ddof; }) own.ddof = static_cast<index_t>(e.reducer.ddof);
  own.input = dtype_of<typename Arg::value_type>;
  own.result = dtype_of<typename Reducer::result>;
  own.state_bytes = sizeof(typename Reducer::state);
  own.axes = Axes;
  own.shape = shape;
  own.has_flat_indices = indexed<Reducer>;
  return own;
}

template <class Reducer>
mpi::combiner combiner_of(const Reducer& reducer, index_t reduced_count) {
  using state = typename Reducer::state;
  using result = typename Reducer::result;
  const auto merge = [&reducer](void* states, const void* others, index_t count) {
    auto* own = static_cast<state*>(states);
    for (index_t i = 0; i < count; ++i) own[i] = reducer.merge(own[i], static_cast<const state*>(others)[i]);
  };
  const auto finish = [&reducer, reduced_count](void* results, const void* states, index_t count) {
    for (index_t i = 0; i < count; ++i)
      static_cast<result*>(results)[i] = reducer.finish(static_cast<const state*>(states)[i], reduced_count);
  };
  return {sizeof(state), sizeof(result), merge, finish};
}

template <class Reducer, axis_set Axes, bool Keep, class Arg>
auto all_reduce_node(MPI_Comm ranks, const reduce_node<Reducer, Axes, Keep, Arg>& e) {
  const auto reducer = lend(e.reducer);
  using state = typename Reducer::state;
  buffer storage;
  tensor<typename Reducer::result, reduced_rank(Arg::rank, Axes, Keep)> results;
  try {
    storage = local_states(reducer, e);
    results = decltype(results)(uninitialized, e.shape());
  } catch (...) {
    mpi::withdraw(ranks, std::current_exception());
  }
  const mpi::counts count = mpi::agree(ranks, shard_of(e, e.arg.shape()));
  if (needs_an_element<Reducer> && count.total == 0)
    throw_shape_error(Reducer::name, "no rank has an element to reduce; this one's shard is {}", e.arg.shape());

  auto* states = static_cast<state*>(storage.data());
  if constexpr (indexed<Reducer>) {
    for (index_t i = 0; i < e.size() && e.arg.size() > 0; ++i) states[i].index += count.before;
  }
  mpi::combine(ranks, combiner_of(reducer, count.total), states, results.data(), e.size());
  return results;
}

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like::detail

namespace etl_like::mpi::inline ETL_LIKE_ISA {

/// The value that `reduction` would have on every rank's shard joined along a reduced axis, in rank order, as a tensor
/// with the same bits on each rank. Shards may be unequal or empty. Any reduction inside its operand stays local. A
/// flat index counts through shards joined along the first axis.
///
/// Every rank must call it. If they disagree on a kept extent or on the reduction, all throw `shape_error`. If one
/// rank's evaluation throws, it gets that exception and the others get `mpi::error`.
template <expression E>
auto all_reduce(MPI_Comm ranks, const E& reduction) {
  static_assert(
      requires { reduction.reducer; },
      "etl_like: all_reduce takes a reduction, such as sum<0>(shard); apply other functions to its result");
  static_assert(detail::home_of<E>::is_host,
                "etl_like: all_reduce takes host tensors; copy the shard with gpu::to_host first");
  detail::require_storable<E>();
  return detail::all_reduce_node(ranks, reduction);
}

/// The same for the reduction that `build()` returns. If that throws on one rank, as `shard - mu` does for a shard of
/// the wrong shape, the others get `mpi::error` and are not left waiting.
template <std::invocable Build>
  requires(!expression<Build> && expression<std::invoke_result_t<Build>>)
auto all_reduce(MPI_Comm ranks, Build build) {
  const auto reduction = [&] {
    try {
      return build();
    } catch (...) {
      detail::mpi::withdraw(ranks, std::current_exception());
    }
  }();
  return all_reduce(ranks, reduction);
}

}  // namespace etl_like::mpi::inline ETL_LIKE_ISA
