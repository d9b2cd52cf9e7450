// Builds map nodes: promotes the operands' types, turns scalars into nodes, and checks shapes.
#pragma once

#include <string>
#include <utility>

#include "etl_like/expr/at_once.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// The operands of an element-wise function: at least one is an expression.
template <class... As>
concept operands = (operand<As> && ...) && (expression<As> || ...);

template <class A>
struct operand_types {
  using tensor = void;
  using scalar = std::remove_cvref_t<A>;
  using own = scalar;
};
template <expression A>
struct operand_types<A> {
  using own = value_t<A>;
  // What it asks of the other operands.
  using tensor = std::conditional_t<is_provisional<std::remove_cvref_t<A>>,
                                    std::conditional_t<complex_number<own>, std::complex<float>, float>, own>;
  using scalar = void;
};

template <class A>
using own_type_t = typename operand_types<A>::own;

template <class Usual, int Basis>
using with_basis_t = std::conditional_t<(Basis & ~basis::provisional) == basis::needs_double, exact_t<Usual>, Usual>;

// Apart from the alias, in which GCC 12 fails to expand the fold.
template <class... As>
inline constexpr int joint_basis = (promoted_basis<std::remove_cvref_t<As>> | ...);

template <class... As>
using common_t = with_basis_t<promote_with_scalar_t<promote_t<typename operand_types<As>::tensor...>,
                                                    promote_t<typename operand_types<As>::scalar...>>,
                              joint_basis<As...>>;

template <class Shape>
const Shape& broadcast_all(const char*, const Shape& only) {
  return only;
}

template <class A, class B, class... Rest>
auto broadcast_all(const char* operation, const A& a, const B& b, const Rest&... rest) {
  const auto both = broadcast_shapes(operation, a, b);
  return broadcast_all(operation, both, rest...);
}

template <int Rank, class... Nodes>
consteval void check_alignment() {
  static_assert(((!Nodes::marked || Nodes::rank == Rank) && ...),
                "etl_like: this reduction dropped an axis, so it would broadcast along the wrong one; pass "
                "etl_like::keepdims to it, or place it with etl_like::along");
}

// Takes nodes that already have the types that `op` wants.
template <class T, class Op, class... Nodes>
map_node<T, Op, Nodes...> make_map(const char* operation, Op op, Nodes&&... nodes) {
  check_alignment<highest_rank<Nodes...>, Nodes...>();
  return {broadcast_all(operation, nodes.shape()...), std::move(op), std::move(nodes)...};
}

template <class T, class Op, class... Nodes>
  requires(fixed_operands<Nodes...> && !is_provisional<map_node<T, Op, Nodes...>>)
ETL_LIKE_INLINE auto make_map(const char*, Op op, Nodes&&... nodes) {
  check_alignment<highest_rank<Nodes...>, Nodes...>();
  return map_at_once<T>(op, nodes...);
}

// A conversion that promotion asks for. Unlike `cast`, it leaves a provisional expression so.
template <class To, expression E>
auto cast_node(E&& e) {
  if constexpr (std::same_as<To, value_t<E>>) {
    return as_node(std::forward<E>(e));
  } else if constexpr (widens_for<node_t<E>, To>) {
    return cast_node<To>(in_double::of(as_node(std::forward<E>(e))));
  } else if constexpr (narrows_for<node_t<E>, To>) {
    return in_float::of(as_node(std::forward<E>(e)));
  } else if constexpr (std::floating_point<real_t<To>> &&
                       (std::is_integral_v<value_t<E>> || is_provisional<node_t<E>>)) {
    return make_map<To>("cast", promote_fn<To>{}, as_node(std::forward<E>(e)));
  } else {
    return make_map<To>("cast", cast_fn<To>{}, as_node(std::forward<E>(e)));
  }
}

template <class To, scalar S>
To checked_scalar(const char* operation, S value) {
  if constexpr (integer<To> && integer<S>) {
    if (!std::in_range<decltype(+To{})>(+value) || !std::cmp_equal(+static_cast<To>(value), +value)) {
      throw_scalar_range(operation, std::to_string(+value), name_of(dtype_of<To>));
    }
  }
  return to_element<To>(cast_fn<To>{}(to_compute(value)));
}

// A scalar beside 16-bit floats stays a float, which is what they compute in.
template <class To, operand A>
auto as_argument(const char* operation, A&& a) {
  if constexpr (expression<A> && std::same_as<To, own_type_t<A>>) {
    return as_node(std::forward<A>(a));
  } else if constexpr (expression<A>) {
    return cast_node<To>(std::forward<A>(a));
  } else {
    using type = std::conditional_t<float16<To>, float, To>;
    constexpr bool was_double = double_precision<std::remove_cvref_t<A>>;
    return scalar_node<type, was_double>(checked_scalar<type>(operation, a),
                                         checked_scalar<exact_t<type>>(operation, a));
  }
}

template <operand A>
auto own_node(A&& a) {
  if constexpr (expression<A>) {
    return as_node(std::forward<A>(a));
  } else {
    return scalar_node<own_type_t<A>>(a);
  }
}

// Arithmetic on bool is done in bytes, and turned back.
template <class Result, class Op, class... Nodes>
auto make_result(const char* operation, Nodes&&... nodes) {
  using computed = simd::scalar_t<decltype(Op{}(compute_t<typename Nodes::value_type>{}...))>;
  if constexpr (std::same_as<Result, bool> && !std::same_as<computed, bool>) {
    return cast_node<bool>(make_map<computed>(operation, Op{}, std::move(nodes)...));
  } else {
    return make_map<Result>(operation, Op{}, std::move(nodes)...);
  }
}

// Applies Op to operands that are promoted to T.
template <class Op, class T, class... As>
auto apply_as(const char* operation, As&&... args) {
  static_assert(Op::takes_complex || !complex_number<T>,
                "etl_like: this function is not defined for complex numbers; apply it to real(x), imag(x) or abs(x)");
  using argument = typename Op::rule::template argument<T>;
  return make_result<typename Op::rule::template result<T>, Op>(
      operation, as_argument<argument>(operation, std::forward<As>(args))...);
}

template <class Op, class... As>
auto apply(const char* operation, As&&... args) {
  return apply_as<Op, common_t<As...>>(operation, std::forward<As>(args)...);
}

template <class G, class Slope>
auto chain(const G& g, const Slope& by) {
  return apply<chain_fn>("gradient", g, by);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
