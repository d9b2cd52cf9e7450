// An expression such as `integers * 0.1` has the type float only because it needs some floating type: no operand asked
// for float. It is provisional, and is rebuilt in double if that is where it goes.
#pragma once

#include "etl_like/expr/node.hpp"
#include "etl_like/op/extrema.hpp"
#include "etl_like/op/moments.hpp"
#include "etl_like/op/sums.hpp"
#include "etl_like/op/user.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// A conversion to single precision that type promotion asks for, as against one that the user wrote.
template <class To>
struct promote_fn : cast_fn<To> {};

// A reducer that rounds a provisional operand's result to float, though it reads that operand in double.
template <class Reducer>
struct provisional_reducer : Reducer {};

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
template <class T, extreme Which, class Result>
auto widened(const extreme_reducer<T, Which, Result>&) {
  return extreme_reducer<exact_t<T>, Which, exact_t<Result>>{};
}
template <class T, extreme Which>
auto widened(const arg_extreme_reducer<T, Which>&) {
  return arg_extreme_reducer<exact_t<T>, Which>{};
}
template <class Reducer>
auto widened(const provisional_reducer<Reducer>& r) {
  return widened(static_cast<const Reducer&>(r));
}

// Never true of a comparison, so a mask is the same wherever it goes.
template <class E>
inline constexpr bool is_provisional = false;

template <class E>
inline constexpr bool leaves_precision_open = std::is_integral_v<typename E::value_type> || is_provisional<E>;
template <class T>
inline constexpr bool leaves_precision_open<scalar_node<T>> = true;

template <class T, class... Args>
inline constexpr bool inherits_provisional = single_precision<T> && (is_provisional<Args> || ...) &&
                                             (leaves_precision_open<Args> && ...);

// Users' functions and casts have the types that they name.
template <class Op, class T>
concept names_its_type = users_own<Op> || std::same_as<Op, cast_fn<T>>;

template <class T, class Op, class... Args>
inline constexpr bool is_provisional<map_node<T, Op, Args...>> =
    !names_its_type<Op, T> && inherits_provisional<T, Args...>;
template <class T, class Arg>
inline constexpr bool is_provisional<map_node<T, promote_fn<T>, Arg>> = true;
template <class Reducer, axis_set Axes, bool Keep, class Arg>
inline constexpr bool is_provisional<reduce_node<Reducer, Axes, Keep, Arg>> =
    single_precision<typename Reducer::result> && !std::is_base_of_v<user_reducer_tag, Reducer> && is_provisional<Arg>;
template <class Reducer, axis_set Axes, bool Keep, class Arg>
inline constexpr bool is_provisional<reduce_node<provisional_reducer<Reducer>, Axes, Keep, Arg>> = true;
template <int Rank, axis_set Varying, class Arg>
inline constexpr bool is_provisional<reindex_node<Rank, Varying, Arg>> = is_provisional<Arg>;
template <int Rank, class Arg>
inline constexpr bool is_provisional<reshape_node<Rank, Arg>> = is_provisional<Arg>;
template <class T, int Rank, class Op, class... Args>
inline constexpr bool is_provisional<external_node<T, Rank, Op, Args...>> = inherits_provisional<T, Args...>;

struct in_double {
  // `e` in double if it is provisional, or is a scalar beside something that is. Otherwise a copy.
  template <class E>
  static auto of(const E& e) {
    if constexpr (is_provisional<E>) {
      return rebuild(e);
    } else {
      return e;
    }
  }
  template <single_precision T>
  static auto of(const scalar_node<T>& e) {
    return scalar_node<exact_t<T>>(e.given);
  }

 private:
  template <class T, class Op, class... Args>
  static auto rebuild(const map_node<T, Op, Args...>& e) {
    using wide = exact_t<T>;
    using op = std::conditional_t<std::same_as<Op, promote_fn<T>>, cast_fn<wide>, Op>;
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
concept widens_for = double_precision<To> && is_provisional<E>;

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
