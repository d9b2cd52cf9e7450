// What an element-wise functor declares besides its body. The body is written once over lanes, which are a scalar on
// the GPU and a SIMD pack on the CPU.
#pragma once

#include <utility>

#include "etl_like/core/promote.hpp"
#include "etl_like/simd/complex_pack.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Rough cycles a vector. The planner stores a repeated subtree, and does not recompute it, once it costs
// `worth_storing`. From `each_register`, a function is a call for each register.
namespace cost {
inline constexpr int none = 0, cheap = 1, division = 4, second_sweep = 4, worth_storing = 6, heavy = 16,
                     each_register = 24;
}

// A rule says, from the operands' promoted type T, what they are converted to and what comes out.
namespace rule {

template <class T>
using no_bool = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;

struct arithmetic {
  template <class T>
  using argument = no_bool<T>;
  template <class T>
  using result = T;
};

struct inexact {
  template <class T>
  using argument = inexact_t<T>;
  template <class T>
  using result = inexact_t<T>;
};

struct magnitude : arithmetic {
  template <class T>
  using result = real_t<T>;
};

struct predicate : arithmetic {
  template <class T>
  using result = bool;
};

struct logical : predicate {
  template <class T>
  using argument = bool;
};

}  // namespace rule

// With `any_on_lanes` it takes complex numbers as packs too.
enum class domain { any_on_lanes, any, real };

template <class Rule, int Cost = cost::cheap, domain Domain = domain::any_on_lanes>
struct functor {
  using rule = Rule;
  static constexpr int cost = Cost;
  static constexpr bool takes_complex = Domain != domain::real, takes_complex_packs = Domain == domain::any_on_lanes;
};

// A differentiable functor also has `slopes(y, operands...)`, the derivative of its result y by each operand. It is
// called with expressions, and with the numbers of grad/dual.hpp; being constexpr lets GPUs call it too. A slope is an
// expression, a number, a condition that lets the gradient through, or one of these.
namespace slope {

struct zero {};

struct one {
  constexpr auto operator()(auto g) const { return g; }
};

struct minus_one {
  constexpr auto operator()(auto g) const { return -g; }
};

// Of an operand that competes with another, and shares the gradient if they tie.
template <class Loses, class Ties>
struct contested {
  Loses loses;
  Ties ties;

  constexpr auto operator()(auto g) const { return where(loses, 0, where(ties, g * 0.5, g)); }
};

template <class A, class B, class C>
struct of_each {
  A first;
  B second;
  C third;
};

// Not deduction guides: in device code, Clang needs those marked before version 22, and deprecates the mark from then.
template <class Loses, class Ties>
constexpr contested<Loses, Ties> contest(Loses loses, Ties ties) {
  return {std::move(loses), std::move(ties)};
}
template <class A, class B, class C = zero>
constexpr of_each<A, B, C> each(A first, B second, C third = {}) {
  return {std::move(first), std::move(second), std::move(third)};
}

}  // namespace slope

// A functor that takes elements and not lanes. It is never called on the padding of a partial vector.
struct element_functor {
  static constexpr int cost = cost::heavy;
  static constexpr bool per_element = true;
};

template <class Op>
concept per_element = Op::per_element;

// See op/user.hpp.
template <class Op>
concept users_own = requires(Op op) { op.holder; };

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
