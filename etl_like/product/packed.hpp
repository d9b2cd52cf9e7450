// A weight, copied into the layout that products read fastest.
#pragma once

#include "etl_like/product/matmul.hpp"

namespace etl_like::detail {

// Dense strides, except that the rows or columns of a matrix lie a whole and odd number of cache lines
// apart. Then no load straddles two lines, and the lines that a register tile reads together do not evict each other.
// Returns how many elements they span.
index_t packed_strides(extents_ref shape, bool column_major, std::size_t element_bytes, std::span<index_t> strides);

}  // namespace etl_like::detail

namespace etl_like::inline ETL_LIKE_ISA {

/// A read-only copy of `weight`, laid out for products, that stands wherever `weight` did. It is a view that owns its
/// elements, so copies of it share them. Products read any dense weight in place, so it gains most for one that is a
/// formula or has gaps.
template <expression E>
auto packed(const E& weight) {
  using T = value_t<E>;
  using space = detail::home_of<E>;
  bool column_major = false;
  if constexpr (detail::stored<E> && E::rank == 2) column_major = weight.strides()[0] == 1 && weight.strides()[1] > 1;
  shape_t<E::rank> strides{};
  const auto storage = detail::allocate_view<T, space>(
      "packed", shape_t<1>{detail::packed_strides(weight.shape(), column_major, sizeof(T), strides)});
  detail::clear(storage);
  view<T, E::rank, space>(storage.data(), weight.shape(), strides).assign(weight);
  return view<const T, E::rank, space>(storage.data(), weight.shape(), strides, storage.owner());
}

}  // namespace etl_like::inline ETL_LIKE_ISA
