// The tensor that owns its elements.
#pragma once

#include <tuple>

#include "etl_like/core/initial.hpp"
#include "etl_like/memory/view.hpp"
#include "etl_like/memory/watchers.hpp"

namespace etl_like {
namespace detail {

// What braces hold when someone means extents.
struct not_a_row {
  template <std::integral I>
  not_a_row(I) {}
};

struct no_storage {};

// Hands a tensor's storage to assignment, which may replace it.
struct tensor_access;

}  // namespace detail

/// A dense, row-major array. It is a value: copying it copies its elements.
template <class T, int Rank, class Space = host>
class tensor : public expression_tag {
  static_assert(!std::is_const_v<T>, "etl_like: write const tensor<T, Rank> for a tensor that cannot change");
  using window = view<T, Rank, Space>;

 public:
  using value_type = T;              ///< The element type.
  using space = Space;               ///< Where the elements live.
  using iterator = T*;               ///< In row-major order.
  using const_iterator = const T*;   ///< In row-major order.
  static constexpr int rank = Rank;  ///< The number of axes.

  /// Every extent is 0. At rank 0 it holds one zero.
  tensor() {
    if constexpr (Rank == 0) *this = tensor(shape_t<0>{});
  }

  /// Zeros of this shape. Throws `shape_error` if an extent is negative or the size overflows.
  template <std::derived_from<shape_t<Rank>> Shape>
  explicit tensor(const Shape& extents) : tensor(uninitialized, extents) {
    Space::clear(data(), bytes());
  }

  /// Zeros with these extents.
  template <std::integral... Extents>
    requires(Rank > 0 && sizeof...(Extents) > 0)
  explicit tensor(Extents... extents) : tensor(shape_from(extents...)) {}

  /// Elements that must be written before they are read.
  tensor(uninitialized_t, const shape_t<Rank>& extents) : window_(detail::allocate_view<T, Space>("tensor", extents)) {}

  /// These values, in nested braces. Throws `shape_error` if rows differ in length.
  tensor(typename detail::nested_list<T, Rank>::type values) {
    shape_t<Rank> extents{};
    detail::measure<0>(values, extents);
    const auto staged = detail::allocate_view<T, host>("tensor", extents);
    T* out = staged.data();
    detail::flatten<0>(values, extents, out);
    *this = tensor(uninitialized, extents);
    Space::upload(data(), staged.data(), bytes());
  }

  /// Refused, so that `{2, 3}` is never taken for extents.
  template <int R = Rank, std::enable_if_t<(R > 1), int> = 0>  // hipcc crashes on a trailing requires-clause here
  tensor(std::initializer_list<detail::not_a_row>) = delete;   // etl_like: braces are values; extents go in parentheses

  /// The value of an expression of this rank.
  template <expression E, class Engine = detail::engine>
  tensor(const E& source) : tensor(uninitialized, shape_of(source)) {
    Engine::assign(window_, source);
  }

  /// Refused, since even one gradient comes in a tuple.
  template <expression... Es>
  tensor(const std::tuple<Es...>&) {
    static_assert(sizeof...(Es) == 0,
                  "etl_like: this is a tuple, with one result for each operand; write std::get<0>(...), or "
                  "el::tie(g) = ...");
  }

  /// Copies the elements.
  tensor(const tensor& other) : tensor(uninitialized, other.shape()) {
    if (other.data() != nullptr) Space::copy(data(), other.data(), bytes());
  }

  /// Takes the storage, and leaves `other` with none.
  tensor(tensor&& other) noexcept {
    window_.swap(other.window_);
    // Should `other` be filled again, as in std::swap, the watcher may have meant it, and must be told.
    if (is_linked(owner())) other.window_.owner_ = owner();
  }
  ~tensor() = default;

  /// Copies the elements: in place if the shapes are equal, so that views see them.
  tensor& operator=(const tensor& other) {
    if (this == &other) return *this;
    if (!holds(other.shape()) || other.data() == nullptr) return *this = tensor(other);
    will_write(owner());
    Space::copy(data(), other.data(), bytes());
    return *this;
  }

  /// Takes the storage, and views keep the old one. But a tensor that is an `nn::parameter` copies the elements if the
  /// shapes are equal, so that it goes on training.
  tensor& operator=(tensor&& other) noexcept {
    tensor taken(std::move(other));
    if (is_linked(owner()) && data() != nullptr) {
      if (copies_in_place(taken)) return *this;
      leave_storage(owner(), this);
    }
    if (loses_watcher_to(taken)) leave_storage(owner(), this);
    return_to_storage(taken.owner(), this);
    window_.swap(taken.window_);
    return *this;
  }

  /// Evaluates `source`, as if before any element were written. A source of this rank gives the tensor its shape, in
  /// new storage if that differs; one of a lower rank is broadcast.
  template <operand E, class Engine = detail::engine>
  tensor& operator=(const E& source) {
    tensor fresh = storage_for(source);
    Engine::assign(fresh.data() == nullptr ? window_ : fresh.window_, source);
    if (fresh.data() != nullptr) swap(fresh);
    return *this;
  }

  /// Exchanges storage.
  void swap(tensor& other) noexcept {
    if (loses_watcher_to(other)) {
      leave_storage(owner(), this);
    } else if (other.loses_watcher_to(*this)) {
      leave_storage(other.owner(), &other);
    } else {
      return_to_storage(owner(), &other);
      return_to_storage(other.owner(), this);
    }
    window_.swap(other.window_);
  }

