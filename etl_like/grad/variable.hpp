// Tensors that remember how they were computed.
#pragma once

#include "etl_like/grad/record.hpp"

namespace etl_like {

/// While one exists, this thread's assignments to variables record nothing, and so give leaves.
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
/// Assigning gives this one variable a new value, and its copies keep the old. But an `nn::parameter` that is assigned
/// a leaf's value of its own shape is overwritten, so that it goes on training.
template <std::floating_point T, int Rank, class Space = host>
class variable : public expression_tag {
 public:
  using value_type = T;              ///< The element type.
  using space = Space;               ///< Where the elements live.
  static constexpr int rank = Rank;  ///< The number of axes.

  /// As `tensor()`: every extent is 0, and at rank 0 it is one zero.
  template <class Engine = detail::engine>
  variable() : variable(tensor<T, Rank, Space>()) {}

  /// A leaf with these values, in nested braces.
  template <class Engine = detail::engine>
  variable(typename detail::nested_list<T, Rank>::type values) : variable(tensor<T, Rank, Space>(values)) {}

  /// The value of an expression of this rank, computed as one statement.
  template <expression E, class Engine = detail::engine>
  requires(E::rank == Rank && !std::same_as<E, variable>) variable(const E& source)
      : shape_(source.shape()), state_(Engine::template record<T, Rank, Space>(source)), may_train_(true) {}

  /// Shares the value and the gradient.
  variable(const variable& other) : shape_(other.shape_), state_(other.state_) {}
  /// Takes the place of `other`, which may then only be assigned to.
  variable(variable&& other) noexcept = default;
  ~variable() = default;

  /// Shares the value and the gradient.
  variable& operator=(const variable& other) {
    *this = variable(other);
    return *this;
  }

  /// Takes the place of `other`.
  variable& operator=(variable&& other) noexcept {
    if (state_.value.block() == other.state_.value.block()) return *this;
    if (trains()) state_.value.leave(this);
    shape_ = other.shape_;
    state_ = std::move(other.state_);
    may_train_ = other.may_train_;
    return *this;
  }

  /// Takes these values, in nested braces.
  template <class Engine = detail::engine>
  requires(Rank > 0) variable& operator=(typename detail::nested_list<T, Rank>::type values) {
    replace(variable(values));
    return *this;
  }

  /// Computes `source` as one statement. One of a lower rank is broadcast to the shape that is there.
  template <operand E, class Engine = detail::engine>
  requires(!std::same_as<E, variable>) variable& operator=(const E& source) {
    if constexpr (scalar<E>) {
      replace(variable(full(detail::checked_scalar<T>("assign", source), shape_)));
    } else if constexpr (E::rank < Rank) {
      detail::check_alignment<Rank, detail::node_t<const E&>>();
      replace(variable(broadcast_to(source, shape_)));
    } else {
      static_assert(E::rank == Rank,
                    "etl_like: the source has a higher rank than the destination; reduce, squeeze or reshape it");
      replace(variable(source));
    }
    return *this;
  }

  const shape_t<Rank>& shape() const { return shape_; }           ///< The extents.
  index_t size() const { return detail::element_count(shape_); }  ///< The number of elements.
  bool empty() const { return size() == 0; }                      ///< Whether there are no elements.
  bool is_leaf() const { return state_.is_leaf(); }               ///< Whether it collects a gradient.
  T item() const { return elements().item(); }                    ///< The only element; throws unless there is one.

  /// The extent of an axis; a negative axis counts from the end.
  index_t extent(index_t axis) const { return shape_[detail::runtime_axis("extent", axis, Rank)]; }

  /// Rank 0 converts to its element, which as a plain number has no gradient.
  operator T() const requires(Rank == 0) { return item(); }

  /// The elements. Reading and writing them records nothing. A backward pass that needs the old ones still gets them
  /// after an assignment, and throws `std::logic_error` after a write of single elements.
  view<T, Rank, Space> value() const {
    state_.expose();
    return elements();
  }

