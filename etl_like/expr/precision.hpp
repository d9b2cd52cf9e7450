// An expression such as `integers * 0.1` needs some floating type, though no operand asked for one. Its type is
// provisional: double if it has wide integers and a C++ double in it, and else float. A provisional float is rebuilt in
// double if that is where it goes, and a provisional double is rounded where it meets a narrower floating operand.
#pragma once

#include "etl_like/expr/node.hpp"
#include "etl_like/op/extrema.hpp"
#include "etl_like/op/math.hpp"
#include "etl_like/op/moments.hpp"
#include "etl_like/op/norm.hpp"
#include "etl_like/op/user.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// A conversion that type promotion asks for, as against one that the user wrote.
template <class To>
struct promote_fn : cast_fn<To> {};

// The built-in reducers, on exact_t.
template <class R>
const R& widened(const R& r) {
  return r;
}
template <template <class...> class Reducer, class T, class... Result>
  requires element<T>
auto widened(const Reducer<T, Result...>&) {
  static_assert(std::is_empty_v<Reducer<T, Result...>>, "etl_like: a reducer with members needs its own `widened`");
  return Reducer<exact_t<T>, exact_t<Result>...>{};
}
template <class T, bool Root>
auto widened(const variance_reducer<T, Root>& r) {
  return variance_reducer<exact_t<T>, Root>{{}, r.ddof};
}
template <class T>
auto widened(const inverse_rms_reducer<T>& r) {
  return inverse_rms_reducer<exact_t<T>>{{}, r.eps};
}
template <class T, extreme Which, class Result>
auto widened(const extreme_reducer<T, Which, Result>&) {
  return extreme_reducer<exact_t<T>, Which, exact_t<Result>>{};
}
template <class T, extreme Which>
auto widened(const arg_extreme_reducer<T, Which>&) {
  return arg_extreme_reducer<exact_t<T>, Which>{};
}

// What decides an expression's precision, as a set of bits.
namespace basis {
inline constexpr int asked = 1, provisional = 2, wide_integers = 4, a_double = 8,
                     needs_double = wide_integers | a_double;
}

template <class A>
inline constexpr int basis_of = std::is_integral_v<typename A::value_type> ? 0 : basis::asked;
template <scalar S>
inline constexpr int basis_of<S> = double_precision<S> ? basis::a_double : 0;
template <class T, bool WasDouble>
inline constexpr int basis_of<scalar_node<T, WasDouble>> = WasDouble ? basis::a_double : 0;

// Never true of a comparison, so a mask is the same wherever it goes.
template <class E>
inline constexpr bool is_provisional = (basis_of<E> & basis::provisional) != 0;

// The same once it is converted to a floating type. Indices and conditions never are, so they do not count.
template <class A>
inline constexpr int promoted_basis = basis_of<A>;
template <expression E>
inline constexpr int promoted_basis<E> =
    integer<value_t<E>> && sizeof(value_t<E>) >= 4 ? basis::wide_integers : basis_of<E>;

template <class T>
constexpr int basis_of_result(int operands) {
  if (std::is_integral_v<T>) return 0;
  return (operands & (basis::asked | basis::provisional)) == basis::provisional ? operands : basis::asked;
}

// Users' functions and casts have the types that they name.
template <class Op, class T>
concept names_its_type = std::same_as<Op, cast_fn<T>> || (users_own<Op> && (per_element<Op> || !double_precision<T>));

template <class T, class Op, class... Args>
inline constexpr int basis_of<map_node<T, Op, Args...>> =
    basis_of_result<T>(names_its_type<Op, T> ? basis::asked : (basis_of<Args> | ...));
template <class T, class Arg>
inline constexpr int basis_of<map_node<T, promote_fn<T>, Arg>> = basis::provisional | promoted_basis<Arg>;
template <class Reducer, axis_set Axes, bool Keep, class Arg>
inline constexpr int basis_of<reduce_node<Reducer, Axes, Keep, Arg>> = basis_of_result<typename Reducer::result>(
    std::is_base_of_v<user_reducer_tag, Reducer> ? basis::asked : basis_of<Arg>);
template <int Rank, axis_set Varying, class Arg>
inline constexpr int basis_of<reindex_node<Rank, Varying, Arg>> = basis_of_result<value_t<Arg>>(basis_of<Arg>);
template <int Rank, class Arg>
inline constexpr int basis_of<reshape_node<Rank, Arg>> = basis_of_result<value_t<Arg>>(basis_of<Arg>);
template <class T, int Rank, class Op, class... Args>
inline constexpr int basis_of<external_node<T, Rank, Op, Args...>> = basis_of_result<T>((0 | ... | basis_of<Args>));

template <class E, class To>
concept widens_for = double_precision<To> && is_provisional<E> && single_precision<value_t<E>>;

struct in_double {
  // `e` in double if it is provisional, or is a scalar beside something that is. Otherwise a copy.
  template <class E>
  static auto of(const E& e) {
    if constexpr (widens_for<E, double>) {
      return rebuild(e);
    } else {
      return e;
    }
  }
  template <single_precision T, bool WasDouble>
  static auto of(const scalar_node<T, WasDouble>& e) {
    return scalar_node<exact_t<T>, WasDouble>(e.given);
  }

