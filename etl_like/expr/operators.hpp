// Arithmetic, comparison, logical and bitwise operators. All are lazy and element-wise, and broadcast as NumPy does.
#pragma once

#include "etl_like/expr/build.hpp"
#include "etl_like/op/arithmetic.hpp"
#include "etl_like/op/bits.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// `x == 0.1` should find the element that was assigned 0.1, so the scalar is rounded as that was.
template <class T, class A>
decltype(auto) as_compared(A&& a) {
  if constexpr (scalar<A> && float16<T>) {
    return checked_scalar<T>("compare", a);
  } else {
    return std::forward<A>(a);
  }
}

template <class T>
concept unsigned_64 = std::is_unsigned_v<T> && sizeof(T) == 8;

// Integers compare by value, so a scalar's own type counts here.
template <class Op, class A, class B>
auto compare(const char* operation, A&& a, B&& b) {
  using first = own_type_t<A>;
  using second = own_type_t<B>;
  using both = promote_t<first, second>;
  using tensors = promote_t<typename operand_types<A>::tensor, typename operand_types<B>::tensor>;
  if constexpr (floating<both> && kind_of<tensors> < kind::floating) {
    return apply_as<Op, double>(operation, std::forward<A>(a), std::forward<B>(b));
  } else if constexpr (!integer<both>) {
    using type = common_t<A, B>;
    return apply_as<Op, type>(operation, as_compared<type>(std::forward<A>(a)), as_compared<type>(std::forward<B>(b)));
  } else if constexpr (std::is_signed_v<both> && (unsigned_64<first> || unsigned_64<second>)) {
    using left = std::conditional_t<std::is_signed_v<first>, std::int64_t, std::uint64_t>;
    using right = std::conditional_t<std::is_signed_v<second>, std::int64_t, std::uint64_t>;
    return make_map<bool>(operation, mixed_sign_fn<Op>{}, as_argument<left>(operation, std::forward<A>(a)),
                          as_argument<right>(operation, std::forward<B>(b)));
  } else {
    return apply_as<Op, both>(operation, std::forward<A>(a), std::forward<B>(b));
  }
}

// On bool, all but the shifts are logical.
template <class Op, class... As>
auto on_bits(const char* operation, As&&... args) {
  using type = common_t<As...>;
  static_assert(
      std::is_integral_v<type>,
      "etl_like: & | ^ ~ << and >> take integers or bool; use etl_like::cast, or && and || to combine conditions");
  if constexpr (one_of<Op, left_shift_fn, right_shift_fn>) {
    return apply_as<Op, rule::no_bool<type>>(operation, std::forward<As>(args)...);
  } else if constexpr (!std::same_as<type, bool>) {
    return apply<Op>(operation, std::forward<As>(args)...);
  } else if constexpr (std::same_as<Op, bitwise_xor_fn>) {
    return apply<not_equal_fn>(operation, std::forward<As>(args)...);
  } else {
    using binary = std::conditional_t<std::same_as<Op, bitwise_and_fn>, logical_and_fn, logical_or_fn>;
    return apply<std::conditional_t<sizeof...(As) == 1, logical_not_fn, binary>>(operation, std::forward<As>(args)...);
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// Defines a lazy binary operator.
#define ETL_LIKE_BINARY_OPERATOR(op, name, build)                                           \
  template <class A, class B>                                                               \
    requires detail::operands<A, B>                                                         \
  auto operator op(A&& a, B&& b) {                                                          \
    return detail::build<detail::name##_fn>(#name, std::forward<A>(a), std::forward<B>(b)); \
  }

/// Defines an operator and its assigning form, which broadcasts into the shape that is there.
#define ETL_LIKE_ASSIGNING_OPERATOR(op, name, build)                                          \
  ETL_LIKE_BINARY_OPERATOR(op, name, build)                                                   \
  template <expression D, operand A, class Engine = detail::engine>                           \
    requires(!detail::is_selection<D>)                                                        \
  D operator op## = (D && destination, A && a) {                                              \
    Engine::assign_in_shape(std::forward<D>(destination), destination op std::forward<A>(a)); \
    return std::forward<D>(destination);                                                      \
  }

/// @name Operators
/// `*` is element-wise. Integers wrap; their division truncates, and by zero gives 0. `%` has the sign of `a`.
/// On `bool`, `& | ^ ~` are logical. A shift by a negative count, or by the width or more, shifts every bit out.
/// @{
ETL_LIKE_ASSIGNING_OPERATOR(+, add, apply)
ETL_LIKE_ASSIGNING_OPERATOR(-, subtract, apply)
ETL_LIKE_ASSIGNING_OPERATOR(*, multiply, apply)
ETL_LIKE_ASSIGNING_OPERATOR(/, divide, apply)
ETL_LIKE_ASSIGNING_OPERATOR(%, remainder, apply)
ETL_LIKE_ASSIGNING_OPERATOR(&, bitwise_and, on_bits)
ETL_LIKE_ASSIGNING_OPERATOR(|, bitwise_or, on_bits)
ETL_LIKE_ASSIGNING_OPERATOR(^, bitwise_xor, on_bits)
ETL_LIKE_ASSIGNING_OPERATOR(<<, left_shift, on_bits)
ETL_LIKE_ASSIGNING_OPERATOR(>>, right_shift, on_bits)
ETL_LIKE_BINARY_OPERATOR(==, equal, compare)
ETL_LIKE_BINARY_OPERATOR(!=, not_equal, compare)
ETL_LIKE_BINARY_OPERATOR(<, less, compare)
ETL_LIKE_BINARY_OPERATOR(<=, less_equal, compare)
ETL_LIKE_BINARY_OPERATOR(>, greater, compare)
ETL_LIKE_BINARY_OPERATOR(>=, greater_equal, compare)
ETL_LIKE_BINARY_OPERATOR(&&, logical_and, apply)
ETL_LIKE_BINARY_OPERATOR(||, logical_or, apply)

template <expression E>
auto operator+(E&& x) {
  return detail::as_node(std::forward<E>(x));
}
template <expression E>
auto operator-(E&& x) {
  return detail::apply<detail::negate_fn>("negate", std::forward<E>(x));
}
template <expression E>
auto operator!(E&& x) {
  return detail::apply<detail::logical_not_fn>("logical_not", std::forward<E>(x));
}
template <expression E>
auto operator~(E&& x) {
  return detail::on_bits<detail::bitwise_invert_fn>("bitwise_invert", std::forward<E>(x));
}
/// @}

#undef ETL_LIKE_ASSIGNING_OPERATOR
#undef ETL_LIKE_BINARY_OPERATOR

}  // namespace etl_like::inline ETL_LIKE_ISA
