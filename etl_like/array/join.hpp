// Laying arrays end to end.
#pragma once

#include <numeric>
#include <vector>

#include "etl_like/expr/generators.hpp"
#include "etl_like/tensor/formula.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <int Axis>
struct concatenate_op : external_op {
  static constexpr role does = role::joins;
  static constexpr int role_axis = Axis;

  template <int I>
  auto gradient(const auto& g, const auto&, const auto&... parts) const {
    const index_t lengths[] = {parts.shape()[Axis]...}, start = std::reduce(lengths, lengths + I);
    return slice<Axis>(g, start, start + lengths[I]);
  }
};

// The parts of a join that holds them as formulas, through which no gradient passes.
template <int Axis, class Part>
struct parts_note {
  using inputs = boost::hana::basic_tuple<Part>;

  buffer parts;

  auto pass_on(auto& reverse, const auto& g) const {
    index_t end = 0;
    return reverse.template to_each<Part>(unboxed<std::vector<Part>>(parts), [&](const Part& part) {
      end += part.shape()[Axis];
      return slice<Axis>(g, end - part.shape()[Axis], end);
    });
  }
};

// Its node's only operand is the first part.
template <int Axis, class Formula>
struct concatenate_all_op : concatenate_op<Axis> {
  static constexpr bool has_other_parts = true;

  std::vector<Formula> other_parts;

  void hand_over(program& p, const stage_type& type, extents_ref) const {
    for (const Formula& part : other_parts) {
      p.push_formula(*static_cast<const formula_body*>(formula_access::body_of(part).data()));
      p.hand_over(type, part.shape());
    }
  }
};

template <int Axis, class Shape>
void join_shapes(const char* operation, Shape& joined, const Shape& first, const Shape& next) {
  Shape same = next;
  same[Axis] = first[Axis];
  if (same != first || __builtin_add_overflow(joined[Axis], next[Axis], &joined[Axis]))
    throw_shape_error(operation, "cannot join {} with {}", first, next);
}

// A container of tensors, views or formulas.
template <class Parts>
concept list_of_expressions = !expression<Parts> && requires(const Parts& parts) {
  { *parts.begin() } -> expression;
};

template <int Axis, class Parts, class Prepare>
auto concatenate_all(const char* operation, const Parts& parts, Prepare prepared) {
  using part = decltype(prepared(*parts.begin()));
  using held = formula<value_t<part>, part::rank, home_of<part>>;
  constexpr int axis = checked_axis<Axis, part::rank>();
  auto next = parts.begin();
  if (next == parts.end()) throw_shape_error(operation, "there is nothing to join");
  const held first = stopped(prepared(*next));
  auto shape = first.shape();
  concatenate_all_op<axis, held> op;
  while (++next != parts.end())
    join_shapes<axis>(operation, shape, first.shape(), op.other_parts.emplace_back(stopped(prepared(*next))).shape());
  auto joined = make_external<value_t<part>>(operation, shape, std::move(op), first);
  if constexpr (carries_gradient<part>) {
    std::vector<part> nodes;
    nodes.reserve(static_cast<std::size_t>(std::ranges::distance(parts)));
    for (const auto& own : parts) nodes.push_back(prepared(own));
    return noted(parts_note<axis, part>{boxed(std::move(nodes))}, std::move(joined));
  } else {
    return joined;
  }
}

template <class A, class B>
void require_equal_shapes(const char* operation, const A& a, const B& b) {
  if (a.shape() != b.shape()) throw_shape_error(operation, "the shapes {} and {} differ", a.shape(), b.shape());
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// Joins expressions of one rank along `Axis`, in their promoted type. Their other extents must be equal.
template <int Axis = 0, expression First, expression... Rest>
auto concatenate(First&& first, Rest&&... rest) {
  static_assert(((rank_of<Rest> == rank_of<First>) && ...),
                "etl_like: concatenate needs operands of one rank; use expand_dims");
  constexpr int axis = detail::checked_axis<Axis, rank_of<First>>();
  auto shape = first.shape();
  (detail::join_shapes<axis>("concatenate", shape, first.shape(), rest.shape()), ...);
  using type = detail::common_t<First, Rest...>;
  return detail::make_external<type>("concatenate", shape, detail::concatenate_op<axis>{},
                                     detail::cast_node<type>(std::forward<First>(first)),
                                     detail::cast_node<type>(std::forward<Rest>(rest))...);
}

/// Joins the tensors, views or formulas in a container. Throws `shape_error` if it is empty.
template <int Axis = 0, detail::list_of_expressions Parts>
auto concatenate(const Parts& parts) {
  return detail::concatenate_all<Axis>("concatenate", parts, [](const auto& part) { return +part; });
}

/// Joins expressions of one shape along a new axis, which becomes axis `Axis` of the result.
template <int Axis = 0, expression First, expression... Rest>
auto stack(const First& first, const Rest&... rest) {
  static_assert(((Rest::rank == First::rank) && ...), "etl_like: stack needs operands of one rank; use broadcast_to");
  (detail::require_equal_shapes("stack", first, rest), ...);
  return concatenate<Axis>(expand_dims<Axis>(first), expand_dims<Axis>(rest)...);
}

/// The same for the tensors, views or formulas in a container.
template <int Axis = 0, detail::list_of_expressions Parts>
auto stack(const Parts& parts) {
  return detail::concatenate_all<Axis>("stack", parts, [&](const auto& part) {
    detail::require_equal_shapes("stack", *parts.begin(), part);
    return +expand_dims<Axis>(part);
  });
}

/// A `std::vector` of the slices of `x` at each index of `Axis`, without that axis. Of a tensor they are views.
template <int Axis = 0, expression E>
auto unstack(E&& x) {
  const auto at = [&](index_t index) { return squeeze<Axis>(slice<Axis>(x, index, index + 1)); };
  std::vector<decltype(at(0))> parts;
  parts.reserve(static_cast<std::size_t>(x.extent(Axis)));
  for (index_t index = 0; index < x.extent(Axis); ++index) parts.push_back(at(index));
  return parts;
}

}  // namespace etl_like::inline ETL_LIKE_ISA
