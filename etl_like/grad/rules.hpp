// Asks a functor, a reducer or an external operation for the gradient of its operand.
#pragma once

#include "etl_like/grad/adjoints.hpp"
#include "etl_like/grad/dual.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <bool HasRule>
constexpr void require_rule() {
  static_assert(HasRule,
                "etl_like: this function or reducer has no derivative; give it one with custom_vjp, write it as a "
                "vectorized function, or wrap it in stop_gradient");
}

template <bool HasRule>
constexpr void require_complex_rule() {
  static_assert(HasRule,
                "etl_like: this function has no derivative for complex numbers; write it with real(z) and imag(z), or "
                "give it one with custom_vjp");
}

template <int I, class Op, class Y, class... Args>
auto slope_of(const Op&, const Y& y, const Args&... args) {
  constexpr bool has_rule = requires { Op::slopes(y, args...); };
  require_rule<has_rule>();
  if constexpr (has_rule) {
    return slope_at<I>(Op::slopes(y, args...));
  } else {
    return slope::zero{};
  }
}

template <int I, class Holder, class Result, class Y, class... Args>
auto slope_of(const vectorized_fn<Holder, Result>& op, const Y&, const Args&... args) {
  require_complex_rule<!(complex_number<Result> || ... || complex_number<value_t<Args>>)>();
  using function = std::remove_cvref_t<decltype(op.holder.get())>;
  return map(vectorized(partial<function, I>{op.holder.get()}), args...);
}

// A gradient times a slope, where no `where` can have given the gradient a 0 that must stay.
struct plain_chain_fn : multiply_fn {};

template <class G>
inline constexpr bool is_chain = false;
template <class T, class Op, class G, class Slope>
inline constexpr bool is_chain<map_node<T, Op, G, Slope>> = one_of<Op, chain_fn, plain_chain_fn>;

// Slopes in a row are multiplied together first, so that a Chain tests the gradient for 0 only once.
template <class Chain, class G, class Slope>
auto along_slope(const G& g, const Slope& by) {
  if constexpr (is_chain<G> && std::same_as<Slope, slope::minus_one>) {
    return apply<Chain>("gradient", g.args.get().first, -g.args.get().second);
  } else if constexpr (!expression<Slope>) {
    return by(g);
  } else if constexpr (std::same_as<value_t<Slope>, bool>) {
    return where(by, g, 0);
  } else if constexpr (is_chain<G>) {
    return apply<Chain>("gradient", g.args.get().first, g.args.get().second * by);
  } else {
    return apply<Chain>("gradient", g, by);
  }
}

// Whether G is a gradient times a slope that is no larger than a Target, so that the gradient can be summed first.
template <class Target, class G>
inline constexpr bool has_thin_slope = false;
template <class Target, class T, class Op, class G, class Slope>
inline constexpr bool has_thin_slope<Target, map_node<T, Op, G, Slope>> =
    is_chain<map_node<T, Op, G, Slope>> && (Slope::varying & ~Target::varying) == 0 && Slope::rank <= Target::rank;

template <class G, class Shape>
auto summed_first(const G& g, const Shape& target) {
  const auto& by = g.args.get().second;
  const auto whole = broadcast_to(g.args.get().first, g.shape());
  return chain(summed_to<true>(whole, broadcast_shapes("gradient", target, by.shape())), by);
}

// What a reducer's `gradient` may ask about the axes that it reduced.
template <axis_set Axes, int Rank>
struct reduced_axes {
  shape_t<Rank> shape;

  double count() const {
    double product = 1;
    for (int axis = 0; axis < Rank; ++axis)
      product *= contains(Axes, Rank - 1 - axis) ? static_cast<double>(shape[axis]) : 1;
    return product;
  }
  auto spread(const auto& e) const { return broadcast_to(e, shape); }

  template <class E>
  auto sum(const E& e) const {
    return reduced(sum_reducer<summed_t<E>, total_t<E>>{}, cast_node<summed_t<E>>(e));
  }
  template <class E>
  auto mean(const E& e) const {
    return reduced(mean_reducer<value_t<E>>{}, as_node(e));
  }

  // In double.
  template <class E>
  auto product_of_others(const E& e) const {
    require_complex_rule<!complex_number<value_t<E>>>();
    if constexpr (Axes == 0) {
      return ones<double>(e.shape());
    } else {
      constexpr auto order = set_last<Axes, Rank>();
      constexpr auto back = [order] {
        auto places = order;
        for (int axis = 0; axis < Rank; ++axis) places[order[axis]] = axis;
        return places;
      }();
      const auto rows = in_rows<Axes>("prod", cast<double>(e));
      const auto others = make_external<double>("prod", rows.shape(), others_op<Rank - std::popcount(Axes)>{}, rows);
      return rearrange<back>(reshape(others, rearrange<order>(e).shape()));
    }
  }

  // A result, as `keepdims` gives it.
  template <bool Kept, class E>
  static auto laid(const E& e) {
    return rearrange<axis_table<Rank>([](int axis) {
      return contains(Axes, Rank - 1 - axis) ? -1 : Kept ? axis : axis - std::popcount(Axes >> (Rank - axis));
    })>(e);
  }

 private:
  template <class Reducer, class E>
  static auto reduced(Reducer r, E&& e) {
    return reduce_node<Reducer, Axes, true, E>(r, std::forward<E>(e));
  }
};

template <axis_set Axes, bool Keep, class Reducer, class G, class Y, class X>
auto reduction_gradient(const Reducer& reducer, const G& g, const Y& y, const X& x) {
  const reduced_axes<Axes, X::rank> over{x.shape()};
  constexpr bool has_rule = !std::is_base_of_v<user_reducer_tag, Reducer>;
  require_rule<has_rule>();
  if constexpr (has_rule) {
    return reducer.gradient(over.template laid<Keep>(g), over.template laid<Keep>(y), x, over);
  } else {
    return x;
  }
}

template <int I, class Op, class G, class Y, class... Args>
auto external_gradient(const Op& op, const G& g, const Y& y, const Args&... args) {
  constexpr bool has_rule = requires { op.template gradient<I>(g, y, args...); };
  require_rule<has_rule>();
  require_complex_rule<Op::has_complex_gradient || Op::does == role::joins || Op::does == role::takes ||
                       !(complex_number<value_t<G>> || ... || complex_number<value_t<Args>>)>();
  if constexpr (has_rule) {
    return op.template gradient<I>(g, y, args...);
  } else {
    return g;
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
