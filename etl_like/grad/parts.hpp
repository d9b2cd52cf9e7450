// What h(...) and h[...] of a variable return: expressions that, as temporaries, can be assigned to.
#pragma once

#include "etl_like/grad/record.hpp"
#include "etl_like/grad/scattered.hpp"

namespace etl_like::detail {

struct variable_access {
  template <class Variable>
  static auto& state_of(Variable& v) {
    return v.state_;
  }
  template <class Variable>
  static Variable with_state(const shape_t<Variable::rank>& shape, variable_state state) {
    return {shape, std::move(state)};
  }
};

}  // namespace etl_like::detail

namespace etl_like::detail::inline ETL_LIKE_ISA {

// The ways to write a part. Each is called with the variable, the part as it was read, and the source.

struct into_slice {
  template <class Variable, class Part, class E>
  void operator()(Variable& v, const Part& part, const E& source) const {
    using T = value_t<Variable>;
    require_shape("assign", "the variable", v.shape(), part.arg.shape());
    const auto values = value_node<T>(source);
    using node = std::remove_const_t<decltype(values)>;
    static_assert(std::is_destructible_v<assignment<T, Part::rank, typename Variable::space, node>>);  // its messages
    check_alignment<Part::rank, node>();
    check_broadcasts_to("assign", values.shape(), part.shape());
    variable_state& state = variable_access::state_of(v);
    state = state.with_part(untyped(part.mapping),
                            engine::record<T, Part::rank, typename Variable::space>(broadcast_to(values, part.shape())),
                            tracked<node>);
  }
};

// The indices count through the first Axes axes.
template <int Axes, class Indices>
struct at_indices {
  Indices indices;

  template <class Variable, class E>
  void operator()(Variable& v, const auto&, const E& source) const {
    const auto rows = reshape(v, merged_front<Axes>(v.shape()));
    v = reshape(scattered<0, scatter_plan::by::assigning>(rows, indices, source), v.shape());
  }
};

// A slice of a slice, as one.
template <int From, int Between, int To>
reindexing<From, To> composed(const reindexing<From, Between>& first, const reindexing<Between, To>& second) {
  reindexing<From, To> both{.start = first.start};
  for (int axis = 0; axis < Between; ++axis) both.start[first.source[axis]] += first.step[axis] * second.start[axis];
  for (int axis = 0; axis < To; ++axis) {
    const int between = second.source[axis];
    both.walk(axis, first.source[between], second.shape[axis], first.step[between] * second.step[axis]);
  }
  return both;
}

template <class Variable, class Node, class Write>
class variable_part;

template <class Variable, class Node, class Write>
variable_part<Variable, Node, Write> part_of(Variable& v, Node read, Write write) {
  return {v, std::move(read), std::move(write)};
}

template <class Variable, class Node, class Write>
class variable_part : public Node {
  static constexpr bool is_slice = std::same_as<Write, into_slice>;

 public:
  using node = Node;

  variable_part(Variable& whole, Node read, Write write)
      : Node(std::move(read)), whole_(&whole), write_(std::move(write)) {}
  variable_part(const variable_part&) = default;
  variable_part& operator=(const variable_part&) const& = delete;  // etl_like: write h[i] = ... to change h
  ~variable_part() = default;

  template <operand E>
  void assign(const E&) const& = delete;  // etl_like: a named part is only a formula; write h[i] = ... to change h
  template <operand E>
  void assign(const E& source) && {
    write_(*whole_, read(), source);
  }
  template <operand E>
  void operator=(const E&) const& = delete;  // etl_like: write h[i] = ...
  template <operand E>
  void operator=(const E& source) && {  // NOLINT(misc-unconventional-assign-operator): it reads the old value
    write_(*whole_, read(), source);
  }

  template <class... Is>
    requires subscripts_of_a_part<Is...>
  auto operator()(const Is&... subscripts) const& {
    return read()(subscripts...);
  }
  template <class... Is>
    requires(is_slice && ranges_or_indices<Is...>)
  auto operator()(const Is&... subscripts) && {
    const auto both = composed(this->mapping, read()(subscripts...).mapping);
    return part_of(*whole_, reindex<all_axes(std::tuple_size_v<decltype(both.source)>)>(this->arg, both), write_);
  }
  auto operator[](index_t index) const& { return read()[index]; }
  auto operator[](index_t index) && { return std::move(*this)(index); }
  auto operator[](const range& part) const& { return read()[part]; }
  auto operator[](const range& part) && { return std::move(*this)(part); }
  template <expression S>
    requires selector<S>
  auto operator[](const S& chosen) const& {
    return read()[chosen];
  }

 private:
  const Node& read() const { return *this; }

  Variable* whole_;
  Write write_;
};

template <class Variable>
struct variable_nodes {
  using space = typename Variable::space;

  static auto of(const Variable& v) {
    using leaf = node_t<view<value_t<Variable>, Variable::rank, space>>;
    return noted_node<variable_note, leaf>({is_recording() ? v.state_.history() : buffer()},
                                           leaf(v.shape(), v.state_.value()));
  }

  template <class... Is>
  static auto assignable(Variable& v, const Is&... subscripts) {
    if constexpr (ranges_or_indices<Is...>) {
      return part_of(v, sliced(v, subscripts...), into_slice{});
    } else if constexpr ((std::same_as<value_t<Is>, bool> && ...)) {
      constexpr int masked = highest_rank<Is...>;
      (check_mask(subscripts.shape(), v.shape()), ...);
      const auto places = +true_places<space>(subscripts...);
      return part_of(v, take(reshape(v, merged_front<masked>(v.shape())), places),
                     at_indices<masked, std::remove_const_t<decltype(places)>>{places});
    } else {
      return part_of(v, take(v, subscripts...), at_indices<1, node_t<const Is&>...>{as_node(subscripts)...});
    }
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
