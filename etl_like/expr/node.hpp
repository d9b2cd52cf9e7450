// The kinds of expression node. A node is immutable and inert: a type, a shape, and its children.
#pragma once

#include "etl_like/core/subscript.hpp"
#include "etl_like/expr/children.hpp"
#include "etl_like/expr/external.hpp"
#include "etl_like/memory/fixed.hpp"
#include "etl_like/op/fold.hpp"
#include "etl_like/op/functor.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Apart from `lazy`, so that these are compiled once for each rank, and not for each type of node.
template <int Rank>
class shaped : public expression_tag {
 public:
  shaped(const shape_t<Rank>& shape) : shape_(shape) {}

  const shape_t<Rank>& shape() const { return shape_; }
  index_t size() const { return element_count(shape_); }
  index_t extent(index_t axis) const { return shape_[runtime_axis("extent", axis, Rank)]; }

 private:
  [[no_unique_address]] shape_t<Rank> shape_;
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// The members of every lazy expression, besides `shape()`, `size()` and `extent(axis)`. It reads its tensors when it
/// is assigned, converted or printed.
template <class Node, class T, int Rank, class Space, bool ReadsVariables = false>
struct lazy : detail::shaped<Rank> {
  using value_type = T;              ///< The element type.
  using space = Space;               ///< Where its tensors live.
  static constexpr int rank = Rank;  ///< The number of axes.
  /// Whether it is computed from variables, and so never becomes a tensor or a number implicitly.
  static constexpr bool has_gradient = ReadsVariables && !std::is_integral_v<T>;

  /// Evaluates the only element. Throws `shape_error` unless there is exactly one.
  template <class Engine = detail::engine>
  T item() const {
    return Engine::item(static_cast<const Node&>(*this));
  }

  /// @name Parts, as for view
  /// @{
  template <class... Is, class Engine = detail::engine>
    requires detail::subscripts_of_a_part<Is...>
  auto operator()(const Is&... subscripts) const {
    return Engine::subscript(static_cast<const Node&>(*this), subscripts...);
  }
  template <detail::selector S, class Engine = detail::engine>
  auto operator[](const S& selector) const {
    return Engine::subscript(static_cast<const Node&>(*this), selector);
  }
  template <class Engine = detail::engine>
  auto operator[](index_t index) const {
    return Engine::subscript(static_cast<const Node&>(*this), index);
  }
  /// @}

  /// Computes it as a `variable`, and calls `backward` on that.
  template <class... Dy>
  void backward(const Dy&... dy) const {
    static_assert(has_gradient, "etl_like: backward() needs a formula of variables; make its weights el::variable");
    if constexpr (has_gradient) variable<T, Rank, Space>(static_cast<const Node&>(*this)).backward(dy...);
  }

  /// Rank 0 converts to its element.
  operator T() const
    requires(Rank == 0 && !has_gradient)
  {
    return item();
  }
  /// A 16-bit float of rank 0 converts to `float` too.
  operator std::conditional_t<detail::float16<T>, float, std::nullptr_t>() const
    requires(Rank == 0 && detail::float16<T> && !has_gradient)
  {
    return item();
  }
  /// A formula of variables converts only by a cast, since the number has no gradient.
  template <scalar Number>
    requires(Rank == 0 && has_gradient)
  explicit operator Number() const {
    return static_cast<Number>(item());
  }
  /// @cond
  // clang-format off
  operator T() const volatile requires(Rank == 0 && has_gradient) = delete;  // etl_like: a number has no gradient; use el::exp and the like, or write x.item()
  template <scalar Number, class Write = detail::advice::item>
  requires(Rank == 0 && has_gradient) operator std::optional<Number>() const = delete;  // etl_like: write x.item()
  // clang-format on
  /// @endcond

  /// Refused, since a condition on several elements could mean all of them or any.
  template <std::same_as<bool> Bool, class Write = detail::advice::all, class Or = detail::advice::any>
    requires(Rank > 0)
  explicit operator Bool() const = delete;  // etl_like: write all(a == b), or any(a == b)
};

}  // namespace etl_like::inline ETL_LIKE_ISA

