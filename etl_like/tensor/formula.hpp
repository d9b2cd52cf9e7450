// A lazy expression whose type does not say what is in it.
#pragma once

#include "etl_like/tensor/assign.hpp"
#include "etl_like/tensor/tensor.hpp"

namespace etl_like {

/// Holds any expression of this element type and rank, still lazy. It can grow in a loop, sit in a container, and pass
/// between source files. Copies are cheap and share the expression, which a statement computes once however often it
/// is named.
template <element T, int Rank, class Space = host>
class formula : public expression_tag {
 public:
  using value_type = T;              ///< The element type.
  using space = Space;               ///< Where its tensors live.
  static constexpr int rank = Rank;  ///< The number of axes.

  /// As `tensor()`: every extent is 0, and at rank 0 it is one zero.
  template <class Engine = detail::engine>
  formula() : body_(Engine::template hold<T, Rank, Space>(tensor<T, Rank, Space>())) {}

  /// Holds `source`, converted as an assignment would convert it. Nothing is computed, and tensors are not copied.
  template <expression E, class Engine = detail::engine>
    requires(E::rank == Rank && !std::same_as<E, formula>)
  formula(const E& source) : shape_(source.shape()), body_(Engine::template hold<T, Rank, Space>(source)) {}

  const shape_t<Rank>& shape() const { return shape_; }           ///< The extents.
  index_t size() const { return detail::element_count(shape_); }  ///< The number of elements.

  /// The extent of an axis; a negative axis counts from the end.
  index_t extent(index_t axis) const { return shape_[detail::runtime_axis("extent", axis, Rank)]; }

  /// Evaluates the only element. Throws `shape_error` unless there is exactly one.
  template <class Engine = detail::engine>
  T item() const {
    return Engine::item(*this);
  }

  /// @name Parts, as for view
  /// @{
  template <class... Is, class Engine = detail::engine>
    requires detail::subscripts_of_a_part<Is...>
  auto operator()(const Is&... subscripts) const {
    return Engine::subscript(*this, subscripts...);
  }
  template <detail::selector S, class Engine = detail::engine>
  auto operator[](const S& selector) const {
    return Engine::subscript(*this, selector);
  }
  template <class Engine = detail::engine>
  auto operator[](index_t index) const {
    return Engine::subscript(*this, index);
  }
  /// @}

  /// Rank 0 converts to its element.
  operator T() const
    requires(Rank == 0)
  {
    return item();
  }

 private:
  friend struct detail::formula_access;

  const buffer& checked_body() const {
    if (body_.data() == nullptr) detail::throw_shape_error("formula", "it was moved from, and holds no expression");
    return body_;
  }

  shape_t<Rank> shape_{};
  buffer body_;
};

/// `formula f = expression;` takes the expression's type and rank.
template <expression E>
formula(const E&) -> formula<value_t<E>, E::rank, detail::home_of<E>>;

namespace detail {

template <class T, int Rank, class Space>
inline constexpr bool is_formula<formula<T, Rank, Space>> = true;

inline namespace ETL_LIKE_ISA {

// Calls visit(body) on the formulas that `e` names.
template <class E, class Visit>
void each_formula([[maybe_unused]] const E& e, [[maybe_unused]] const Visit& visit,
                  [[maybe_unused]] inline_vector<const void*, 16>& seen) {
  [[maybe_unused]] const auto search = [&](const auto&... inputs) { (each_formula(inputs, visit, seen), ...); };
  [[maybe_unused]] const auto is_new = [&](const void* shared) {
    return std::find(seen.begin(), seen.end(), shared) == seen.end() && (seen.push_back(shared), true);
  };
  if constexpr (!names_formulas<E>) {
    return;
  } else if constexpr (requires { e.body; }) {
    visit(unboxed<const formula_body>(e.body));
  } else if constexpr (requires { e.parts; }) {
    if (is_new(e.parts.data())) E::kind::each_input(e.parts, search);
  } else if constexpr (requires { e.arg; }) {
    search(e.arg);
  } else if (!has_identity<decltype(e.args)> || is_new(&e.args.get())) {
    if constexpr (requires { e.operation().other_parts; }) {
      for (const auto& part : e.operation().other_parts) search(as_node(part));
    }
    e.args.get().apply(search);
  }
}

template <class Space, class E>
struct body_holding : formula_body {
  E node;

  explicit body_holding(E held) : node(std::move(held)) {
    dispose = [](chained_block* self) noexcept { delete static_cast<body_holding*>(self); };
    bind = [](const formula_body& self, program& p) {
      const int first = p.size();
      using forest = boost::hana::basic_tuple<E, formula_node<typename E::value_type, E::rank, Space>>;
      const auto value = binder<context<Space, forest>>::stored(p, static_cast<const body_holding&>(self).node);
      backend<Space>::compile(p, first, typename decltype(value)::stages{});
    };
    inline_vector<const void*, 16> seen;
    each_formula(node, [&](const formula_body& part) { add_part(&part); }, seen);
  }
};

template <class T, int Rank, class Space, class E>
buffer engine::hold(const E& source) {
  static_assert(kind_of<value_t<E>> <= kind_of<T>,
                "etl_like: this assigns to a lower kind of number; use etl_like::cast");
  static_assert(
      one_of<typename E::space, Space, anywhere>,
      "etl_like: this formula's memory space is not its tensors'; name it, as in formula<T, Rank, gpu::device>");
  auto node = cast_node<T>(source);
  require_storable<decltype(node)>();
  return owning(new body_holding<Space, decltype(node)>(std::move(node)));
}

}  // namespace ETL_LIKE_ISA
}  // namespace detail
}  // namespace etl_like
