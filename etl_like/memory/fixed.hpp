// The small array whose extents are part of its type.
#pragma once

#include <algorithm>

#include "etl_like/core/initial.hpp"
#include "etl_like/core/promote.hpp"
#include "etl_like/memory/view.hpp"

namespace etl_like {

template <element T, index_t... Extents>
class fixed;

namespace detail {

// A view into a fixed. Nothing keeps those elements alive, so a formula takes a copy of them.
template <class T, int Rank>
struct fixed_part : view<T, Rank> {
  using view<T, Rank>::view;
  using view<T, Rank>::operator=;

  // The implicit assignment would also claim temporaries.
  fixed_part(const fixed_part&) = default;
  ~fixed_part() = default;
  fixed_part& operator=(const fixed_part&) const& = delete;  // etl_like: write named_view.assign(other)

  view<T, Rank> copied() const {
    auto copy = allocate_view<T, host>("evaluate", this->shape());
    std::copy(this->begin(), this->end(), copy.data());
    return copy;
  }

  template <int To>
  fixed_part<T, To> reindexed(const reindexing<Rank, To>& mapping) const {
    return {this->data() + mapping.offset(this->strides()), mapping.shape, mapping.strides(this->strides())};
  }

  // Its own parts are such too.
  using view<T, Rank>::operator();
  template <class... Is, class Engine = engine>
    requires slicing<Is...>
  auto operator()(const Is&... subscripts) const {
    return Engine::subscript(*this, subscripts...);
  }
  template <selector S, class Engine = engine>
  auto operator[](const S& subscript) const {
    return Engine::subscript(*this, subscript);
  }
  decltype(auto) operator[](index_t index) const {
    if constexpr (Rank == 1) {
      return view<T, Rank>::operator[](index);
    } else {
      const auto row = view<T, Rank>::operator[](index);
      return fixed_part<T, Rank - 1>(row.data(), row.shape(), row.strides());
    }
  }
};

// One whose extents are known, so that its formulas too are computed at once.
template <class T, index_t... Extents>
struct fixed_row : fixed_part<T, sizeof...(Extents)> {
  using value = fixed<T, Extents...>;

  explicit fixed_row(T* first) : fixed_row::fixed_part(first, value::shape(), value::strides()) {}
  fixed_row(const fixed_row&) = default;
  ~fixed_row() = default;
  fixed_row& operator=(const fixed_row&) const& = delete;  // etl_like: write named_view.assign(other)

  value copied() const {
    value copy(uninitialized);
    std::copy_n(this->data(), value::size(), copy.data());
    return copy;
  }

  template <operand E, class Engine = engine>
  const fixed_row& assign(const E& source) const {
    value next(uninitialized);
    Engine::assign_fixed(next, source);
    std::copy_n(next.data(), value::size(), this->data());
    return *this;
  }
  template <operand E, class Engine = engine>
  const fixed_row& operator=(const E& source) const& {
    return assign<E, Engine>(source);
  }
  template <operand E, class Engine = engine>
  const fixed_row& operator=(const E& source) && {
    return assign<E, Engine>(source);
  }
};

template <class E>
concept part_of_fixed = requires(const E& e) { e.copied(); };

template <class T, index_t First = 1, index_t... Rest>
struct row_of {
  using type = fixed_row<T, Rest...>;
};

}  // namespace detail

/// A row-major array on the host whose elements lie inside the object, for points and small matrices. A formula of
/// these and scalars is computed at once, with no allocation or planning, and gives another. A formula that mixes one
/// with tensors is lazy, and holds a copy of it.
template <element T, index_t... Extents>
class fixed : public expression_tag {
  static_assert(((Extents > 0) && ...), "etl_like: the extents of a fixed must be positive");
  static constexpr int axes = sizeof...(Extents);
  static constexpr index_t count = (index_t{1} * ... * Extents);
  static constexpr shape_t<axes> extents{Extents...}, steps = detail::dense_strides(extents);

 public:
  using value_type = T;              ///< The element type.
  using space = host;                ///< Where the elements live.
  static constexpr int rank = axes;  ///< The number of axes.
  /// @cond
  static constexpr detail::axis_set varying = detail::all_axes(axes);
  static constexpr bool marked = false;
  /// @endcond

  /// Zeros.
  constexpr fixed() : elements_{} {}
  /// Elements that must be written before they are read.
  explicit fixed(uninitialized_t) {}
  fixed(const fixed&) = default;  ///< Copies the elements.
  ~fixed() = default;

  /// These values, in row-major order.
  template <scalar... Values>
    requires(sizeof...(Values) > 0)
  constexpr explicit(sizeof...(Values) == 1 && axes > 0) fixed(Values... values)
      : elements_{static_cast<T>(values)...} {
    static_assert(sizeof...(Values) == count,
                  "etl_like: give a fixed one value for each element, or assign a scalar to fill it");
    static_assert(((detail::kind_of<Values> <= detail::kind_of<T> || detail::integer<Values>) && ...),
                  "etl_like: this assigns to a lower kind of number; convert the scalar first");
  }

  /// These values, in nested braces. Throws `shape_error` if a row has the wrong length.
  template <int R = axes, std::enable_if_t<(R > 1), int> = 0>
  fixed(std::initializer_list<typename detail::nested_list<T, std::max(R, 1) - 1>::type> values) {
    T* out = elements_;
    detail::flatten<0>(values, extents, out);
  }

  /// The value of an expression of this rank. Throws `shape_error` unless it broadcasts to these extents.
  template <expression E, class Engine = detail::engine>
    requires(E::rank == axes)
  ETL_LIKE_INLINE fixed(const E& source) {
    Engine::assign_fixed(*this, source);
  }

