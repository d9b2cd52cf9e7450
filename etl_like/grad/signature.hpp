// Writes down all that a recorded statement depends on, so that one which comes again is neither differentiated nor
// bound.
#pragma once

#include "etl_like/grad/kept_values.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// The nodes of a tree, or too many if one of them holds what a signature cannot say, as a user's function does.
inline constexpr int too_many_to_sign = 200;

template <class E>
inline constexpr int nodes_to_sign = std::min(too_many_to_sign, 1 + nodes_to_sign<children_t<E>>);
template <class... Es>
inline constexpr int nodes_to_sign<boost::hana::basic_tuple<Es...>> = (0 + ... + nodes_to_sign<Es>);

template <class Op>
concept plain_bytes = std::is_trivially_copyable_v<Op> && !users_own<Op> && !per_element<Op>;

template <class E>
inline constexpr bool is_opaque = is_fixed<E>;
template <class T, int Rank, class Space>
inline constexpr bool is_opaque<formula_node<T, Rank, Space>> = true;
template <class T, int Rank, class Space, class Kind>
inline constexpr bool is_opaque<composite_node<T, Rank, Space, Kind>> = true;
template <class Note, class Arg>
inline constexpr bool is_opaque<noted_node<Note, Arg>> = !one_of<Note, variable_note, stop_note>;
template <class T, class Op, class... Args>
inline constexpr bool is_opaque<map_node<T, Op, Args...>> = !plain_bytes<Op>;
template <class T, int Rank, class Op, class... Args>
inline constexpr bool is_opaque<external_node<T, Rank, Op, Args...>> = !plain_bytes<Op>;
template <class Reducer, axis_set Axes, bool Keep, class Arg>
inline constexpr bool is_opaque<reduce_node<Reducer, Axes, Keep, Arg>> = std::is_base_of_v<user_reducer_tag, Reducer>;

template <class E>
  requires is_opaque<E>
inline constexpr int nodes_to_sign<E> = too_many_to_sign;

// The shape of a map or a reduction follows from its operands'.
struct signer {
  signature& own;

  template <class T, int Rank, class Space, axis_set Varying>
  void operator()(const leaf_node<T, Rank, Space, Varying>& e) const {
    own.add_memory(e.data, sizeof(T), e.shape(), e.strides);
  }
  template <class T, bool WasDouble>
  void operator()(const scalar_node<T, WasDouble>& e) const {
    add(e.value), add(e.given);
  }
  template <int Rank>
  void operator()(const counter_node<Rank>& e) const {
    own.add_words(e.shape()), own.add_words(e.strides);
  }
  template <class T, class Op, class... Args>
  void operator()(const map_node<T, Op, Args...>& e) const {
    add(e.op);
    e.args.get().apply(*this);
  }
  template <class T, int Rank, class Op, class... Args>
  void operator()(const external_node<T, Rank, Op, Args...>& e) const {
    add(e.name), add(e.operation()), own.add_words(e.shape());
    e.args.get().apply(*this);
  }
  template <class Reducer, axis_set Axes, bool Keep, class Arg>
  void operator()(const reduce_node<Reducer, Axes, Keep, Arg>& e) const {
    add(e.reducer);
    (*this)(e.arg);
  }
  template <int Rank, axis_set Varying, class Arg>
  void operator()(const reindex_node<Rank, Varying, Arg>& e) const {
    own.add_view(untyped(e.mapping));
    (*this)(e.arg);
  }
  template <int Rank, class Arg>
  void operator()(const reshape_node<Rank, Arg>& e) const {
    own.add_words(e.shape());
    (*this)(e.arg);
  }
  template <class Note, class Arg>
  void operator()(const noted_node<Note, Arg>& e) const {
    (*this)(e.arg);
    if constexpr (std::same_as<Note, variable_note>) own.mark_as_variable(e.note.parts, e.arg.owner);
  }
  template <class First, class Second, class... Others>
  void operator()(const First& first, const Second& second, const Others&... others) const {
    (*this)(first), (*this)(second), ((*this)(others), ...);
  }

 private:
  template <class T>
  void add([[maybe_unused]] const T& value) const {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer's own bytes are meant
    if constexpr (!std::is_empty_v<T>) own.add_bytes(&value, sizeof(T));
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
