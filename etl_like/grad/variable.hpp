// Tensors that remember how they were computed.
#pragma once

#include "etl_like/grad/parts.hpp"
#include "etl_like/grad/vjp.hpp"

namespace etl_like {

/// While one exists, this thread records nothing. What it computes from variables is a leaf, and a formula that it
/// builds reads them as constants, wherever that formula is used.
class no_grad {
 public:
  no_grad() : was_recording_(std::exchange(detail::is_recording(), false)) {}
  no_grad(const no_grad&) = delete;
  no_grad& operator=(const no_grad&) = delete;
  ~no_grad() { detail::is_recording() = was_recording_; }

 private:
  bool was_recording_;
};

/// A dense array that is an operand wherever a tensor is, and records what `backward` needs. One that is made from no
/// other variable is a *leaf*, and collects a gradient. Copies share the value and the gradient.
///
/// Assigning to a variable, or to a part of it, gives that one variable a new value, and its copies keep the old.
template <std::floating_point T, int Rank, class Space>
class variable : public expression_tag {
 public:
  using value_type = T;                       ///< The element type.
  using space = Space;                        ///< Where the elements live.
  static constexpr int rank = Rank;           ///< The number of axes.
  static constexpr bool has_gradient = true;  ///< As for a formula of variables.

  /// As `tensor()`: every extent is 0, and at rank 0 it is one zero.
  template <class Engine = detail::engine>
  variable() : variable(tensor<T, Rank, Space>()) {}

  /// A leaf with these values, in nested braces.
  template <class Engine = detail::engine>
  variable(typename detail::nested_list<T, Rank>::type values) : variable(tensor<T, Rank, Space>(values)) {}

  /// The value of an expression of this rank, computed as one statement.
  template <expression E, class Engine = detail::engine>
    requires(E::rank == Rank && !std::same_as<E, variable>)
  variable(const E& source) : shape_(source.shape()), state_(Engine::template record<T, Rank, Space>(source)) {}

  /// Takes these values, in nested braces.
  template <class Engine = detail::engine>
    requires(Rank > 0)
  variable& operator=(typename detail::nested_list<T, Rank>::type values) {
    *this = variable(values);
    return *this;
  }

  /// Computes `source` as one statement. One of a lower rank is broadcast to the shape that is there.
  template <operand E, class Engine = detail::engine>
    requires(!std::same_as<E, variable>)
  variable& operator=(const E& source) {
    if constexpr (scalar<E>) {
      *this = full(detail::checked_scalar<T>("assign", source), shape_);
    } else if constexpr (E::rank < Rank) {
      detail::check_alignment<Rank, detail::node_t<const E&>>();
      *this = broadcast_to(source, shape_);
    } else {
      static_assert(E::rank == Rank,
                    "etl_like: the source has a higher rank than the destination; reduce, squeeze or reshape it");
      state_.refuse_lost_update();
      state_ = Engine::template record<T, Rank, Space>(source);
      shape_ = source.shape();
    }
    return *this;
  }

  const shape_t<Rank>& shape() const { return shape_; }           ///< The extents.
  index_t size() const { return detail::element_count(shape_); }  ///< The number of elements.
  bool empty() const { return size() == 0; }                      ///< Whether there are no elements.
  bool is_leaf() const { return state_.is_leaf(); }               ///< Whether no recorded statement made it.
  T item() const { return dense(state_.value()).item(); }         ///< The only element; throws unless there is one.

  /// The extent of an axis; a negative axis counts from the end.
  index_t extent(index_t axis) const { return shape_[detail::runtime_axis("extent", axis, Rank)]; }

  /// Rank 0 converts to a number only by a cast, since the number has no gradient.
  template <scalar Number>
    requires(Rank == 0)
  explicit operator Number() const {
    return static_cast<Number>(item());
  }
  /// @cond
  // clang-format off
  operator T() const volatile requires(Rank == 0) = delete;  // etl_like: a number has no gradient; use el::exp and the like, or write x.item()
  template <scalar Number, class Write = detail::advice::item>
  requires(Rank == 0) operator std::optional<Number>() const = delete;  // etl_like: write x.item()
  // clang-format on
  /// @endcond

