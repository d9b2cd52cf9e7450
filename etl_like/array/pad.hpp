// Pads and rolls. Each is a join of runs of its operand, so a reader takes them in place.
#pragma once

#include <vector>

#include "etl_like/expr/generators.hpp"
#include "etl_like/tensor/assign.hpp"

namespace etl_like {

/// What `pad` adds, other than a value.
enum class pad_mode {
  edge,     ///< The first and last elements, repeated.
  reflect,  ///< The elements mirrored about the first and last, which are not repeated.
  wrap,     ///< The elements from the other end, as if the axis were a ring.
};

inline constexpr pad_mode edge = pad_mode::edge;        ///< For `pad`.
inline constexpr pad_mode reflect = pad_mode::reflect;  ///< For `pad`.
inline constexpr pad_mode wrap = pad_mode::wrap;        ///< For `pad`.

namespace detail {

ETL_LIKE_FN inline index_t floor_remainder(index_t a, index_t b) { return a % b + (a % b < 0 ? b : 0); }

// The indices [first, first + count) of an axis that has `extent` of its own, and goes on without end on both sides.
struct extension {
  enum class by : index_t { edge, reflect, wrap, second_operand };

  index_t extent, first, count;
  by rule;

  // Both check their arguments.
  static extension padded(extents_ref shape, int axis, index_t before, index_t after, by rule);
  static extension rolled(index_t extent, index_t shift);

  // Which of its own elements stands at an index, or -1 where the second operand does.
  ETL_LIKE_FN index_t source(index_t index) const {
    if (0 <= index && index < extent) return index;
    if (rule == by::second_operand) return -1;
    if (rule == by::edge || extent == 1) return index < 0 ? 0 : extent - 1;
    const index_t period = rule == by::wrap ? extent : 2 * (extent - 1), place = floor_remainder(index, period);
    return place < extent ? place : period - place;
  }

  // The length after which it repeats, if it does so too often to list each run. Otherwise 0.
  index_t short_period() const;
  std::vector<axis_run> runs() const;
  // Replaces the last operands that `join` was handed by the runs. `shape` is the result's.
  void hand_over(program& p, const stage_type& join, const void* payload, extents_ref shape) const;
};

// How many elements go before an axis, and how many after.
template <int Axis>
struct margins {
  using type = std::pair<index_t, index_t>;
};

template <class Fill>
concept pad_fill = scalar<Fill> || std::same_as<Fill, pad_mode>;

}  // namespace detail
}  // namespace etl_like

namespace etl_like::detail::inline ETL_LIKE_ISA {

// The gradient of one period, from that of the whole extension; grad/adjoints.hpp defines it.
template <int Axis, class G>
auto folded(const G& g, const extension& span);

template <int Axis>
struct extend_op : external_op {
  static constexpr role does = role::joins;
  static constexpr int role_axis = Axis;
  static constexpr bool has_other_parts = true;

  extension span;

  void hand_over(program& p, const stage_type& type, extents_ref shape) const { span.hand_over(p, type, this, shape); }

