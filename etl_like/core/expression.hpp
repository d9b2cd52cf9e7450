// What tensors, views and lazy expressions have in common.
#pragma once

#include <type_traits>

#include "etl_like/core/shape.hpp"

namespace etl_like {

/// The base of every tensor, view and lazy expression.
struct expression_tag {};

/// A tensor, a view or a lazy expression. Each has `value_type`, `rank`, `shape()`, `extent(axis)` and `size()`.
template <class E>
concept expression = std::is_base_of_v<expression_tag, std::remove_cvref_t<E>>;

/// A C++ number that can stand in a formula.
template <class S>
concept scalar = element<std::remove_cvref_t<S>>;

/// An expression or a scalar.
template <class A>
concept operand = expression<A> || scalar<A>;

/// The element type of an expression.
template <expression E>
using value_t = typename std::remove_cvref_t<E>::value_type;

/// The rank of an expression.
template <expression E>
inline constexpr int rank_of = std::remove_cvref_t<E>::rank;

struct host;

// grad/variable.hpp defines it.
template <std::floating_point T, int Rank, class Space = host>
class variable;

namespace detail {

// A refused call is a deleted template whose arguments, which the compiler's first message lists, say what to write.
namespace advice {
struct all;
struct any;
struct item;
}  // namespace advice

template <class E>
inline constexpr bool is_formula = false;

template <class E>
inline constexpr bool is_quantized = false;

template <class E>
inline constexpr bool is_variable = false;
template <class T, int Rank, class Space>
inline constexpr bool is_variable<variable<T, Rank, Space>> = true;

// It stands for a node that it does not derive from, and assigning to it replaces that node.
template <class E>
concept node_handle =
    is_formula<std::remove_cvref_t<E>> || is_variable<std::remove_cvref_t<E>> || is_quantized<std::remove_cvref_t<E>>;

// Whether E is a variable, or a gradient of E would reach one.
template <class E>
inline constexpr bool tracked = requires { requires E::has_gradient; };

struct formula_access {
  template <class Formula>
  static const auto& body_of(const Formula& f) {
    return f.checked_body();
  }
};

// An integer, or one still to be computed, as in `x(argmax(x))`.
template <class I>
concept element_index = std::integral<I> || (expression<I> && I::rank == 0 && integer<typename I::value_type>);

}  // namespace detail

namespace detail::inline ETL_LIKE_ISA {

// Runs assignments; tensor/assign.hpp defines it. Members of the classes that all instruction sets share name it as a
// defaulted template argument, which defers the look-up and gives each instruction set its own copy of the member.
struct engine;

}  // namespace detail::inline ETL_LIKE_ISA
}  // namespace etl_like
