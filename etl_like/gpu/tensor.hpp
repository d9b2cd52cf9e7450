// Tensors in device memory, and the explicit ways in and out of it.
#pragma once

#include "etl_like/etl_like.hpp"
#include "etl_like/gpu/backend.hpp"

namespace etl_like::detail::device {

// A GPU faults on such an element, and the fault would end all of the process's GPU work.
template <class T>
T* aligned(T* data) {
  if (reinterpret_cast<std::uintptr_t>(data) % alignof(T) != 0)
    throw gpu::error("borrow: the pointer is not aligned to its element type");
  return data;
}

}  // namespace etl_like::detail::device

namespace etl_like::gpu {

/// A tensor on the GPU. Its elements cannot be indexed from the host.
template <class T, int Rank>
using tensor = etl_like::tensor<T, Rank, device>;

/// A view of device memory.
template <class T, int Rank>
using view = etl_like::view<T, Rank, device>;

/// A row-major view of device memory, which must outlive the work that uses it. Any address of a `T` will do;
/// one that is not aligned to `T` throws `gpu::error`.
template <class T, std::integral... Extents>
view<T, sizeof...(Extents)> borrow(T* data, Extents... extents) {
  return detail::borrow_in<device>(detail::device::aligned(data), detail::make_shape(extents...));
}

/// A row-major view of device memory with this shape.
template <class T, std::size_t Rank>
view<T, static_cast<int>(Rank)> borrow(T* data, const std::array<index_t, Rank>& shape) {
  return detail::borrow_in<device>(detail::device::aligned(data), shape);
}

/// A view of device memory with these strides, which count elements and may be negative or 0.
template <class T, std::size_t Rank>
view<T, static_cast<int>(Rank)> borrow(T* data, const std::array<index_t, Rank>& shape,
                                       const std::array<index_t, Rank>& strides) {
  return detail::borrow_in<device>(detail::device::aligned(data), shape, strides);
}

/// The same from braces: `gpu::borrow(p, {2, 3}, {1, 2})`.
template <class T, std::size_t Rank>
view<T, static_cast<int>(Rank)> borrow(T* data, const index_t (&shape)[Rank], const index_t (&strides)[Rank]) {
  return detail::borrow_in<device>(detail::device::aligned(data), std::to_array(shape), std::to_array(strides));
}

inline namespace ETL_LIKE_ISA {

/// A copy on the GPU of a host tensor, view or expression. The source may change as soon as this returns.
template <expression E>
tensor<value_t<E>, E::rank> to_device(const E& source) {
  static_assert(detail::home_of<E>::is_host, "etl_like: this is already on the GPU; use eval for a copy");
  const auto dense = detail::dense_form<host>(source);
  tensor<value_t<E>, E::rank> result(uninitialized, source.shape());
  device::upload(result.data(), dense.data(), static_cast<std::size_t>(dense.size()) * sizeof(value_t<E>));
  return result;
}

/// A copy on the GPU of a quantised weight, in the same format.
template <weight_format Format, int Rank>
quantized<Format, Rank, device> to_device(const quantized<Format, Rank>& weight) {
  return detail::moved_to<device>(weight);
}

/// A copy on the host of a quantised weight, in the same format. It waits for the current stream.
template <weight_format Format, int Rank>
quantized<Format, Rank> to_host(const quantized<Format, Rank, device>& weight) {
  return detail::moved_to<host>(weight);
}

/// A copy on the host of a GPU tensor, view or expression. It waits for the current stream.
template <expression E>
etl_like::tensor<value_t<E>, E::rank> to_host(const E& source) {
  static_assert(!std::same_as<typename E::space, host>, "etl_like: this is already on the host; use eval for a copy");
  const auto dense = detail::dense_form<device>(source);
  etl_like::tensor<value_t<E>, E::rank> result(uninitialized, source.shape());
  device::download(result.data(), dense.data(), static_cast<std::size_t>(dense.size()) * sizeof(value_t<E>));
  return result;
}

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like::gpu
