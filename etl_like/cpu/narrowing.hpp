// Users widen bytes to `int` so that nothing overflows, but 16 bits are usually enough, and twice as many of those fit
// in a register. This rewrites such a tree, and works out from its constants whether every value fits.
#pragma once

#include "etl_like/op/by_number.hpp"
#include "etl_like/plan/evaluator.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

struct interval {
  index_t low, high;

  static interval around(std::initializer_list<index_t> values) { return {std::min(values), std::max(values)}; }
};

template <class T>
concept wide_integer = std::signed_integral<T> && sizeof(T) > 2;
template <class T>
concept byte_sized = std::integral<T> && sizeof(T) == 1;

// What each functor may give. One that is not here keeps its tree wide.
inline interval reach(add_fn, interval a, interval b) { return {a.low + b.low, a.high + b.high}; }
inline interval reach(subtract_fn, interval a, interval b) { return {a.low - b.high, a.high - b.low}; }
inline interval reach(multiply_fn, interval a, interval b) {
  return interval::around({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
}
inline interval reach(square_fn, interval x) { return reach(multiply_fn{}, x, x); }
inline interval reach(negate_fn, interval x) { return {-x.high, -x.low}; }
inline interval reach(abs_fn, interval x) { return {0, std::max(-x.low, x.high)}; }
inline interval reach(minimum_fn, interval a, interval b) { return {std::min(a.low, b.low), std::min(a.high, b.high)}; }
inline interval reach(maximum_fn, interval a, interval b) { return {std::max(a.low, b.low), std::max(a.high, b.high)}; }
inline interval reach(clip_fn, interval x, interval low, interval high) {
  return reach(minimum_fn{}, reach(maximum_fn{}, x, low), high);
}
inline interval reach(where_fn, interval, interval a, interval b) {
  return interval::around({a.low, a.high, b.low, b.high});
}
template <class T>
interval reach(cast_fn<T>, interval x) {
  return x;
}
template <class Op, class T>
  requires(!std::same_as<Op, pow_fn>)
interval reach(const by_number<Op, T>& op, interval x) {
  const auto by = static_cast<index_t>(op.number);
  if constexpr (one_of<Op, remainder_fn, floor_remainder_fn>) {
    return {x.low < 0 || by < 0 ? -simd::abs(by) : 0, simd::abs(by)};
  } else if constexpr (std::same_as<Op, left_shift_fn>) {
    const index_t factor = index_t{1} << (0 <= by && by < 16 ? by : 16);
    return {x.low * factor, x.high * factor};
  } else {
    const by_number<Op, index_t> exact(by);
    return interval::around({exact(x.low), exact(x.high)});
  }
}

template <class Op, class... Args>
concept has_reach = requires(const Op& op) { reach(op, (static_cast<void>(sizeof(Args)), interval{})...); };

template <class Tree>
struct narrowed {
  Tree tree;
  interval values;
};

class narrower {
 public:
  bool fits = true;

  template <byte_sized T>
  narrowed<read<T>> operator()(const read<T>&) {
    return {{}, all_of<T>};
  }

  template <class T>
    requires(byte_sized<T> || wide_integer<T>)
  auto operator()(const constant<T>& tree) {
    return result(constant<narrow<T>>{static_cast<narrow<T>>(tree.value)}, {tree.value, tree.value});
  }

  template <class T, class Op, std::size_t... I, class... Args>
    requires((std::invocable<narrower&, const Args&> && ...) && !users_own<Op> &&
             (byte_sized<T> || (wide_integer<T> && has_reach<Op, Args...>)))
  auto operator()(const basic_call<T, Op, std::index_sequence<I...>, Args...>& tree) {
    return applied<T>(tree.op, (*this)(static_cast<const branch<I, Args>&>(tree).tree)...);
  }

 private:
  template <class T>
  using narrow = std::conditional_t<wide_integer<T>, std::int16_t, T>;
  template <class T>
  static constexpr interval all_of{simd::lowest<T>, simd::highest<T>};

  template <class T, class Op, class... Trees>
  auto applied(const Op& op, const narrowed<Trees>&... args) {
    if constexpr (byte_sized<T>) {
      return result(call<T, Op, Trees...>{{args.tree}..., op}, all_of<T>);
    } else {
      const auto own = in_16_bits(op, args.values...);
      return result(call<std::int16_t, std::decay_t<decltype(own)>, Trees...>{{args.tree}..., own},
                    fits ? reach(op, args.values...) : interval{});
    }
  }

  template <class Op>
  static Op in_16_bits(const Op& op, auto...) {
    return op;
  }
  template <class T>
  static cast_fn<std::int16_t> in_16_bits(const cast_fn<T>&, interval) {
    return {};
  }
  template <class Op, class T>
  by_number<Op, std::int16_t> in_16_bits(const by_number<Op, T>& op, interval x) {
    fits &= std::in_range<std::int16_t>(op.number);
    by_number<Op, std::int16_t> own(static_cast<std::int16_t>(op.number));
    if constexpr (requires { own.meets_negatives; }) own.meets_negatives = x.low < 0 || op.number < 0;
    return own;
  }

  template <class Tree>
  narrowed<Tree> result(const Tree& tree, interval values) {
    fits &= std::in_range<std::int16_t>(values.low) && std::in_range<std::int16_t>(values.high);
    return {tree, values};
  }
};

template <class Tree>
concept narrows = byte_sized<typename Tree::value_type> && std::invocable<narrower&, const Tree&>;

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
