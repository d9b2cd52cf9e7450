// The element-wise functions. Each is lazy on expressions, and also takes the lanes inside a `vectorized` function.
#pragma once

#include "etl_like/expr/operators.hpp"
#include "etl_like/op/math.hpp"
#include "etl_like/op/special.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// What a `vectorized` function is given: packs on the CPU, and scalars on a GPU.
template <class L>
concept lanes = std::is_arithmetic_v<L> || simd::is_complex<L> || (simd::width_of<L> > 1);

// What it is given while it is differentiated; see grad/dual.hpp.
template <class L>
inline constexpr bool is_dual = false;

template <class... Ls>
concept dual_operands = (is_dual<Ls> || ...);

// The first of these that is not a plain number, or else the first, so that `maximum(p, 0)` has the type of p.
template <class First, class... Rest>
consteval auto lanes_type() {
  if constexpr (sizeof...(Rest) == 0) {
    return std::type_identity<First>{};
  } else {
    using rest = typename decltype(lanes_type<Rest...>())::type;
    constexpr bool rest_wins =
        std::is_arithmetic_v<First> &&
        (!std::is_arithmetic_v<rest> || (std::is_integral_v<First> && std::is_floating_point_v<rest>));
    return std::type_identity<std::conditional_t<rest_wins, rest, First>>{};
  }
}
template <class... Ls>
using lanes_type_t = typename decltype(lanes_type<Ls...>())::type;

// Under `using namespace etl_like`, `sqrt(2)` and `pow(10, -5)` must still reach <cmath>.
template <class Op, class... Ls>
concept takes_lanes =
    !((std::same_as<typename Op::rule, rule::inexact> || std::same_as<Op, pow_fn>) && (std::is_integral_v<Ls> && ...));

// Likewise `hypot(1.F, 1e300)` must have the type that <cmath> gives it.
template <class Op, class... Ls>
using argument_lanes_t =
    lanes_type_t<std::conditional_t<one_of<Op, hypot_fn, atan2_fn, copysign_fn, nextafter_fn> &&
                                        (std::is_arithmetic_v<Ls> && ...) && !(std::same_as<Ls, float> && ...),
                                    double, Ls>...>;

// An integer bound beyond the type's range has no effect, just as the end of that range has none.
enum class bound_side { lower, upper, either };

template <bound_side Side, class T, class A>
decltype(auto) as_bound(A&& a) {
  using number = std::remove_cvref_t<A>;
  if constexpr (integer<number> && integer<T>) {
    if (Side != bound_side::upper && std::cmp_less(+a, +simd::lowest<T>)) return static_cast<number>(simd::lowest<T>);
    if (Side != bound_side::lower && std::cmp_greater(+a, +simd::highest<T>))
      return static_cast<number>(simd::highest<T>);
    return static_cast<number>(a);
  } else {
    return std::forward<A>(a);
  }
}

template <class Op, bound_side... Sides, class... As>
auto apply_bounds(const char* operation, As&&... args) {
  return apply<Op>(operation, as_bound<Sides, common_t<As...>>(std::forward<As>(args))...);
}

template <class X, class... Bounds>
inline constexpr bool has_number_bounds = (scalar<Bounds> && ...);

template <class Op, class... As>
auto apply_function(const char* operation, As&&... args) {
  using side = bound_side;
  if constexpr (std::same_as<Op, minimum_fn>) {
    return apply_bounds<Op, side::upper, side::upper>(operation, std::forward<As>(args)...);
  } else if constexpr (std::same_as<Op, maximum_fn>) {
    return apply_bounds<Op, side::lower, side::lower>(operation, std::forward<As>(args)...);
  } else if constexpr (std::same_as<Op, clip_fn>) {
    using clip = std::conditional_t<has_number_bounds<As...>, clip_to_numbers_fn, Op>;
    return apply_bounds<clip, side::either, side::lower, side::upper>(operation, std::forward<As>(args)...);
  } else if constexpr (std::same_as<Op, nextafter_fn> && float16<common_t<As...>>) {
    using type = common_t<As...>;
    return make_map<type>(operation, next_short_fn<type>{}, as_argument<type>(operation, std::forward<As>(args))...);
  } else {
    return apply<Op>(operation, std::forward<As>(args)...);
  }
}