// Besides lazy's members, each node has these compile-time facts:
//   varying   the axes along which it may vary; it is constant along the others
//   marked    it dropped an axis after a kept one, so broadcasting it to a higher rank would misalign it
namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class... Spaces>
struct common_space {
  using type = anywhere;
};
template <class Space, class... Rest>
struct common_space<Space, Rest...> {
  using rest = typename common_space<Rest...>::type;
  static_assert(one_of<Space, anywhere, rest> || std::same_as<rest, anywhere>,
                "etl_like: this mixes host and GPU tensors; move one with gpu::to_device or gpu::to_host");
  using type = std::conditional_t<std::same_as<Space, anywhere>, rest, Space>;
};
template <class... Es>
using common_space_t = typename common_space<typename Es::space...>::type;

// Where an expression is evaluated when no destination says.
template <class E>
using home_of = std::conditional_t<std::same_as<typename E::space, anywhere>, host, typename E::space>;
template <class... Es>
using home_of_all = std::conditional_t<std::same_as<common_space_t<Es...>, anywhere>, host, common_space_t<Es...>>;

template <class T, int Rank, class Space, axis_set Varying>
struct leaf_node : lazy<leaf_node<T, Rank, Space, Varying>, T, Rank, Space> {
  static constexpr axis_set varying = Varying;
  static constexpr bool marked = false;

  const T* data;
  [[no_unique_address]] shape_t<Rank> strides;
  buffer owner;

  template <class Stored>
  explicit leaf_node(Stored&& source, std::in_place_t)
      : leaf_node::lazy{source.shape()},
        data(source.data()),
        strides(source.strides()),
        owner(view_access::owner_of(std::forward<Stored>(source))) {}
  // All of some dense storage.
  leaf_node(const shape_t<Rank>& extents, const buffer& storage)
      : leaf_node::lazy{extents},
        data(static_cast<const T*>(storage.data())),
        strides(dense_strides(extents)),
        owner(storage) {}
};

template <class T, bool WasDouble = false>
struct scalar_node : lazy<scalar_node<T, WasDouble>, T, 0, anywhere> {
  static constexpr axis_set varying = 0;
  static constexpr bool marked = false;

  T value;
  exact_t<T> given;  // before it was rounded to T

  explicit scalar_node(T v) : scalar_node(v, v) {}
  scalar_node(T v, exact_t<T> unrounded) : scalar_node::lazy{shape_t<0>{}}, value(v), given(unrounded) {}
};

// The sum of each index times its stride. Generators are functions of it.
template <int Rank>
struct counter_node : lazy<counter_node<Rank>, index_t, Rank, anywhere> {
  static constexpr axis_set varying = all_axes(Rank);
  static constexpr bool marked = false;

  [[no_unique_address]] shape_t<Rank> strides;

  counter_node(const shape_t<Rank>& extents, const shape_t<Rank>& steps)
      : counter_node::lazy{extents}, strides(steps) {}
};

template <class... Es>
inline constexpr int highest_rank = std::max({0, Es::rank...});

template <class T, class Op, class... Args>
struct map_node
    : lazy<map_node<T, Op, Args...>, T, highest_rank<Args...>, common_space_t<Args...>, (tracked<Args> || ...)> {
  static constexpr axis_set varying = (Args::varying | ...);
  static constexpr bool marked = (Args::marked || ...);

  [[no_unique_address]] Op op;
  held_children<Args...> args;

  map_node(const shape_t<highest_rank<Args...>>& extents, Op functor, Args&&... children)
      : map_node::lazy{extents}, op(std::move(functor)), args{std::move(children)...} {}
};

constexpr int reduced_rank(int rank, axis_set axes, bool keep) { return keep ? rank : rank - std::popcount(axes); }

