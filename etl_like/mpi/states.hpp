// Runs a reduction up to its states, and stops short of finishing them.
#pragma once

#include <atomic>
#include <bit>

#include "etl_like/memory/borrow.hpp"
#include "etl_like/tensor/eval.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// A state of this size passes through the evaluator as an integer's bits.
template <class Reducer>
struct state_as_bits : Reducer {
  using result = unsigned_t<sizeof(typename Reducer::state)>;
  static constexpr bool needs_an_element = false;

  result finish(const typename Reducer::state& s, index_t) const { return detail::bit_cast<result>(s); }
};

// No element type holds any other state, so it is filed away and the result is its place.
template <class Reducer>
struct state_as_place : Reducer {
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
  const auto reduce_with = [&]<class Stopping>(const Stopping& stopping) {
    return reduce_node<Stopping, Axes, Keep, Arg>(stopping, Arg(e.arg));
  };
  const auto bytes = static_cast<std::size_t>(e.size()) * sizeof(state);
  buffer ordered = host::allocate(bytes);
  if constexpr (sizeof(state) <= 8 && std::has_single_bit(sizeof(state))) {
    auto* bits = static_cast<typename state_as_bits<Lent>::result*>(ordered.data());
    borrow_in<host>(bits, e.shape()) = reduce_with(state_as_bits<Lent>{reducer});
  } else {
    const buffer unordered = host::allocate(bytes);
    auto* const filed = static_cast<state*>(unordered.data());
    std::atomic<index_t> next = 0;
    const auto places = eval(reduce_with(state_as_place<Lent>{reducer, filed, &next}));
    auto* out = static_cast<state*>(ordered.data());
    for (const index_t place : places) new (out++) state(filed[place]);
  }
  return ordered;
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