// For the slopes in op/, which find them through their operand.
#define ETL_LIKE_SLOPE_FUNCTION(name)  \
  template <expression E>              \
  auto name(const E& x) {              \
    return apply<name##_fn>(#name, x); \
  }                                    \
  template <dual_operands L>           \
  ETL_LIKE_FN auto name(L x) {         \
    return on_duals(name##_fn{}, x);   \
  }
ETL_LIKE_SLOPE_FUNCTION(sigmoid_slope)
ETL_LIKE_SLOPE_FUNCTION(digamma)
ETL_LIKE_SLOPE_FUNCTION(trigamma)
#undef ETL_LIKE_SLOPE_FUNCTION

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

// In a constexpr caller, such as `slopes`, hipcc's device pass would rather convert an operand of rank 0 for ::exp than
// call a host function. A constexpr one competes on equal terms.
#if defined(__HIP_DEVICE_COMPILE__)
#define ETL_LIKE_BEFORE_LIBM constexpr
#else
#define ETL_LIKE_BEFORE_LIBM
#endif

/// Defines the function `name` of `count` operands from the functor `name_fn`.
#define ETL_LIKE_FUNCTION(name, count)                                                       \
  template <class... As>                                                                     \
    requires(sizeof...(As) == count && detail::operands<As...>)                              \
  ETL_LIKE_BEFORE_LIBM auto name(As&&... args) {                                             \
    return detail::apply_function<detail::name##_fn>(#name, std::forward<As>(args)...);      \
  }                                                                                          \
  template <detail::lanes... Ls>                                                             \
    requires(sizeof...(Ls) == count && detail::takes_lanes<detail::name##_fn, Ls...>)        \
  ETL_LIKE_FN ETL_LIKE_INLINE auto name(Ls... args) {                                        \
    return detail::name##_fn{}(detail::argument_lanes_t<detail::name##_fn, Ls...>(args)...); \
  }                                                                                          \
  template <class... Ls>                                                                     \
    requires(sizeof...(Ls) == count && detail::dual_operands<Ls...>)                         \
  ETL_LIKE_FN auto name(Ls... args) {                                                        \
    return on_duals(detail::name##_fn{}, args...);                                           \
  }

/// @name Element-wise functions
/// These have NumPy's meaning. Roots, exponentials and trigonometry turn integers into `float`. `round` takes ties to
/// even. `minimum`, `maximum` and `clip(x, low, high)` propagate NaN.
/// @{
ETL_LIKE_FUNCTION(abs, 1)
ETL_LIKE_FUNCTION(sign, 1)
ETL_LIKE_FUNCTION(square, 1)
ETL_LIKE_FUNCTION(reciprocal, 1)
ETL_LIKE_FUNCTION(sqrt, 1)
ETL_LIKE_FUNCTION(rsqrt, 1)
ETL_LIKE_FUNCTION(cbrt, 1)
ETL_LIKE_FUNCTION(hypot, 2)
ETL_LIKE_FUNCTION(exp, 1)
ETL_LIKE_FUNCTION(expm1, 1)
ETL_LIKE_FUNCTION(log, 1)
ETL_LIKE_FUNCTION(log1p, 1)
ETL_LIKE_FUNCTION(log2, 1)
ETL_LIKE_FUNCTION(log10, 1)
ETL_LIKE_FUNCTION(logaddexp, 2)
ETL_LIKE_FUNCTION(pow, 2)
ETL_LIKE_FUNCTION(sin, 1)
ETL_LIKE_FUNCTION(cos, 1)
ETL_LIKE_FUNCTION(tan, 1)
ETL_LIKE_FUNCTION(asin, 1)
ETL_LIKE_FUNCTION(acos, 1)
ETL_LIKE_FUNCTION(atan, 1)
ETL_LIKE_FUNCTION(atan2, 2)
ETL_LIKE_FUNCTION(sinh, 1)
ETL_LIKE_FUNCTION(cosh, 1)
ETL_LIKE_FUNCTION(tanh, 1)
ETL_LIKE_FUNCTION(asinh, 1)
ETL_LIKE_FUNCTION(acosh, 1)
ETL_LIKE_FUNCTION(atanh, 1)
ETL_LIKE_FUNCTION(erf, 1)
ETL_LIKE_FUNCTION(erfc, 1)
ETL_LIKE_FUNCTION(lgamma, 1)
ETL_LIKE_FUNCTION(sigmoid, 1)
ETL_LIKE_FUNCTION(floor, 1)
ETL_LIKE_FUNCTION(ceil, 1)
ETL_LIKE_FUNCTION(round, 1)
ETL_LIKE_FUNCTION(trunc, 1)
ETL_LIKE_FUNCTION(floor_divide, 2)
ETL_LIKE_FUNCTION(copysign, 2)
ETL_LIKE_FUNCTION(nextafter, 2)
ETL_LIKE_FUNCTION(clip, 3)
ETL_LIKE_FUNCTION(minimum, 2)
ETL_LIKE_FUNCTION(maximum, 2)
ETL_LIKE_FUNCTION(isnan, 1)
ETL_LIKE_FUNCTION(isinf, 1)
ETL_LIKE_FUNCTION(isfinite, 1)
ETL_LIKE_FUNCTION(signbit, 1)
ETL_LIKE_FUNCTION(real, 1)
ETL_LIKE_FUNCTION(imag, 1)
ETL_LIKE_FUNCTION(conj, 1)
/// @}

#undef ETL_LIKE_FUNCTION
#undef ETL_LIKE_BEFORE_LIBM

/// Python's `a % b`, which has the sign of `b` and goes with `floor_divide`.
template <class A, class B>
  requires detail::operands<A, B>
auto remainder(A&& a, B&& b) {
  return detail::apply<detail::floor_remainder_fn>("remainder", std::forward<A>(a), std::forward<B>(b));
}

/// Whether just one of the two is true or not zero.
template <class A, class B>
  requires detail::operands<A, B>
auto logical_xor(A&& a, B&& b) {
  return detail::as_argument<bool>("logical_xor", std::forward<A>(a)) ^
         detail::as_argument<bool>("logical_xor", std::forward<B>(b));
}

/// `a` where `condition` is true or not zero, else `b`. Either may be computed anywhere, and a `map` function is.
template <class C, class A, class B>
  requires detail::operands<C, A, B>
auto where(C&& condition, A&& a, B&& b) {
  using type = detail::common_t<A, B>;
  using argument = detail::rule::no_bool<type>;
  return detail::make_result<type, detail::where_fn>("where",
                                                     detail::as_argument<bool>("where", std::forward<C>(condition)),
                                                     detail::as_argument<argument>("where", std::forward<A>(a)),
                                                     detail::as_argument<argument>("where", std::forward<B>(b)));
}

/// The branch of a `vectorized` function.
template <detail::lanes C, detail::lanes A, detail::lanes B>
ETL_LIKE_FN ETL_LIKE_INLINE auto where(C condition, A a, B b) {
  using chosen = detail::lanes_type_t<A, B>;
  using type = detail::simd::lanes_t<detail::simd::scalar_t<chosen>, detail::simd::width_of<C>>;
  return detail::where_fn{}(condition, type(a), type(b));
}

/// The same while the function is differentiated.
template <class C, class A, class B>
  requires detail::dual_operands<A, B>
ETL_LIKE_FN auto where(C condition, A a, B b) {
  return choose_dual(condition, a, b);
}

/// Converts each element to `To`. Integers wrap; floats truncate to integers, saturating, with NaN as 0; a complex
/// number gives its real part.
template <element To, expression E>
auto cast(E&& x) {
  using node = detail::node_t<E>;
  if constexpr (detail::widens_for<node, To>) {
    return cast<To>(detail::in_double::of(detail::as_node(std::forward<E>(x))));
  } else if constexpr (std::same_as<To, value_t<E>> && !detail::is_provisional<node>) {
    return detail::as_node(std::forward<E>(x));
  } else {
    return detail::make_map<To>("cast", detail::cast_fn<To>{}, detail::as_node(std::forward<E>(x)));
  }
}

/// Converts to the nearest `To`. For an integer `To`, ties go to even, values saturate and NaN gives 0.
template <element To, expression E>
auto saturate_cast(E&& x) {
  static_assert(!detail::complex_number<value_t<E>>,
                "etl_like: saturate_cast is not defined for complex numbers; use real(x)");
  if constexpr (detail::integer<To> && !std::same_as<value_t<E>, bool>) {
    return detail::make_map<To>("saturate_cast", detail::saturate_cast_fn<To>{}, detail::as_node(std::forward<E>(x)));
  } else {
    return cast<To>(std::forward<E>(x));
  }
}

}  // namespace etl_like::inline ETL_LIKE_ISA