  fixed& operator=(const fixed&) & = default;  ///< Copies the elements.

  /// Evaluates `source`, broadcast to these extents, as if before any element were written.
  template <operand E, class Engine = detail::engine>
  ETL_LIKE_INLINE fixed& operator=(const E& source) & {
    return assign<E, Engine>(source);
  }
  /// The same.
  template <operand E, class Engine = detail::engine>
  ETL_LIKE_INLINE fixed& assign(const E& source) & {
    Engine::assign_fixed(*this, source);
    return *this;
  }

  static constexpr const shape_t<axes>& shape() { return extents; }  ///< The extents.
  static constexpr const shape_t<axes>& strides() { return steps; }  ///< The step along each axis, in elements.
  static constexpr index_t size() { return count; }                  ///< The number of elements.
  constexpr T* data() { return elements_; }                          ///< The elements.
  constexpr const T* data() const { return elements_; }              ///< The elements.

  /// The extent of an axis; a negative axis counts from the end.
  static index_t extent(index_t axis) { return extents[detail::runtime_axis("extent", axis, axes)]; }

  /// The only element.
  constexpr T item() const
    requires(count == 1)
  {
    return elements_[0];
  }
  /// Rank 0 converts to its element.
  constexpr operator T() const
    requires(axes == 0)
  {
    return item();
  }
  /// Refused, since a condition on several elements could mean all of them or any.
  template <std::same_as<bool> Bool, class Write = detail::advice::all, class Or = detail::advice::any>
    requires(axes > 0)
  explicit operator Bool() const = delete;  // etl_like: write all(a == b), or any(a == b)
  /// A view of all the elements, which must not outlive them.
  operator view<T, axes>() & { return {elements_, extents, steps}; }
  /// A read-only view of all the elements, which must not outlive them.
  operator view<const T, axes>() const { return {elements_, extents, steps}; }

  /// @name Elements, rows and parts, as for view
  /// A row or part of a fixed that can be changed is a view, which must not outlive it. Any other is a copy.
  /// @{
  template <detail::element_index... Indices>
  constexpr T& operator()(Indices... indices) & {
    return elements_[place_of(indices...)];
  }
  template <detail::element_index... Indices>
  constexpr const T& operator()(Indices... indices) const& {
    return elements_[place_of(indices...)];
  }
  template <detail::element_index... Indices>
  T& at(Indices... indices) & {
    return view<T, axes>(*this).at(indices...);
  }
  template <detail::element_index... Indices>
  const T& at(Indices... indices) const& {
    return view<const T, axes>(*this).at(indices...);
  }
  decltype(auto) operator[](index_t index) &
    requires(axes > 0)
  {
    T* first = elements_ + detail::wrapped_index(index, extents[0]) * steps[0];
    if constexpr (axes == 1) {
      return *first;
    } else {
      return typename detail::row_of<T, Extents...>::type(first);
    }
  }
  auto operator[](index_t index) const&
    requires(axes > 0)
  {
    if constexpr (axes == 1) {
      return const_cast<fixed&>(*this)[index];
    } else {
      return const_cast<fixed&>(*this)[index].copied();
    }
  }
  template <class... Is, class Engine = detail::engine>
    requires detail::slicing<Is...>
  auto operator()(const Is&... subscripts) & {
    return Engine::subscript(*this, subscripts...);
  }
  template <class... Is, class Engine = detail::engine>
    requires detail::slicing<Is...>
  auto operator()(const Is&... subscripts) const& {
    return Engine::subscript(*this, subscripts...);
  }
  template <detail::selector S, class Engine = detail::engine>
  auto operator[](const S& selector) & {
    const detail::fixed_part<T, axes> whole(elements_, extents, steps);
    return Engine::subscript(whole, selector);
  }
  template <detail::selector S, class Engine = detail::engine>
  auto operator[](const S& selector) const& {
    return Engine::subscript(*this, selector);
  }
  constexpr T* begin() { return elements_; }
  constexpr T* end() { return elements_ + count; }
  constexpr const T* begin() const { return elements_; }
  constexpr const T* end() const { return elements_ + count; }
  /// @}

  /// @cond
  view<T, axes> as_view() & { return *this; }
  template <int To>
  detail::fixed_part<T, To> reindexed(const detail::reindexing<axes, To>& mapping) & {
    return detail::fixed_part<T, axes>(elements_, extents, steps).reindexed(mapping);
  }
  /// @endcond

 private:
  template <class... Indices>
  static constexpr index_t place_of(Indices... indices) {
    static_assert(sizeof...(Indices) == axes, "etl_like: give one index for each axis");
    index_t place = 0;
    if constexpr (sizeof...(Indices) == axes) ((place = place * Extents + static_cast<index_t>(indices)), ...);
    return place;
  }

  T elements_[count];
};

namespace detail {

// The result of a reduction that is `marked`, as expr/node.hpp says.
template <class T, index_t... Extents>
struct marked_fixed : fixed<T, Extents...> {
  static constexpr bool marked = true;

  using fixed<T, Extents...>::fixed;
  using fixed<T, Extents...>::operator=;
};

// These are nodes too, and hold their values.
template <class E>
inline constexpr bool is_fixed = false;
template <class T, index_t... Extents>
inline constexpr bool is_fixed<fixed<T, Extents...>> = true;
template <class T, index_t... Extents>
inline constexpr bool is_fixed<marked_fixed<T, Extents...>> = true;

}  // namespace detail
}  // namespace etl_like
