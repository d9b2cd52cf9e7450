// The lazy reductions. Each takes the axes to reduce as template arguments, and reduces all of them if none is named.
#pragma once

#include "etl_like/expr/functions.hpp"
#include "etl_like/op/extrema.hpp"
#include "etl_like/op/moments.hpp"
#include "etl_like/op/norm.hpp"
#include "etl_like/op/products.hpp"
#include "etl_like/op/user.hpp"

namespace etl_like {

/// The type of `keepdims`.
struct keepdims_t {};

/// Keeps each reduced axis with extent 1, so that the result broadcasts against the input.
inline constexpr keepdims_t keepdims{};

/// A variance divides by its count less this; 1 gives the sample variance.
struct ddof {
  index_t value;  ///< The degrees of freedom to take off.
};

namespace detail {

// Named apart, because nvcc crashes on a requirement whose parameter's type mentions another parameter.
template <class R>
using state_of = std::decay_t<decltype(std::declval<const R&>().identity())>;

}  // namespace detail

/// What `reduce` needs. `merge` must be associative and commutative, and the state must copy as plain bytes.
template <class R, class T>
concept reducer = requires(const R& r, detail::state_of<R> state, T value, index_t count) {
  state = r.step(state, value);
  state = r.merge(state, state);
  requires element<std::decay_t<decltype(r.finish(state, count))>>;
  requires std::is_trivially_copy_constructible_v<detail::state_of<R>>;
  requires std::is_trivially_destructible_v<detail::state_of<R>>;
};

namespace detail::inline ETL_LIKE_ISA {

template <class Option>
concept keep_option = std::same_as<Option, keepdims_t>;
template <class Option>
concept variance_option = one_of<Option, keepdims_t, ddof>;

// Reducers see neither bool nor 16-bit floats.
template <class E>
using summed_t = std::conditional_t<float16<value_t<E>>, float, rule::no_bool<value_t<E>>>;
// The type in which statistics are computed.
template <class E>
using statistic_t = std::conditional_t<std::is_integral_v<value_t<E>>, double, summed_t<E>>;
template <class E>
using total_t =
    std::conditional_t<std::same_as<value_t<E>, bool>, std::int64_t, typename sum_reducer<summed_t<E>>::result>;

// A statistic of integers asks for double, so it is not provisional.
template <class Input, class E>
auto reduced_as(E&& x) {
  if constexpr (std::is_integral_v<value_t<E>> && std::same_as<Input, double>) {
    return cast<double>(std::forward<E>(x));
  } else {
    return cast_node<Input>(std::forward<E>(x));
  }
}

template <class Input, class Axes, class... Options>
struct reduction;

// Reduces x, converted to Input, over Axes.
template <class Input, int... Axes, class... Options>
struct reduction<Input, std::integer_sequence<int, Axes...>, Options...> {
  template <class Reducer, class E>
  static auto of(Reducer r, E&& x) {
    auto input = reduced_as<Input>(std::forward<E>(x));
    constexpr axis_set reduced = checked_axes<rank_of<E>, Axes...>();
    constexpr bool keep = one_of<keepdims_t, Options...>;
    if constexpr (is_fixed<decltype(input)>) {
      return reduce_at_once<reduced, keep>(r, input);
    } else {
      return reduce_node<Reducer, reduced, keep, decltype(input)>(std::move(r), std::move(input));
    }
  }
};

template <int... Axes>
using axes = std::integer_sequence<int, Axes...>;

template <class E>
constexpr void require_order() {
  static_assert(!complex_number<value_t<E>>,
                "etl_like: complex numbers have no order; reduce real(x), imag(x) or abs(x)");
}

template <extreme Which, class Axes, class... Options, class E>
auto extremum(E&& x) {
  require_order<E>();
  return reduction<summed_t<E>, Axes, Options...>::of(extreme_reducer<summed_t<E>, Which, value_t<E>>{},
                                                      std::forward<E>(x));
}

template <extreme Which, class Axes, class... Options, class E>
auto arg_extremum(E&& x) {
  require_order<E>();
  static_assert(Axes::size() <= 1, "etl_like: argmin and argmax take one axis, or none for the flat index");
  return reduction<summed_t<E>, Axes, Options...>::of(arg_extreme_reducer<summed_t<E>, Which>{}, std::forward<E>(x));
}

constexpr index_t freedom_of(keepdims_t) { return 0; }
constexpr index_t freedom_of(ddof option) { return option.value; }

template <bool Root, class Axes, class E, class... Options>
auto variance(E&& x, Options... options) {
  const variance_reducer<statistic_t<E>, Root> r{{}, static_cast<double>((index_t{0} + ... + freedom_of(options)))};
  return reduction<statistic_t<E>, Axes, Options...>::of(r, std::forward<E>(x));
}

}  // namespace detail::inline ETL_LIKE_ISA

inline namespace ETL_LIKE_ISA {

/// The sum: 0 if empty. Signed integers and `bool` give `int64_t`, unsigned ones `uint64_t`, and 16-bit floats `float`.
template <int... Axes, expression E, detail::keep_option... Keep>
auto sum(E&& x, Keep...) {
  using input = detail::summed_t<E>;
  return detail::reduction<input, detail::axes<Axes...>, Keep...>::of(detail::sum_reducer<input, detail::total_t<E>>{},
                                                                      std::forward<E>(x));
}

/// The product: 1 if empty. Its type is that of the sum.
template <int... Axes, expression E, detail::keep_option... Keep>
auto prod(E&& x, Keep...) {
  using input = detail::summed_t<E>;
  return detail::reduction<input, detail::axes<Axes...>, Keep...>::of(detail::prod_reducer<input, detail::total_t<E>>{},
                                                                      std::forward<E>(x));
}

/// The mean: NaN if empty. Integers give `double`.
template <int... Axes, expression E, detail::keep_option... Keep>
auto mean(E&& x, Keep...) {
  // Integers under 32 bits add exactly, and faster than as doubles, for longer than any memory lasts.
  using input = std::conditional_t<(sizeof(value_t<E>) < 4), detail::summed_t<E>, detail::statistic_t<E>>;
  return detail::reduction<input, detail::axes<Axes...>, Keep...>::of(detail::mean_reducer<input>{},
                                                                      std::forward<E>(x));
}

/// The variance, from centred values: NaN if empty. Takes `ddof` and `keepdims`, in any order. Integers give `double`.
template <int... Axes, expression E, detail::variance_option... Options>
auto var(E&& x, Options... options) {
  return detail::variance<false, detail::axes<Axes...>>(std::forward<E>(x), options...);
}

/// The root of `var`.
template <int... Axes, expression E, detail::variance_option... Options>
auto stddev(E&& x, Options... options) {
  return detail::variance<true, detail::axes<Axes...>>(std::forward<E>(x), options...);
}

/// The least element, or NaN if there is one. Over no elements it throws `shape_error` when evaluated.
template <int... Axes, expression E, detail::keep_option... Keep>
auto min(E&& x, Keep...) {
  return detail::extremum<detail::extreme::least, detail::axes<Axes...>, Keep...>(std::forward<E>(x));
}

/// The greatest element, or NaN if there is one. Over no elements it throws `shape_error` when evaluated.
template <int... Axes, expression E, detail::keep_option... Keep>
auto max(E&& x, Keep...) {
  return detail::extremum<detail::extreme::greatest, detail::axes<Axes...>, Keep...>(std::forward<E>(x));
}

/// The index of the first NaN, or else of the first least element, along one axis or in row-major order.
template <int... Axis, expression E, detail::keep_option... Keep>
auto argmin(E&& x, Keep...) {
  return detail::arg_extremum<detail::extreme::least, detail::axes<Axis...>, Keep...>(std::forward<E>(x));
}

/// The index of the first NaN, or else of the first greatest element, along one axis or in row-major order.
template <int... Axis, expression E, detail::keep_option... Keep>
auto argmax(E&& x, Keep...) {
  return detail::arg_extremum<detail::extreme::greatest, detail::axes<Axis...>, Keep...>(std::forward<E>(x));
}

/// Whether some element is not zero: false if empty.
template <int... Axes, expression E, detail::keep_option... Keep>
auto any(E&& x, Keep...) {
  return detail::reduction<std::uint8_t, detail::axes<Axes...>, Keep...>::of(
      detail::truth_reducer<detail::extreme::greatest>{}, cast<bool>(std::forward<E>(x)));
}

/// Whether no element is zero: true if empty.
template <int... Axes, expression E, detail::keep_option... Keep>
auto all(E&& x, Keep...) {
  return detail::reduction<std::uint8_t, detail::axes<Axes...>, Keep...>::of(
      detail::truth_reducer<detail::extreme::least>{}, cast<bool>(std::forward<E>(x)));
}

/// How many elements are not zero, as `int64_t`.
template <int... Axes, expression E, detail::keep_option... Keep>
auto count_nonzero(E&& x, Keep... keep) {
  return sum<Axes...>(cast<bool>(std::forward<E>(x)), keep...);
}

/// The sum of magnitudes. As in BLAS, a complex element counts |re| + |im|.
template <int... Axes, expression E, detail::keep_option... Keep>
auto asum(E&& x, Keep... keep) {
  // Widened first, since the least signed integer has no magnitude in its own type.
  return sum<Axes...>(detail::apply_as<detail::taxicab_fn, detail::total_t<E>>("asum", std::forward<E>(x)), keep...);
}

/// The root of the summed squared magnitudes. Integers give `double`.
template <int... Axes, expression E, detail::keep_option... Keep>
auto norm(E&& x, Keep...) {
  using type = detail::statistic_t<E>;
  using result = detail::real_t<type>;
  if constexpr (std::floating_point<value_t<E>> && detail::is_fixed<detail::node_t<E>> &&
                sizeof...(Axes) + sizeof...(Keep) == 0) {
    if (const result quick = sum(x * x); !detail::safe_range<result>::excludes_squares(quick)) [[likely]]
      return fixed<result>(std::sqrt(quick));
  }
  auto values = detail::reduced_as<type>(std::forward<E>(x));
  if constexpr (std::same_as<result, double>) {
    return detail::reduction<type, detail::axes<Axes...>, Keep...>::of(detail::norm_reducer<type>{}, std::move(values));
  } else {
    // Squares of floats overflow and vanish long before the norm does, so they are taken in double.
    return detail::reduction<double, detail::axes<Axes...>, Keep...>::of(
        detail::root_sum_reducer<double, result>{},
        detail::apply_as<detail::squared_magnitude_fn, detail::widest_t<type>>("norm", std::move(values)));
  }
}

/// The sum of `a * b`, with no conjugate; the products have the sum's type. Without axes it takes two vectors of one
/// length.
template <int... Axes, expression A, expression B, detail::keep_option... Keep>
auto dot(A&& a, B&& b, Keep... keep) {
  if constexpr (sizeof...(Axes) == 0) {
    static_assert(rank_of<A> == 1 && rank_of<B> == 1,
                  "etl_like: dot without axes takes vectors; name the axes to sum over, or use matmul");
    if (a.size() != b.size())
      detail::throw_shape_error("dot", "the vectors {} and {} differ in length", a.shape(), b.shape());
  }
  using type = detail::total_t<detail::scalar_node<detail::common_t<A, B>>>;
  return sum<Axes...>(detail::apply_as<detail::multiply_fn, type>("dot", std::forward<A>(a), std::forward<B>(b)),
                      keep...);
}

/// log(sum(exp(x))), without overflow: -inf if empty.
template <int... Axes, expression E, detail::keep_option... Keep>
auto logsumexp(E&& x, Keep...) {
  detail::require_order<E>();
  using input = detail::inexact_t<detail::summed_t<E>>;
  return detail::reduction<input, detail::axes<Axes...>, Keep...>::of(detail::logsumexp_reducer<input>{},
                                                                      std::forward<E>(x));
}

/// A reduction of your own: `r` has `identity()`, `step(s, v)`, `merge(s, t)` and `finish(s, count)`, all `const`.
/// Mark them `ETL_LIKE_FN` to run on GPUs too.
template <int... Axes, expression E, class R, detail::keep_option... Keep>
auto reduce(E&& x, const R& r, Keep...) {
  static_assert(
      reducer<R, value_t<E>>,
      "etl_like: a reducer needs const identity(), step(s, v), merge(s, t) and finish(s, count), a state that "
      "copies as plain bytes, and a result that a tensor can hold");
  using wrapped = detail::user_reducer<detail::held<R>, value_t<E>>;
  return detail::reduction<value_t<E>, detail::axes<Axes...>, Keep...>::of(wrapped{{}, detail::held<R>(r)},
                                                                           std::forward<E>(x));
}

/// Whether `|a - b| <= atol + rtol * |b|` everywhere, as in NumPy: equal infinities are close, and NaN is not.
template <class A, class B>
  requires detail::operands<A, B>
bool allclose(const A& a, const B& b, double rtol = 1e-5, double atol = 1e-8) {
  using wide = std::conditional_t<detail::complex_number<detail::common_t<A, B>>, std::complex<double>, double>;
  // Beside floats, a provisional formula must give the floats that it would have stored.
  const auto widened = []<class X>(const X& x) {
    if constexpr (detail::is_provisional<X>) {
      return cast<wide>(cast<detail::common_t<A, B>>(x));
    } else {
      return detail::as_argument<wide>("allclose", x);
    }
  };
  const auto p = widened(a);
  const auto q = widened(b);
  return all(p == q || (abs(p - q) <= atol + rtol * abs(q) && !isinf(q))).item();
}

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like
