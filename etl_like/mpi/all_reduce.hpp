// Merges a reduction's states, and not its results, across ranks.
#pragma once

#include <atomic>

#include "etl_like/mpi/exchange.hpp"
#include "etl_like/tensor/eval.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// A reducer that stops short of finishing: it files each state away, and gives the place.
template <class Reducer>
struct unfinished : Reducer {
  using result = index_t;
  static constexpr bool needs_an_element = false;

  typename Reducer::state* filed;
  std::atomic<index_t>* next;

  index_t finish(const typename Reducer::state& s, index_t) const {
    const index_t place = next->fetch_add(1, std::memory_order_relaxed);
    new (filed + place) typename Reducer::state(s);
    return place;
  }
};

// The state behind each result of `e`, in row-major order.
template <class Lent, class Reducer, axis_set Axes, bool Keep, class Arg>
buffer local_states(const Lent& reducer, const reduce_node<Reducer, Axes, Keep, Arg>& e) {
  using state = typename Lent::state;
  const auto bytes = static_cast<std::size_t>(e.size()) * sizeof(state);
  const buffer unordered = host::allocate(bytes);
  std::atomic<index_t> next = 0;
  const unfinished<Lent> filing{reducer, static_cast<state*>(unordered.data()), &next};
  const auto places = eval(reduce_node<unfinished<Lent>, Axes, Keep, Arg>(filing, Arg(e.arg)));
  buffer ordered = host::allocate(bytes);
  auto* out = static_cast<state*>(ordered.data());
  for (const index_t place : places) new (out++) state(filing.filed[place]);
  return ordered;
}

template <class Reducer>
index_t ddof_of(const Reducer& reducer) {
  if constexpr (requires { reducer.ddof; }) return static_cast<index_t>(reducer.ddof);
  return 0;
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
  mpi::shard own{.reducer = Reducer::name,
                 .ddof = ddof_of(reducer),
                 .input = dtype_of<typename Arg::value_type>,
                 .state_bytes = sizeof(state),
                 .result_bytes = sizeof(typename Reducer::result),
                 .axes = Axes,
                 .shape = e.arg.shape(),
                 .has_flat_indices = indexed<Reducer>,
                 .failure = {}};
  buffer storage;
  tensor<typename Reducer::result, reduced_rank(Arg::rank, Axes, Keep)> results;
  try {
    storage = local_states(reducer, e);
    results = decltype(results)(uninitialized, e.shape());
  } catch (...) {
    own.failure = std::current_exception();  // thrown by `agree`, once no rank can be left waiting
  }
  const mpi::counts count = mpi::agree(ranks, own);
  if (needs_an_element<Reducer> && count.total == 0)
    throw_shape_error(Reducer::name, "no rank has an element to reduce; this one's shard is {}", e.arg.shape());

  auto* states = static_cast<state*>(storage.data());
  if constexpr (indexed<Reducer>) {
    for (index_t i = 0; i < e.size() && e.arg.size() > 0; ++i) states[i].index += count.before;
  }
  mpi::combine(ranks, combiner_of(reducer, count.total), states, results.data(), e.size());
  return results;
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::mpi::inline ETL_LIKE_ISA {

/// The value that `reduction` would have on every rank's shard joined along a reduced axis, in rank order, as a tensor
/// with the same bits on each rank. Shards may be unequal or empty. Any reduction inside its operand stays local.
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
  return detail::all_reduce_node(ranks, reduction);
}

}  // namespace etl_like::mpi::inline ETL_LIKE_ISA