  const shape_t<Rank>& shape() const { return window_.shape(); }       ///< The extents.
  const shape_t<Rank>& strides() const { return window_.strides(); }   ///< The step along each axis, in elements.
  index_t extent(index_t axis) const { return window_.extent(axis); }  ///< A negative axis counts from the end.
  index_t size() const { return window_.size(); }                      ///< The number of elements.
  bool empty() const { return window_.empty(); }                       ///< Whether there are no elements.
  T* data() { return window_.data(); }                                 ///< The elements, aligned to 64 bytes.
  const T* data() const { return window_.data(); }                     ///< The elements, aligned to 64 bytes.
  const buffer& owner() const { return window_.owner(); }              ///< What keeps the elements alive.
  T item() const { return window_.item(); }  ///< The only element; throws unless there is one.

  /// Rank 0 converts to its element.
  operator T() const
    requires(Rank == 0)
  {
    return item();
  }
  /// Refused, since a condition on several elements could mean all of them or any.
  template <std::same_as<bool> Bool, class Write = detail::advice::all, class Or = detail::advice::any>
    requires(Rank > 0)
  explicit operator Bool() const = delete;  // etl_like: write all(a == b), or any(a == b)
  /// A view of all the elements.
  operator view<T, Rank, Space>() { return window_; }
  /// A read-only view of all the elements.
  operator view<const T, Rank, Space>() const { return window_; }

  /// @name Elements, rows and parts, as for view
  /// @{
  template <detail::element_index... Indices>
  T& operator()(Indices... indices) {
    return element_at(indices...);
  }
  template <detail::element_index... Indices>
  const T& operator()(Indices... indices) const {
    return element_at(indices...);
  }
  template <detail::element_index... Indices>
  T& at(Indices... indices) {
    return window_.at(indices...);
  }
  template <detail::element_index... Indices>
  const T& at(Indices... indices) const {
    return window_.at(indices...);
  }
  decltype(auto) operator[](index_t index) { return window_[index]; }
  decltype(auto) operator[](index_t index) const { return view<const T, Rank, Space>(window_)[index]; }
  template <class... Is, class Engine = detail::engine>
    requires detail::slicing<Is...>
  auto operator()(const Is&... subscripts) {
    return Engine::subscript(*this, subscripts...);
  }
  template <detail::selector S, class Engine = detail::engine>
  auto operator[](const S& selector) {
    return Engine::subscript(*this, selector);
  }
  template <class... Is, class Engine = detail::engine>
    requires detail::slicing<Is...>
  auto operator()(const Is&... subscripts) const {
    return Engine::subscript(*this, subscripts...);
  }
  template <detail::selector S, class Engine = detail::engine>
  auto operator[](const S& selector) const {
    return Engine::subscript(*this, selector);
  }
  T* begin() { return window::require_host(), data(); }
  T* end() { return begin() + size(); }
  const T* begin() const { return window::require_host(), data(); }
  const T* end() const { return begin() + size(); }
  /// @}

 private:
  friend struct detail::tensor_access;

  template <class... Extents>
  static shape_t<Rank> shape_from(Extents... extents) {
    static_assert(sizeof...(Extents) == Rank, "etl_like: give one extent for each axis");
    return {static_cast<index_t>(extents)...};
  }

  template <class E>
  static shape_t<Rank> shape_of(const E& source) {
    static_assert(
        E::rank == Rank,
        "etl_like: the tensor's rank differs from the expression's; give it that rank, or reshape the expression");
    if constexpr (E::rank == Rank) return source.shape();
    return {};
  }

  // From the extents and not the strides, so that a user's loop over the last index is seen to be contiguous.
  template <class... Indices>
  T& element_at(Indices... indices) const {
    static_assert(sizeof...(Indices) == Rank, "etl_like: give one index for each axis");
    window::require_host();
    index_t offset = 0;
    [[maybe_unused]] std::size_t axis = 0;
    ((offset = offset * shape()[axis++] + static_cast<index_t>(indices)), ...);
    return window_.data()[offset];
  }

  std::size_t bytes() const { return static_cast<std::size_t>(size()) * sizeof(T); }
  bool holds(const shape_t<Rank>& extents) const { return data() != nullptr && detail::same_values(shape(), extents); }

  bool loses_watcher_to(const tensor& incoming) const {
    return is_linked(owner()) && incoming.data() != nullptr && !is_watched(incoming.owner());
  }

  // A source that is watched too takes its own watchers along. A failed copy is for the watcher to report.
  bool copies_in_place(const tensor& source) noexcept try {
    if (!source.holds(shape()) || is_watched(source.owner())) return false;
    will_write(owner());
    Space::copy(data(), source.data(), bytes());
    return true;
  } catch (...) {
    return false;
  }

  // New storage if assigning `source` needs it, else a tensor with none.
  template <class E>
  tensor storage_for([[maybe_unused]] const E& source) const {
    shape_t<Rank> wanted = shape();
    if constexpr (requires { requires E::rank == Rank; }) wanted = source.shape();
    return holds(wanted) ? tensor(detail::no_storage{}) : tensor(uninitialized, wanted);
  }
  template <std::same_as<detail::no_storage> Tag>
  explicit tensor(Tag) {}

  window window_;
};

/// `tensor t = expression;` takes the expression's type and rank.
template <expression E>
tensor(const E&) -> tensor<value_t<E>, E::rank,
                           std::conditional_t<std::same_as<typename E::space, anywhere>, host, typename E::space>>;

/// A tuple is refused, with a message that says what to write.
template <expression E, expression... Es>
tensor(const std::tuple<E, Es...>&) -> tensor<value_t<E>, E::rank>;

namespace detail {

template <class T, int Rank, class Space>
inline constexpr bool is_tensor<tensor<T, Rank, Space>> = true;

struct tensor_access {
  template <class Tensor, class E>
  static Tensor storage_for(const Tensor& t, const E& source) {
    return t.storage_for(source);
  }
};

}  // namespace detail
}  // namespace etl_like