  /// The sum of the gradients since the start or `zero_grad`. Throws `std::logic_error` unless this is a leaf.
  view<T, Rank, Space> grad() const { return dense(state_.gradient("grad")); }

  /// Sets the gradient to zeros.
  void zero_grad() const { Space::clear(grad().data(), bytes()); }

  /// Adds this number's gradient to that of each leaf that it depends on, and frees what was recorded. Throws
  /// `std::logic_error`, with nothing changed, if an earlier call has freed some of that, or it was computed under
  /// `no_grad`.
  template <class Engine = detail::engine>
  void backward() const {
    static_assert(Rank == 0, "etl_like: backward() needs rank 0; sum the variable, or pass its gradient");
    backward(tensor<T, 0, Space>(T(1)));
  }

  /// The same for `sum(dy * *this)`. Throws `shape_error` unless `dy` has this shape.
  template <expression E>
  requires(E::rank == Rank) void backward(const E& dy) const {
    detail::require_shape("backward", "dy", dy.shape(), shape_);
    if (is_leaf()) {
      state_.require_recorded();
      grad() += dy;
    } else {
      state_.backward(tensor<T, Rank, Space>(dy).owner());
    }
  }

  /// @name Parts, as for view. They are expressions, and cannot be assigned to.
  /// @{
  template <class... Is, class Engine = detail::engine>
  requires detail::slicing<Is...> ||(sizeof...(Is) > 0 && (detail::element_index<Is> && ...)) auto operator()(
      const Is&... subscripts) const {
    return detail::variable_nodes<variable>::part(*this, subscripts...);
  }
  template <detail::selector S, class Engine = detail::engine>
  auto operator[](const S& selector) const {
    return Engine::subscript(*this, selector);
  }
  template <class Engine = detail::engine>
  auto operator[](index_t index) const {
    return (*this)(index);
  }
  /// @}

 private:
  template <class>
  friend struct detail::variable_nodes;
  friend struct detail::variable_access;

  std::size_t bytes() const { return static_cast<std::size_t>(size()) * sizeof(T); }

  view<T, Rank, Space> dense(const buffer& storage) const {
    return {static_cast<T*>(storage.data()), shape_, detail::dense_strides(shape_), storage};
  }
  view<T, Rank, Space> elements() const {
    static_cast<void>(is_leaf());  // throws if it was moved from
    return dense(state_.value);
  }

  bool trains() const { return state_.value.is_linked() && (may_train_ || state_.copies.block()->owners == 1); }

  void replace(variable&& fresh) {
    if (trains() && fresh.is_leaf() && fresh.shape_ == shape_) {
      state_.value.will_write();
      Space::copy(state_.value.data(), fresh.state_.value.data(), bytes());
    } else {
      *this = std::move(fresh);
    }
  }

  shape_t<Rank> shape_{};
  detail::variable_state state_;
  // It made the value, or a parameter was made from it. Any other is a mere copy, as `h` is in `variable h = start`,
  // unless it is the last.
  mutable bool may_train_ = false;
};

/// `variable v = expression;` takes the expression's type and rank.
template <expression E>
variable(const E&) -> variable<value_t<E>, E::rank, detail::home_of<E>>;

namespace detail {

template <class T, int Rank, class Space>
inline constexpr bool is_variable<variable<T, Rank, Space>> = true;

inline namespace ETL_LIKE_ISA {

template <class Variable>
struct variable_nodes {
  static auto of(const Variable& v) { return noted(variable_note{v.state_.history}, v.elements()); }
  static auto part(const Variable& v, const auto&... subscripts) { return sliced(v, subscripts...); }
  static void replace(Variable& v, Variable& fresh) { v.replace(std::move(fresh)); }
};

}  // namespace ETL_LIKE_ISA
}  // namespace detail
}  // namespace etl_like