 private:
  template <class T, class Op, class... Args>
  static auto rebuild(const map_node<T, Op, Args...>& e) {
    using wide = exact_t<T>;
    using op = std::conditional_t<std::same_as<Op, promote_fn<T>>, promote_fn<wide>, Op>;
    return e.args.get().apply(
        [&](const Args&... args) { return map_node<wide, op, decltype(of(args))...>(e.shape(), op{}, of(args)...); });
  }

  template <class Reducer, axis_set Axes, bool Keep, class Arg>
  static auto rebuild(const reduce_node<Reducer, Axes, Keep, Arg>& e) {
    return reduce_node<decltype(widened(e.reducer)), Axes, Keep, decltype(of(e.arg))>(widened(e.reducer), of(e.arg));
  }

  template <int Rank, axis_set Varying, class Arg>
  static auto rebuild(const reindex_node<Rank, Varying, Arg>& e) {
    return reindex_node<Rank, Varying, decltype(of(e.arg))>(e.mapping, of(e.arg));
  }

  template <int Rank, class Arg>
  static auto rebuild(const reshape_node<Rank, Arg>& e) {
    return reshape_node<Rank, decltype(of(e.arg))>(e.shape(), of(e.arg));
  }

  template <class T, int Rank, class Op, class... Args>
  static auto rebuild(const external_node<T, Rank, Op, Args...>& e) {
    return e.args.get().apply([&](const Args&... args) {
      return external_node<exact_t<T>, Rank, Op, decltype(of(args))...>(e.name, e.shape(), e.operation(), of(args)...);
    });
  }
};

template <class E, class To>
concept narrows_for = std::same_as<To, float> && is_provisional<E> && std::same_as<value_t<E>, double>;

// An angle less its whole turns.
struct within_a_turn_fn : functor<rule::inexact, 2 * cost::cheap, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L angle) const {
    constexpr double turn = 6.283185307179586;
    return angle - round_fn{}(angle * L(1 / turn)) * L(turn);
  }
};

template <class E>
inline constexpr bool is_plain_factor = is_scalar_node<E>;
template <class Arg>
inline constexpr bool is_plain_factor<map_node<double, promote_fn<double>, Arg>> = std::is_integral_v<value_t<Arg>>;

// A provisional double that goes to a float. It is rounded as early as that costs only its last digits, so that a float
// program runs on float's lanes. Sums, and so differences of timestamps, stay in double.
struct in_float {
  template <class E>
  static auto of(const E& e) {
    return rounded(e);
  }

  // A number that no float holds is split into one that fits and a power of two.
  template <class Op, class A, class B>
    requires(one_of<Op, multiply_fn, divide_fn> && is_plain_factor<A> && is_plain_factor<B>)
  static auto of(const map_node<double, Op, A, B>& e) {
    const A& a = e.args.get().first;
    const B& b = e.args.get().second;
    if constexpr (is_scalar_node<B>) {
      const double unit = unit_of(b.value);
      const scalar_node<float> factor(static_cast<float>(std::same_as<Op, divide_fn> ? 1 / unit : unit));
      return map(e, multiply_fn{}, map(e, e.op, of(a), in_units(b, unit)), factor);
    } else if constexpr (is_scalar_node<A>) {
      const double unit = unit_of(a.value);
      return map(e, multiply_fn{}, map(e, e.op, in_units(a, unit), of(b)),
                 scalar_node<float>(static_cast<float>(unit)));
    } else {
      return map(e, e.op, of(a), of(b));
    }
  }

  template <class Op, class A>
  static auto of(const map_node<double, Op, A>& e) {
    [[maybe_unused]] const A& arg = e.args.get().first;
    if constexpr (is_plain_factor<map_node<double, Op, A>>) {
      return rounded(arg);
    } else if constexpr (one_of<Op, negate_fn, exp_fn, sigmoid_fn, tanh_fn, atan_fn, erf_fn>) {
      return map(e, e.op, of(arg));
    } else if constexpr (one_of<Op, sin_fn, cos_fn>) {
      return map(e, e.op, rounded(map<double>(e, within_a_turn_fn{}, arg)));
    } else {
      return rounded(e);
    }
  }

 private:
  static double unit_of(double number) {
    return std::abs(number) > 0x1p100 ? 0x1p100 : std::abs(number) < 0x1p-100 ? 0x1p-100 : 1;
  }
  // Where even this is out of range, so is the result, but 0 must still give 0.
  template <bool WasDouble>
  static scalar_node<float, WasDouble> in_units(const scalar_node<double, WasDouble>& e, double unit) {
    const double exact = e.value / unit, size = std::clamp(std::abs(exact), 0x1p-126, 0x1p127);
    return {static_cast<float>(exact == 0 || !std::isfinite(exact) ? exact : std::copysign(size, exact)), exact};
  }

  template <class T = float, class Op, class... Args>
  static map_node<T, Op, Args...> map(const auto& like, Op op, Args... args) {
    return {like.shape(), op, std::move(args)...};
  }
  template <class E>
  static map_node<float, promote_fn<float>, E> rounded(const E& e) {
    return map(e, promote_fn<float>{}, e);
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
