// Tells copies of a node from others of its type. Each `formula` cuts its own stages, so two of them may bind one
// reduction as different stages, which the program could not know for repeats.
#pragma once

#include "etl_like/op/user.hpp"
#include "etl_like/plan/analysis.hpp"
#include "etl_like/plan/evaluator.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class E>
inline constexpr bool names_formulas = names_formulas<children_t<E>>;
template <class... Es>
inline constexpr bool names_formulas<boost::hana::basic_tuple<Es...>> = (names_formulas<Es> || ...);
template <class T, int Rank, class Space>
inline constexpr bool names_formulas<formula_node<T, Rank, Space>> = true;
template <class T, int Rank, class Space, class Kind>
inline constexpr bool names_formulas<composite_node<T, Rank, Space, Kind>> = true;  // it too cuts its own

// Its address stands for the type. It is not const, so that no linker merges it with another.
template <class E>
inline char tag_of;

// Nodes of one type that list the same bytes have the same value. What is shared lists its address, so the list is
// short.
template <class E>
void list_fields(const E& e, constant_bytes& list) {
  const auto list_each = [&](const auto& numbers) {
    for (const auto number : numbers) list_bytes(number, list);
  };
  list_each(e.shape());
  if constexpr (is_leaf<E>) list_bytes(e.data, list);
  if constexpr (is_fixed<E>) list_bytes(e, list);
  if constexpr (!is_fixed<E> && requires { e.strides; }) list_each(e.strides);
  if constexpr (requires { e.given; }) list_bytes(e.value, list);
  if constexpr (requires { e.body; }) list_bytes(e.body.data(), list);
  if constexpr (requires { e.parts; }) list_bytes(e.parts.data(), list);
  if constexpr (requires { e.note.parts; }) list_bytes(e.note.parts.data(), list);
  if constexpr (requires { e.reducer; }) list_bytes(lend(e.reducer), list);
  if constexpr (requires { e.mapping; }) {
    list_each(e.mapping.source);
    list_each(e.mapping.step);
    list_each(e.mapping.start);
  }
  if constexpr (requires { e.operation(); }) {
    if constexpr (has_identity<decltype(e.op)>) list_bytes(&e.operation(), list);
  } else if constexpr (requires { e.op; }) {
    list_bytes(lend(e.op), list);
  }
  if constexpr (requires { e.arg; }) {
    list_fields(e.arg, list);
  } else if constexpr (requires { requires has_identity<decltype(e.args)>; }) {
    list_bytes(&e.args.get(), list);
  } else if constexpr (requires { e.args; }) {
    e.args.apply([&](const auto&... args) { (list_fields(args, list), ...); });
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