  // A term for each run of x.
  template <int>
  auto gradient(const auto& whole, const auto&, const auto& x, const auto&...) const {
    const auto g = folded<Axis>(whole, span);
    const index_t period = span.short_period();
    auto mapping = same_indexing(x);
    std::vector<decltype(unindexed(slice<Axis>(g, 0, 0), mapping, x.shape()))> terms;
    index_t end = 0;
    for (const axis_run& run : (period == 0 ? span : extension{span.extent, 0, period, span.rule}).runs()) {
      end += run.count;
      mapping.start[Axis] = run.start;
      mapping.walk(Axis, Axis, run.count, run.step);
      if (run.operand == 0) terms.push_back(unindexed(slice<Axis>(g, end - run.count, end), mapping, x.shape()));
    }
    return terms;
  }
};

template <int Axis, class E, class... Filler>
auto extended(const char* operation, const extension& span, const E& x, const Filler&... filler) {
  auto shape = x.shape();
  shape[Axis] = span.count;
  return make_external<value_t<E>>(operation, shape, extend_op<Axis>{{}, span}, x, filler...);
}

// Pads the axes in the set, from the last.
template <axis_set Axes, class E, class Fill>
auto padded(const E& x, index_t before, index_t after, const Fill& fill) {
  if constexpr (Axes == 0) {
    return as_node(x);
  } else {
    constexpr int axis = E::rank - 1 - std::countr_zero(Axes);
    constexpr axis_set others = Axes & (Axes - 1);
    if constexpr (std::same_as<Fill, pad_mode>) {
      const auto span = extension::padded(x.shape(), axis, before, after, static_cast<extension::by>(fill));
      return padded<others>(extended<axis>("pad", span, x), before, after, fill);
    } else {
      const auto span = extension::padded(x.shape(), axis, before, after, extension::by::second_operand);
      auto slice = x.shape();
      slice[axis] = 1;
      return padded<others>(extended<axis>("pad", span, x, broadcast_to(fill, slice)), before, after, fill);
    }
  }
}

template <axis_set Axes, class E>
auto rolled(const E& x, index_t shift) {
  if constexpr (Axes == 0) {
    return as_node(x);
  } else {
    constexpr int axis = E::rank - 1 - std::countr_zero(Axes);
    return rolled<Axes&(Axes - 1)>(extended<axis>("roll", extension::rolled(x.shape()[axis], shift), x), shift);
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// `x` with `before` and `after` more elements at the ends of `Axes`, or of every axis if none is named. They are
/// `value`, which must fit the type of `x`. Throws `shape_error` if a count is negative.
template <int... Axes, expression E, scalar Value = bool>
auto pad(const E& x, index_t before, index_t after, Value value = {}) {
  using type = value_t<E>;
  static_assert(detail::kind_of<Value> <= detail::kind_of<type> || detail::integer<Value>,
                "etl_like: pad's value is of a higher kind of number than x; use etl_like::cast on x");
  const detail::scalar_node<type> fill(detail::checked_scalar<type>("pad", value),
                                       detail::checked_scalar<detail::exact_t<type>>("pad", value));
  constexpr detail::axis_set axes = detail::checked_axes<E::rank, Axes...>();
  if constexpr (detail::is_provisional<E>) {
    return detail::padded<axes>(
        x, before, after, detail::make_map<type>("pad", detail::promote_fn<type>{}, detail::scalar_node<type>(fill)));
  } else {
    return detail::padded<axes>(x, before, after, fill);
  }
}

/// The same, with elements of `x` itself, as in NumPy. Throws `shape_error` if there are none to take.
template <int... Axes, expression E>
auto pad(const E& x, index_t before, index_t after, pad_mode mode) {
  return detail::padded<detail::checked_axes<E::rank, Axes...>()>(x, before, after, mode);
}

/// The same with a pair `{before, after}` for each of `Axes`, as in NumPy: `pad<0, 1>(x, {1, 2}, {0, 3}, reflect)`.
template <int First, int... Others, expression E, detail::pad_fill Fill>
auto pad(const E& x, std::pair<index_t, index_t> first, typename detail::margins<Others>::type... others, Fill fill) {
  static_cast<void>(detail::checked_axes<E::rank, First, Others...>());
  if constexpr (sizeof...(Others) == 0) {
    return pad<First>(x, first.first, first.second, fill);
  } else {
    return pad<First>(pad<Others...>(x, others..., fill), first.first, first.second, fill);
  }
}

/// The same, with zeros.
template <int First, int... Others, expression E>
auto pad(const E& x, std::pair<index_t, index_t> first, typename detail::margins<Others>::type... others) {
  return pad<First, Others...>(x, first, others..., false);
}

/// Moves each element `shift` places on along each of `Axes`, and those that pass the end to the start. With no axis
/// they move in row-major order.
template <int... Axes, expression E>
auto roll(const E& x, index_t shift) {
  if constexpr (sizeof...(Axes) == 0 && E::rank > 1) {
    return reshape(roll<0>(reshape(x, x.size()), shift), x.shape());
  } else {
    return detail::rolled<detail::checked_axes<E::rank, Axes...>()>(x, shift);
  }
}

/// The same with a shift for each of `Axes`.
template <int... Axes, expression E, std::integral... Shifts>
  requires(sizeof...(Axes) > 1 && sizeof...(Shifts) > 0)
auto roll(const E& x, index_t first_shift, Shifts... shifts) {
  static_assert(sizeof...(Axes) == 1 + sizeof...(Shifts),
                "etl_like: roll takes one shift, or one for each axis that it names");
  static_cast<void>(detail::checked_axes<E::rank, Axes...>());
  return [&]<int First, int... Others>(std::integer_sequence<int, First, Others...>) {
    return roll<First>(roll<Others...>(x, shifts...), first_shift);
  }(std::integer_sequence<int, Axes...>{});
}

}  // namespace etl_like::inline ETL_LIKE_ISA
