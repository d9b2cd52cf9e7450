// A view whose element type is a run-time value, so that one list can hold tensors of several types.
#pragma once

#include "etl_like/memory/view.hpp"

namespace etl_like {

/// A read-only view of real elements of any type, for `scaled_sum`. It keeps its tensor alive, and assigning to it
/// makes it refer to other elements.
template <int Rank, class Space = host>
class any_view {
 public:
  using space = Space;               ///< Where the elements live.
  static constexpr int rank = Rank;  ///< The number of axes.

  /// Shares the elements of a tensor or view of this rank and space.
  template <detail::stored E>
    requires(E::rank == Rank && std::same_as<typename E::space, Space>)
  any_view(const E& source)
      : data_(source.data()),
        type_(dtype_of<value_t<E>>),
        shape_(source.shape()),
        strides_(source.strides()),
        owner_(source.owner()) {
    static_assert(!detail::complex_number<value_t<E>>, "etl_like: any_view holds real elements; use real(x) and eval");
  }

  /// The same for the `reshape` of a view. Throws `shape_error` if no strides express it.
  template <expression E>
    requires std::same_as<typename E::window, view<value_t<E>, Rank, Space>> ||
             std::same_as<typename E::window, view<const value_t<E>, Rank, Space>>
  any_view(const E& reshaped) : any_view(reshaped.as_view()) {}

  dtype type() const { return type_; }                       ///< The element type.
  const void* data() const { return data_; }                 ///< The address of the first element.
  const shape_t<Rank>& shape() const { return shape_; }      ///< The extents.
  const shape_t<Rank>& strides() const { return strides_; }  ///< The step along each axis, in elements.
  const buffer& owner() const { return owner_; }             ///< What keeps the elements alive, if anything.

 private:
  const void* data_;
  dtype type_;
  shape_t<Rank> shape_, strides_;
  buffer owner_;
};

}  // namespace etl_like
