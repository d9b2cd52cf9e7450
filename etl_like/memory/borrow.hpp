// Views of memory that someone else owns.
#pragma once

#include <iterator>

#include "etl_like/memory/view.hpp"

namespace etl_like {
namespace detail {

template <class Space, class T, std::size_t Rank>
view<T, static_cast<int>(Rank), Space> borrow_in(T* data, const std::array<index_t, Rank>& shape,
                                                 const std::array<index_t, Rank>& strides) {
  if (checked_count("borrow", shape, sizeof(T)) > 0 && data == nullptr) {
    throw_shape_error("borrow", "a null pointer cannot hold the shape {}", shape);
  }
  return {data, shape, strides};
}

template <class Space, class T, std::size_t Rank>
view<T, static_cast<int>(Rank), Space> borrow_in(T* data, const std::array<index_t, Rank>& shape) {
  checked_count("borrow", shape, sizeof(T));
  return borrow_in<Space>(data, shape, dense_strides(shape));
}

template <class M>
concept mdspan_like = requires(M& m) {
  m.data_handle();
  m.extent(0);
  m.stride(0);
  std::remove_cvref_t<M>::rank();
};

template <class M>
concept eigen_matrix_like = requires(M& m) {
  m.data();
  m.rows();
  m.cols();
  m.rowStride();
  m.colStride();
};

template <class M>
concept eigen_tensor_like = requires(M& m) {
  m.data();
  m.dimension(0);
  std::remove_cvref_t<M>::NumIndices;
  std::remove_cvref_t<M>::Layout;
};

template <class R>
concept contiguous_elements = !expression<R> && !eigen_matrix_like<R> && !eigen_tensor_like<R> && requires(R& r) {
  std::data(r);
  std::size(r);
};

template <class R>
constexpr void refuse_temporary() {
  static_assert(std::is_lvalue_reference_v<R> || std::is_trivially_destructible_v<R>,
                "etl_like: a view of a temporary container would dangle; name the container first");
}

}  // namespace detail

/// A row-major view of `data`, which may have any alignment and must outlive the view and expressions that read it.
template <class T, std::integral... Extents>
view<T, sizeof...(Extents)> borrow(T* const& data, Extents... extents) {
  return detail::borrow_in<host>(data, detail::make_shape(extents...));
}

/// A row-major view of `data` with this shape.
template <class T, std::size_t Rank>
view<T, static_cast<int>(Rank)> borrow(T* data, const std::array<index_t, Rank>& shape) {
  return detail::borrow_in<host>(data, shape);
}

/// A view of `data` with these strides, which count elements and may be negative or 0.
template <class T, std::size_t Rank>
view<T, static_cast<int>(Rank)> borrow(T* data, const std::array<index_t, Rank>& shape,
                                       const std::array<index_t, Rank>& strides) {
  return detail::borrow_in<host>(data, shape, strides);
}

/// The same from braces: `borrow(p, {2, 3}, {1, 2})`.
template <class T, std::size_t Rank>
view<T, static_cast<int>(Rank)> borrow(T* data, const index_t (&shape)[Rank], const index_t (&strides)[Rank]) {
  return detail::borrow_in<host>(data, std::to_array(shape), std::to_array(strides));
}

/// A view of a `std::vector`, `std::span` or array: a vector without extents. Throws `shape_error` unless the extents
/// cover it exactly; one of them may be -1.
template <detail::contiguous_elements Range, std::integral... Extents>
auto borrow(Range&& range, Extents... extents) {
  detail::refuse_temporary<Range>();
  const auto whole = detail::make_shape(std::size(range));
  if constexpr (sizeof...(Extents) == 0) {
    return detail::borrow_in<host>(std::data(range), whole);
  } else {
    auto shape = detail::make_shape(extents...);
    detail::resolve_reshape("borrow", whole, shape);
    return detail::borrow_in<host>(std::data(range), shape);
  }
}

/// A view of a strided `std::mdspan`, or of anything with its members.
template <detail::mdspan_like Span>
auto borrow(const Span& span) {
  shape_t<static_cast<int>(Span::rank())> shape{}, strides{};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = static_cast<index_t>(span.extent(axis));
    strides[axis] = static_cast<index_t>(span.stride(axis));
  }
  return detail::borrow_in<host>(span.data_handle(), shape, strides);
}

/// A view of an Eigen matrix, array, map or block: rank 1 if its type is a vector, else rank 2.
template <detail::eigen_matrix_like Matrix>
auto borrow(Matrix&& m) {
  if constexpr (requires { m.conservativeResize(0, 0); }) detail::refuse_temporary<Matrix>();
  if constexpr (std::remove_cvref_t<Matrix>::IsVectorAtCompileTime) {
    return detail::borrow_in<host>(m.data(), detail::make_shape(m.size()), detail::make_shape(m.innerStride()));
  } else {
    return detail::borrow_in<host>(m.data(), detail::make_shape(m.rows(), m.cols()),
                                   detail::make_shape(m.rowStride(), m.colStride()));
  }
}

/// A view of an Eigen `Tensor` or `TensorMap`, in either storage order.
template <detail::eigen_tensor_like Tensor>
auto borrow(Tensor&& t) {
  detail::refuse_temporary<Tensor>();
  using type = std::remove_cvref_t<Tensor>;
  constexpr int rank = type::NumIndices;
  constexpr bool row_major = static_cast<int>(type::Layout) == 1;
  shape_t<rank> shape{}, strides{};
  index_t stride = 1;
  for (int i = 0; i < rank; ++i) {
    const int axis = row_major ? rank - 1 - i : i;
    shape[axis] = static_cast<index_t>(t.dimension(axis));
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return detail::borrow_in<host>(t.data(), shape, strides);
}

}  // namespace etl_like
