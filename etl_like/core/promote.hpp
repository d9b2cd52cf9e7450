// The type of a result, from the types of its operands.
#pragma once

#include <algorithm>

#include "etl_like/core/element.hpp"

namespace etl_like::detail {

enum class kind { boolean, integer, floating, complex };

template <class T>
inline constexpr kind kind_of = std::same_as<T, bool> ? kind::boolean
                                : integer<T>          ? kind::integer
                                : complex_number<T>   ? kind::complex
                                                      : kind::floating;

template <class A, class B>
consteval auto promote() {
  if constexpr (std::same_as<A, B> || std::is_void_v<B>) {
    return std::type_identity<A>{};
  } else if constexpr (std::is_void_v<A>) {
    return std::type_identity<B>{};
  } else if constexpr (complex_number<A> || complex_number<B>) {
    return std::type_identity<std::complex<typename decltype(promote<real_t<A>, real_t<B>>())::type>>{};
  } else if constexpr (kind_of<A> != kind_of<B>) {
    return std::type_identity<std::conditional_t<(kind_of<A> > kind_of<B>), A, B>>{};
  } else if constexpr (float16<A> && float16<B>) {
    return std::type_identity<float>{};
  } else if constexpr (floating<A> || std::is_signed_v<A> == std::is_signed_v<B>) {
    return std::type_identity<std::conditional_t<(sizeof(A) >= sizeof(B)), A, B>>{};
  } else {
    constexpr auto holds_both =
        std::max(sizeof(A) * (std::is_signed_v<A> ? 1 : 2), sizeof(B) * (std::is_signed_v<B> ? 1 : 2));
    return std::type_identity<signed_t<holds_both>>{};
  }
}

// `void` stands for no operand.
template <class... Ts>
struct promotion {
  using type = void;
};
template <class T, class... Rest>
struct promotion<T, Rest...> : decltype(promote<T, typename promotion<Rest...>::type>()) {};

template <class... Ts>
using promote_t = typename promotion<Ts...>::type;

// A C++ scalar lifts a tensor's type only to a higher kind, and then to that kind's usual type.
template <class Tensor, class Scalar>
consteval auto promote_with_scalar() {
  if constexpr (std::is_void_v<Tensor>) {
    return std::type_identity<Scalar>{};
  } else if constexpr (std::is_void_v<Scalar>) {
    return std::type_identity<Tensor>{};
  } else if constexpr (kind_of<Scalar> <= kind_of<Tensor>) {
    return std::type_identity<Tensor>{};
  } else {
    using usual = std::conditional_t<integer<Scalar>, std::int64_t,
                                     std::conditional_t<floating<Scalar>, float, std::complex<float>>>;
    return promote<Tensor, usual>();
  }
}

template <class Tensor, class Scalar>
using promote_with_scalar_t = typename decltype(promote_with_scalar<Tensor, Scalar>())::type;

// The type that maths functions compute in.
template <class T>
using inexact_t = std::conditional_t<(kind_of<T> < kind::floating), float, T>;

}  // namespace etl_like::detail
