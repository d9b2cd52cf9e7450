// Says, from types alone, where gradients flow. A source's note has an `origin`, which is the tape or one call of
// `vjp`. A note with `inputs` is a rule: the gradient goes to those nodes, by its `pass_on`, and not to its operand.
#pragma once

#include "etl_like/plan/analysis.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

struct tape;

// No gradient passes it.
struct stop_note {
  using inputs = boost::hana::basic_tuple<>;
};

// It holds a result of these calls of `vjp`, whose operands are no longer sources.
template <class... Calls>
struct end_note {};

// Sets of origins.
template <class Origin>
struct only {
  template <class Other>
  static constexpr bool has = std::same_as<Origin, Other>;
};
struct any_origin {
  template <class>
  static constexpr bool has = true;
};
template <class Origins, class... Left>
struct without {
  template <class Other>
  static constexpr bool has = Origins::template has<Other> && !(std::same_as<Left, Other> || ...);
};

// The nodes to which a node passes its gradient.
template <class E>
struct inputs_of_node : children<E> {};
template <class T, int Rank, class Space, class Kind>
struct inputs_of_node<composite_node<T, Rank, Space, Kind>> {
  using type = typename Kind::inputs;
};
template <class Note, class Arg>
  requires requires { typename Note::inputs; }
struct inputs_of_node<noted_node<Note, Arg>> {
  using type = typename Note::inputs;
};

template <class E>
using inputs_t = typename inputs_of_node<E>::type;

template <class Origins, class E>
concept source_of_gradient = Origins::template has<typename decltype(E::note)::origin>;

// Whether a gradient of E would reach a source with one of these origins.
template <class Origins, class E>
inline constexpr bool flows =
    !std::is_integral_v<typename E::value_type> && (source_of_gradient<Origins, E> || flows<Origins, inputs_t<E>>);
template <class Origins, class... Es>
inline constexpr bool flows<Origins, boost::hana::basic_tuple<Es...>> = (flows<Origins, Es> || ...);
template <class Origins, class... Calls, class Arg>
inline constexpr bool flows<Origins, noted_node<end_note<Calls...>, Arg>> = flows<without<Origins, Calls...>, Arg>;

template <class E>
concept carries_gradient = flows<any_origin, node_t<E>>;

template <class Note, class E>
auto noted(Note note, E&& e) {
  return noted_node<Note, node_t<E>>(std::move(note), as_node(std::forward<E>(e)));
}

// The value of `e`, as a constant.
template <class E>
auto stopped(const E& e) {
  if constexpr (carries_gradient<const E&>) {
    return noted(stop_note{}, e);
  } else {
    return as_node(e);
  }
}

// For what only shows a value, such as printing: `e` itself, unless it depends on a variable.
template <class E>
decltype(auto) untracked(const E& e) {
  if constexpr (tracked<E>) {
    return noted(stop_note{}, e);
  } else {
    return e;
  }
}

// Whether E depends on an operand of `vjp` or `grad`.
template <class E>
inline constexpr bool is_in_vjp = flows<without<any_origin, tape>, E>;

template <class E>
constexpr void require_outside_vjp() {
  static_assert(
      !is_in_vjp<E>,
      "etl_like: storing this in a number, tensor, formula or variable would hide it from vjp or grad; declare it "
      "auto, or wrap it in stop_gradient");
}

// Every way into a tensor passes here.
template <class E>
constexpr void require_storable() {
  require_outside_vjp<E>();
  static_assert(is_in_vjp<E> || !tracked<E>,
                "etl_like: this would drop the gradient of a variable; keep the result in an el::variable or auto, or "
                "write el::stop_gradient(x) for the value alone");
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
