// The raw pointers and increments of BLAS-style calls, checked and turned into views. The CPU and the GPU share it.
#pragma once

#include "etl_like/memory/view.hpp"

namespace etl_like::detail {

template <class T>
concept blas_element = one_of<T, float, double> || complex_number<T>;

// A complex element counts as two real ones.
template <class T>
inline constexpr index_t parts_of = complex_number<T> ? 2 : 1;

// Throws std::invalid_argument, naming the operation and the argument.
[[noreturn]] void throw_bad_pointer(const char* operation, const char* argument, const char* problem);

inline void check_pointer(const char* operation, const char* argument, const void* pointer) {
  if (pointer == nullptr) throw_bad_pointer(operation, argument, "is null");
}

// A GPU faults on a misaligned element, and the fault would end all of the process's GPU work.
template <class T>
void check_device_pointer(const char* operation, const char* argument, const T* pointer) {
  check_pointer(operation, argument, pointer);
  if (reinterpret_cast<std::uintptr_t>(pointer) % alignof(T) != 0)
    throw_bad_pointer(operation, argument, "is not aligned to its element type");
}

// Throws `shape_error` if the farthest element of a strided array lies past what an offset in bytes can hold.
void check_reach(const char* operation, extents_ref shape, extents_ref strides, std::size_t element_bytes);

// [batch, n, parts], with no elements along n if BLAS says that the sum is 0. A null `x` is an error otherwise.
template <class Space, blas_element T>
view<const real_t<T>, 3, Space> blas_vectors(const char* operation, index_t n, const T* x, index_t incx, index_t stride,
                                             index_t batch) {
  constexpr index_t parts = parts_of<T>;
  if (n <= 0 || incx <= 0) return {nullptr, {batch, 0, parts}, {}};
  Space::is_host ? check_pointer(operation, "x", x) : check_device_pointer(operation, "x", x);
  check_reach(operation, shape_t<2>{batch, n}, shape_t<2>{stride, incx}, sizeof(T));
  return {reinterpret_cast<const real_t<T>*>(x),
          {batch, n, parts},
          {batch > 1 ? stride * parts : 0, n > 1 ? incx * parts : 0, 1}};
}

}  // namespace etl_like::detail
