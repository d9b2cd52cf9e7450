// A strided window on memory.
#pragma once

#include <utility>

#include "etl_like/core/layout.hpp"
#include "etl_like/core/subscript.hpp"
#include "etl_like/memory/buffer.hpp"
#include "etl_like/memory/iterator.hpp"

namespace etl_like {
namespace detail {

struct view_access {
  // A temporary view gives its owner up, which saves two locked instructions.
  template <class Stored>
  static buffer owner_of(Stored&& source) {
    if constexpr (requires { std::forward<Stored>(source).owner_; }) {
      return std::forward<Stored>(source).owner_;
    } else {
      return source.owner();
    }
  }
};

}  // namespace detail

/// The iterator of a view: random access, in row-major order.
template <class T, int Rank>
using strided_iterator = detail::strided_iterator<T, Rank>;

/// A pointer, extents and strides. It shares its elements, and keeps the tensor that it came from alive.
/// Assigning to it writes those elements; `T` is `const` in a read-only view.
template <class T, int Rank, class Space = host>
class view : public expression_tag {
  static_assert(element<std::remove_const_t<T>>,
                "etl_like: elements must be bool, integers, half, bfloat16, float, double or std::complex");
  static_assert(0 <= Rank && Rank <= max_rank, "etl_like: the rank must be from 0 to etl_like::max_rank");

 public:
  using value_type = std::remove_const_t<T>;   ///< The element type, without `const`.
  using space = Space;                         ///< Where the elements live.
  using iterator = strided_iterator<T, Rank>;  ///< Random access, in row-major order.
  static constexpr int rank = Rank;            ///< The number of axes.

  view() = default;
  view(const view&) = default;      ///< Shares the elements.
  view(view&&) noexcept = default;  ///< Shares the elements.
  ~view() = default;

  /// Wraps memory without checks; `borrow` is the checked form. Strides count elements.
  view(T* data, const shape_t<Rank>& shape, const shape_t<Rank>& strides, buffer owner = {})
      : data_(data), shape_(shape), strides_(strides), owner_(std::move(owner)) {}

  /// A writable view converts to a read-only one.
  template <std::same_as<value_type> U>
    requires std::is_const_v<T>
  view(const view<U, Rank, Space>& other) : view(other.data(), other.shape(), other.strides(), other.owner()) {}

  /// Refused, because `std::swap` and `std::vector::erase` would overwrite elements through it.
  view& operator=(const view&) const& = delete;  // etl_like: write named_view.assign(other) to copy the elements

  /// Writes `source`, broadcast to this shape, as if it were evaluated first.
  template <operand E, class Engine = detail::engine>
  const view& assign(const E& source) const {
    Engine::assign(*this, source);
    return *this;
  }

  /// The same as assign().
  template <operand E, class Engine = detail::engine>
  const view& operator=(const E& source) const& {
    return assign<E, Engine>(source);
  }
  /// The same as assign().
  template <operand E, class Engine = detail::engine>
  const view& operator=(const E& source) && {
    return assign<E, Engine>(source);
  }

  const shape_t<Rank>& shape() const { return shape_; }           ///< The extents.
  const shape_t<Rank>& strides() const { return strides_; }       ///< The step along each axis, in elements.
  index_t size() const { return detail::element_count(shape_); }  ///< The number of elements.
  bool empty() const { return size() == 0; }                      ///< Whether there are no elements.
  T* data() const { return data_; }                               ///< The address of the first element.
  const buffer& owner() const { return owner_; }                  ///< What keeps the elements alive, if anything.

  /// The extent of an axis; a negative axis counts from the end.
  index_t extent(index_t axis) const {
    return shape_[0 <= axis && axis < Rank ? static_cast<std::size_t>(axis)
                                           : detail::runtime_axis("extent", axis, Rank)];
  }

  /// Whether the elements lie in row-major order with no gaps.
  bool is_contiguous() const { return detail::is_dense(shape_, strides_); }