template <class Reducer, axis_set Axes, bool Keep, class Arg>
struct reduce_node : lazy<reduce_node<Reducer, Axes, Keep, Arg>, typename Reducer::result,
                          reduced_rank(Arg::rank, Axes, Keep), typename Arg::space, tracked<Arg>> {
  static constexpr int result_rank = reduced_rank(Arg::rank, Axes, Keep);
  static constexpr axis_set kept = all_axes(Arg::rank) & ~Axes;
  static constexpr axis_set varying = Keep ? kept : all_axes(result_rank);
  static constexpr bool marked = !Keep && kept != all_axes(result_rank);

  [[no_unique_address]] Reducer reducer;
  Arg arg;

  reduce_node(Reducer r, Arg&& child)
      : reduce_node::lazy{shape_of(child.shape())}, reducer(std::move(r)), arg(std::move(child)) {}

 private:
  static shape_t<result_rank> shape_of(const shape_t<Arg::rank>& from) {
    shape_t<result_rank> to{};
    if constexpr (result_rank > 0) {
      for (int axis = 0, next = 0; axis < Arg::rank; ++axis) {
        const bool reduced = contains(Axes, Arg::rank - 1 - axis);
        if (!reduced || Keep) to[next++] = reduced ? 1 : from[axis];
      }
    }
    return to;
  }
};

template <bool IsAssignable>
struct assignable {
  static_assert(IsAssignable,
                "etl_like: an expression cannot be assigned to; store it with eval first, or for a part of a variable "
                "write h(el::range{0, 1}), h[indices] or h[mask]");
};

// Otherwise `slice<0>(h, 0, 1) = slice<0>(g, 0, 1)` would assign to a temporary node, and change nothing.
#define ETL_LIKE_ONLY_NAMED_ONES_ASSIGN(node)  \
  node(const node&) = default;                 \
  node(node&&) noexcept = default;             \
  node& operator=(const node&) & = default;    \
  template <operand E>                         \
  node& operator=(const E&) && {               \
    static_cast<void>(assignable<never<E>>{}); \
    return *this;                              \
  }                                            \
  ~node() = default

template <int Rank, axis_set Varying, class Arg>
struct reindex_node
    : lazy<reindex_node<Rank, Varying, Arg>, typename Arg::value_type, Rank, typename Arg::space, tracked<Arg>> {
  static constexpr axis_set varying = Arg::varying == 0 ? 0 : Varying;
  static constexpr bool marked = false;

  reindexing<Arg::rank, Rank> mapping;
  Arg arg;

  reindex_node(const reindexing<Arg::rank, Rank>& m, Arg&& child)
      : reindex_node::lazy{m.shape}, mapping(m), arg(std::move(child)) {}
  ETL_LIKE_ONLY_NAMED_ONES_ASSIGN(reindex_node);
};

template <int Rank, class Arg>
struct reshape_node : lazy<reshape_node<Rank, Arg>, typename Arg::value_type, Rank, typename Arg::space, tracked<Arg>> {
  static constexpr axis_set varying = Arg::varying == 0 ? 0 : all_axes(Rank);
  static constexpr bool marked = false;

  Arg arg;

  reshape_node(const shape_t<Rank>& extents, Arg&& child) : reshape_node::lazy{extents}, arg(std::move(child)) {}
  ETL_LIKE_ONLY_NAMED_ONES_ASSIGN(reshape_node);
};

// An operation that is neither a map nor a reduction; see external.hpp.
template <class T, int Rank, class Op, class... Args>
struct external_node
    : lazy<external_node<T, Rank, Op, Args...>, T, Rank, common_space_t<Args...>, (tracked<Args> || ...)> {
  static constexpr axis_set varying = all_axes(Rank);
  static constexpr bool marked = false;

  const char* name;
  // Shared unless it is empty, so that copies are known for repeats whatever is in it.
  std::conditional_t<std::is_empty_v<Op>, own_children<Op>, shared_children<Op>> op;
  held_children<Args...> args;

  external_node(const char* operation, const shape_t<Rank>& extents, Op own, Args&&... children)
      : external_node::lazy{extents}, name(operation), op{std::move(own)}, args{std::move(children)...} {}
  ETL_LIKE_ONLY_NAMED_ONES_ASSIGN(external_node);

  const Op& operation() const { return op.get().first; }
};

#undef ETL_LIKE_ONLY_NAMED_ONES_ASSIGN

// A `formula`, whose expression is known only to the code that made it.
template <class T, int Rank, class Space>
struct formula_node : lazy<formula_node<T, Rank, Space>, T, Rank, Space> {
  static constexpr axis_set varying = all_axes(Rank);
  static constexpr bool marked = false;

