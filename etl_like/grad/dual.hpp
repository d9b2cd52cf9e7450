// Differentiates a `vectorized` function, by calling it on lanes that carry their derivative along.
#pragma once

#include "etl_like/expr/functions.hpp"
#include "etl_like/expr/map.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <int I, class Slopes>
constexpr auto slope_at([[maybe_unused]] const Slopes& slopes) {
  if constexpr (!requires { slopes.third; }) {
    if constexpr (I == 0) {
      return slopes;
    } else {
      return slope::zero{};
    }
  } else if constexpr (I == 0) {
    return slopes.first;
  } else if constexpr (I == 1) {
    return slopes.second;
  } else {
    return slopes.third;
  }
}

// V is lanes, or for a higher derivative another dual. Slopes are computed on duals that do not move. Home only lets
// them find the element-wise functions.
template <class V, bool Moves, class Home = expression_tag>
struct dual;

template <class V, bool Moves, class Home>
inline constexpr bool is_dual<dual<V, Moves, Home>> = true;

template <class First, class... Rest>
struct first_dual : std::conditional_t<is_dual<First>, std::type_identity<First>, first_dual<Rest..., First>> {};

template <class Op, class... Ls>
ETL_LIKE_FN auto on_duals(Op op, Ls... args);

#define ETL_LIKE_DUAL_OPERATOR(op, name)                                                      \
  friend ETL_LIKE_FN dual operator op(dual a, dual b) { return on_duals(name##_fn{}, a, b); } \
  friend ETL_LIKE_FN dual& operator op## = (dual & a, dual b) { return a = a op b; }
#define ETL_LIKE_DUAL_COMPARISON(op) \
  friend ETL_LIKE_FN auto operator op(dual a, dual b) { return a.value op b.value; }

template <class V, bool Moves, class Home>
struct dual {
  using lanes_type = V;
  static constexpr bool moves = Moves;

  V value, tangent;

  dual() = default;
  ETL_LIKE_FN dual(V own, V change) : value(own), tangent(change) {}
  template <class S>
    requires std::constructible_from<V, S>
  ETL_LIKE_FN dual(S constant) : value(static_cast<V>(constant)), tangent(0) {}

  ETL_LIKE_DUAL_OPERATOR(+, add)
  ETL_LIKE_DUAL_OPERATOR(-, subtract)
  ETL_LIKE_DUAL_OPERATOR(*, multiply)
  ETL_LIKE_DUAL_OPERATOR(/, divide)
  ETL_LIKE_DUAL_COMPARISON(==)
  ETL_LIKE_DUAL_COMPARISON(!=)
  ETL_LIKE_DUAL_COMPARISON(<)
  ETL_LIKE_DUAL_COMPARISON(<=)
  ETL_LIKE_DUAL_COMPARISON(>)
  ETL_LIKE_DUAL_COMPARISON(>=)
  friend ETL_LIKE_FN dual operator-(dual a) { return on_duals(negate_fn{}, a); }
};

#undef ETL_LIKE_DUAL_OPERATOR
#undef ETL_LIKE_DUAL_COMPARISON

template <class Op, class V, class... Vs>
ETL_LIKE_FN auto on_lanes_or_duals(Op op, V first, Vs... rest) {
  if constexpr (is_dual<V>) {
    return on_duals(op, first, rest...);
  } else {
    return op(first, rest...);
  }
}

template <class C, class A, class B>
ETL_LIKE_FN auto choose_dual(C condition, A first, B second) {
  using result = typename first_dual<A, B>::type;
  const result a(first), b(second);
  return result(where(condition, a.value, b.value), where(condition, a.tangent, b.tangent));
}

template <class V, class Slope>
ETL_LIKE_FN V moved_by([[maybe_unused]] V tangent, [[maybe_unused]] const Slope& by) {
  using still = dual<V, false>;
  if constexpr (std::same_as<Slope, slope::zero>) {
    return V(0);
  } else if constexpr (std::invocable<Slope, still>) {
    return by(still(tangent)).value;
  } else if constexpr (is_dual<Slope>) {
    return on_lanes_or_duals(chain_fn{}, tangent, by.value);
  } else {
    return where(by, tangent, V(0));
  }
}

template <class Op, class... Ds, int... I>
ETL_LIKE_FN auto with_tangent(Op op, std::integer_sequence<int, I...>, Ds... args) {
  using result = typename first_dual<Ds...>::type;
  const auto y = on_lanes_or_duals(op, args.value...);
  if constexpr (std::derived_from<typename Op::rule, rule::predicate>) {
    return y;
  } else if constexpr (!result::moves) {
    return result(y);
  } else {
    using still = dual<typename result::lanes_type, false>;
    const auto slopes = Op::slopes(still(y), still(args.value)...);
    return result(y, (... + moved_by(args.tangent, slope_at<I>(slopes))));
  }
}

template <class Op, class... Ls>
ETL_LIKE_FN auto on_duals(Op, Ls... args) {
  using chosen = std::conditional_t<std::same_as<Op, clip_fn> && has_number_bounds<Ls...>, clip_to_numbers_fn, Op>;
  return with_tangent(chosen{}, std::make_integer_sequence<int, sizeof...(Ls)>{},
                      typename first_dual<Ls...>::type(args)...);
}

// The derivative of F by its operand I, as another function for `vectorized`.
template <class F, int I>
struct partial {
  [[no_unique_address]] F function;

  template <class L, class... Ls>
  ETL_LIKE_FN L operator()(L first, Ls... rest) const {
    return at<L>(std::make_integer_sequence<int, 1 + sizeof...(Ls)>{}, first, rest...);
  }

 private:
  template <class L, int... K, class... Ls>
  ETL_LIKE_FN L at(std::integer_sequence<int, K...>, Ls... args) const {
    return dual<L, true>(function(dual<L, true>(args, L(K == I ? 1 : 0))...)).tangent;
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