  /// An element, unchecked.
  template <detail::element_index... Indices>
  T& operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == Rank, "etl_like: give one index for each axis");
    require_host();
    index_t offset = 0;
    [[maybe_unused]] std::size_t axis = 0;
    ((offset += static_cast<index_t>(indices) * strides_[axis++]), ...);
    return data_[offset];
  }

  /// An element. Throws `index_error` unless each index is in [0, extent).
  template <detail::element_index... Indices>
  T& at(Indices... indices) const {
    static_assert(sizeof...(Indices) == Rank, "etl_like: give one index for each axis");
    return checked_element(static_cast<index_t>(indices)...);
  }

  /// A view of one index of the first axis, or the element of a host vector. A negative index counts from the end.
  decltype(auto) operator[](index_t index) const {
    static_assert(Rank > 0, "etl_like: rank 0 has no axis to index; use item()");
    index = detail::wrapped_index(index, shape_[0]);
    if constexpr (Rank == 1 && Space::is_host) {
      return (*this)(index);
    } else {
      detail::reindexing<Rank, Rank - 1> row;
      row.start[0] = index;
      for (int axis = 1; axis < Rank; ++axis) row.walk(axis - 1, axis, shape_[axis]);
      return view<T, Rank - 1, Space>(data_ + row.offset(strides_), row.shape, row.strides(strides_), owner_);
    }
  }

  /// @name Parts
  /// `x(range{1, -1}, 3)` and `x[range{1, -1}]` slice the first axes, `x[indices]` is `take<0>`, `x(range{}, indices)`
  /// is `take<1>`, and `x[mask]` has the elements, or the rows, where a mask is true. Each can be assigned to.
  /// @{
  template <class... Is, class Engine = detail::engine>
    requires detail::slicing<Is...>
  auto operator()(const Is&... subscripts) const {
    return Engine::subscript(*this, subscripts...);
  }
  template <detail::selector S, class Engine = detail::engine>
  auto operator[](const S& selector) const {
    return Engine::subscript(*this, selector);
  }
  /// @}

  /// The only element. Throws `shape_error` unless there is exactly one.
  value_type item() const {
    if (size() != 1 || data_ == nullptr)
      detail::throw_shape_error("item", "needs one element, but the shape is {}", shape_);
    value_type value;
    Space::download(&value, data_, sizeof(T));
    return value;
  }

  /// Rank 0 converts to its element.
  operator value_type() const
    requires(Rank == 0)
  {
    return item();
  }
  /// Refused, since a condition on several elements could mean all of them or any.
  template <std::same_as<bool> Bool, class Write = detail::advice::all, class Or = detail::advice::any>
    requires(Rank > 0)
  explicit operator Bool() const = delete;  // etl_like: write all(a == b), or any(a == b)

  /// The first element, in row-major order.
  iterator begin() const {
    require_host();
    return {data_, shape_, strides_, 0};
  }
  /// One past the last element.
  iterator end() const { return begin() + size(); }

 private:
  friend struct detail::view_access;

  template <class, int, class>
  friend class tensor;

  static void require_host() {
    static_assert(Space::is_host, "etl_like: the elements are on the GPU; copy them with gpu::to_host first");
  }

  template <class... Indices>
  T& checked_element(Indices... indices) const {
    detail::check_position(detail::make_shape(indices...), shape_);
    return (*this)(indices...);
  }

  void swap(view& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(shape_, other.shape_);
    std::swap(strides_, other.strides_);
    std::swap(owner_, other.owner_);
  }

  T* data_ = nullptr;
  shape_t<Rank> shape_{};
  shape_t<Rank> strides_{};
  buffer owner_;
};

namespace detail {

// A view whose type says that it is constant along every axis outside Varying, so work on it can be hoisted.
template <class T, int Rank, class Space, axis_set Varying>
struct thin_view : view<T, Rank, Space> {
  static constexpr axis_set varying = Varying;

  using view<T, Rank, Space>::view;
  using view<T, Rank, Space>::operator=;

  // The implicit assignment would also claim temporaries, as in `along<0, 2>(a) = along<0, 2>(b)`.
  thin_view(const thin_view&) = default;
  thin_view(thin_view&&) noexcept = default;
  ~thin_view() = default;
  thin_view& operator=(const thin_view&) const& = delete;  // etl_like: write named_view.assign(other)
};

template <class E>
inline constexpr bool is_tensor = false;

// A tensor or a view, as against a lazy expression.
template <class E>
concept stored = expression<E> && requires(E& e) { e.owner(); };

// Constness comes from the pointer, so a const tensor gives a read-only view.
template <stored E>
auto view_of(E&& e) {
  using source = std::remove_cvref_t<E>;
  return view<std::remove_pointer_t<decltype(e.data())>, source::rank, typename source::space>(e.data(), e.shape(),
                                                                                               e.strides(), e.owner());
}

template <class T, class Space, std::size_t Rank>
view<T, static_cast<int>(Rank), Space> allocate_view(const char* operation, const std::array<index_t, Rank>& shape) {
  buffer storage = Space::allocate(static_cast<std::size_t>(checked_count(operation, shape, sizeof(T))) * sizeof(T));
  T* data = static_cast<T*>(storage.data());
  return {data, shape, dense_strides(shape), std::move(storage)};
}

}  // namespace detail
}  // namespace etl_like