  buffer body;  // a formula_body

  formula_node(const shape_t<Rank>& extents, buffer held) : formula_node::lazy{extents}, body(std::move(held)) {}
};

template <class Inputs>
inline constexpr bool any_tracked = false;
template <class... Es>
inline constexpr bool any_tracked<boost::hana::basic_tuple<Es...>> = (tracked<Es> || ...);

template <class Note, class Arg>
consteval bool is_tracked_through() {
  if constexpr (requires { typename Note::inputs; }) {
    return any_tracked<typename Note::inputs>;
  } else {
    return tracked<Note> || tracked<Arg>;
  }
}

// Its operand's value, with a note for differentiation; see plan/notes.hpp.
template <class Note, class Arg>
struct noted_node : lazy<noted_node<Note, Arg>, typename Arg::value_type, Arg::rank, typename Arg::space,
                         is_tracked_through<Note, Arg>()> {
  static constexpr axis_set varying = Arg::varying;
  static constexpr bool marked = Arg::marked;

  [[no_unique_address]] Note note;
  Arg arg;

  noted_node(Note own, Arg child) : noted_node::lazy{child.shape()}, note(std::move(own)), arg(std::move(child)) {}
};

// One operand, whose stages are chosen at run time, as a gradient's are. Kind has these static members:
//   varying                  as above
//   inputs                   a basic_tuple of the types of the nodes that `parts` holds
//   each_input(parts, f)     calls f on each of those nodes
//   bind<T, Space>(p, parts, shape)  pushes the operand, and returns the stage_list of what it added
template <class T, int Rank, class Space, class Kind>
struct composite_node : lazy<composite_node<T, Rank, Space, Kind>, T, Rank, Space, any_tracked<typename Kind::inputs>> {
  using kind = Kind;
  static constexpr axis_set varying = Kind::varying & all_axes(Rank);
  static constexpr bool marked = false;

  buffer parts;

  composite_node(const shape_t<Rank>& extents, buffer held) : composite_node::lazy{extents}, parts(std::move(held)) {}
};

// grad/variable.hpp defines it.
template <class Variable>
struct variable_nodes;
// narrow/quantized.hpp defines it.
template <class Quantized>
struct quantized_nodes;

template <class E>
inline constexpr bool is_scalar_node = false;
template <class T, bool WasDouble>
inline constexpr bool is_scalar_node<scalar_node<T, WasDouble>> = true;

template <class E>
inline constexpr bool is_leaf = false;
template <class T, int Rank, class Space, axis_set Varying>
inline constexpr bool is_leaf<leaf_node<T, Rank, Space, Varying>> = true;

template <class E>
consteval axis_set varying_of() {
  if constexpr (requires { E::varying; }) {
    return E::varying;
  } else {
    return all_axes(E::rank);
  }
}

// The node for a tensor, view or expression.
template <expression E>
auto as_node(E&& e) {
  using type = std::remove_cvref_t<E>;
  if constexpr (part_of_fixed<type>) {
    return as_node(e.copied());
  } else if constexpr (stored<E>) {
    return leaf_node<value_t<E>, type::rank, typename type::space, varying_of<type>()>(std::forward<E>(e),
                                                                                       std::in_place);
  } else if constexpr (is_formula<type>) {
    return formula_node<value_t<E>, type::rank, typename type::space>(e.shape(), formula_access::body_of(e));
  } else if constexpr (is_variable<type>) {
    return variable_nodes<type>::of(e);
  } else if constexpr (is_quantized<type>) {
    return quantized_nodes<type>::of(e);
  } else if constexpr (requires { typename type::node; }) {
    return typename type::node(std::forward<E>(e));
  } else {
    return type(std::forward<E>(e));
  }
}

template <expression E>
using node_t = decltype(as_node(std::declval<E>()));

template <class T, std::size_t Rank, external_operation Op, expression... Es>
auto make_external(const char* operation, const std::array<index_t, Rank>& shape, Op op, Es&&... args) {
  checked_count(operation, shape, sizeof(T));
  return external_node<T, static_cast<int>(Rank), Op, node_t<Es>...>(operation, shape, std::move(op),
                                                                     as_node(std::forward<Es>(args))...);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
