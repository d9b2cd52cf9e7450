// An array of any type and layout, for the compiled library. Its shape and strides are those of a view, and borrowed.
#pragma once

#include "etl_like/core/shape.hpp"

namespace etl_like::detail {

struct erased_array {
  const void* data;
  dtype type;
  extents_ref shape, strides;

  // Only a result is written.
  void* writable() const { return const_cast<void*>(data); }
};

template <class View>
erased_array erased(const View& x) {
  return {x.data(), dtype_of<typename View::value_type>, x.shape(), x.strides()};
}

// Throws index_error unless each index is in [-extent, extent).
void check_host_indices(const char* operation, const erased_array& indices, int axis, index_t extent);

}  // namespace etl_like::detail