  /// The elements, which all copies share. Reading and writing them records nothing. A backward pass that needs the old
  /// ones still gets them after an assignment, and throws `std::logic_error` after a write of single elements. So does
  /// recording a use of a variable that is no leaf and has been written.
  view<T, Rank, Space> value() const { return dense(state_.exposed_value()); }

  /// The sum of the gradients since the start or `zero_grad`. Throws `std::logic_error` unless this is a leaf, or
  /// `retain_grad` was called.
  view<T, Rank, Space> grad() const { return dense(state_.gradient_for_user()); }

  /// Sets the gradient to zeros. An optimiser passes over the variable until it gets another.
  void zero_grad() const { state_.zero_grad(); }

  /// Whether a gradient is computed for it. What is computed only from frozen variables is frozen too.
  bool requires_grad() const { return detail::requires_gradient(state_.history()); }

  /// Freezes a leaf and its copies, or thaws them. Freezing any other variable throws `std::logic_error`.
  void set_requires_grad(bool wanted) const { state_.set_requires_grad(wanted); }

  /// Makes later backward passes keep the gradient of this value, though it is no leaf.
  void retain_grad() const { state_.retain_grad(); }

  /// Adds this number's gradient to that of each leaf that it depends on, and frees what was recorded. Throws
  /// `std::logic_error`, with nothing changed, if an earlier call has freed some of that, or there is no such leaf.
  template <class Engine = detail::engine>
  void backward() const {
    static_assert(Rank == 0, "etl_like: backward() needs rank 0; sum the variable, or pass its gradient");
    if constexpr (Space::is_host) {
      state_.backward(tensor<T, 0>(T(1)).owner());
    } else {
      backward(ones<T>(shape_));  // A copy from the host would wait for the GPU.
    }
  }

  /// The same for `sum(dy * *this)`, where `dy` is a constant. Throws `shape_error` unless `dy` has this shape.
  template <expression E>
    requires(E::rank == Rank)
  void backward(const E& dy) const {
    detail::require_shape("backward", "dy", dy.shape(), shape_);
    state_.backward(tensor<T, Rank, Space>(detail::untracked(dy)).owner());
  }

  /// @name Parts, as for view
  /// They are formulas. Assigning to one on the spot, as in `h[0] += x`, gives `h` a new value.
  /// @{
  template <class... Is, class Engine = detail::engine>
    requires detail::subscripts_of_a_part<Is...>
  auto operator()(const Is&... subscripts) const& {
    return Engine::subscript(*this, subscripts...);
  }
  template <class... Is, class Engine = detail::engine>
    requires detail::ranges_or_indices<Is...>
  auto operator()(const Is&... subscripts) & {
    return detail::variable_nodes<variable>::assignable(*this, subscripts...);
  }
  template <detail::selector S, class Engine = detail::engine>
  auto operator[](const S& selector) const& {
    return Engine::subscript(*this, selector);
  }
  template <detail::selector S, class Engine = detail::engine>
  auto operator[](const S& selector) & {
    return detail::variable_nodes<variable>::assignable(*this, selector);
  }
  template <class Engine = detail::engine>
  auto operator[](index_t index) const& {
    return Engine::subscript(*this, index);
  }
  template <class Engine = detail::engine>
  auto operator[](index_t index) & {
    return detail::variable_nodes<variable>::assignable(*this, index);
  }
  /// @}

 private:
  template <class>
  friend struct detail::variable_nodes;
  friend struct detail::variable_access;

  variable(const shape_t<Rank>& extents, detail::variable_state state) : shape_(extents), state_(std::move(state)) {}

  view<T, Rank, Space> dense(const buffer& storage) const {
    return {static_cast<T*>(storage.data()), shape_, detail::dense_strides(shape_), storage};
  }

  shape_t<Rank> shape_{};
  detail::variable_state state_;
};

/// `variable v = expression;` takes the expression's type and rank.
template <expression E>
variable(const E&) -> variable<value_t<E>, E::rank, detail::home_of<E>>;

}  // namespace etl_like
