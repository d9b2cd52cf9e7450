// The GPU library's kernels over all of a model's gradients, for float and double. None makes the host wait.
#pragma once

#include <vector>

#include "etl_like/core/shape.hpp"

namespace etl_like::detail::device {

template <class T>
struct listed_gradient {
  T* data;
  index_t size;
  bool may_be_unused = false;  // Its zeros stay zeros.
};

template <class T>
struct gradient_list {
  std::vector<listed_gradient<T>> arrays;

  void clear() const;
  // Writes the norm before clipping to device memory.
  void clip_norm(double max_norm, T* norm) const;
  void clip_values(T limit) const;
  // Sets each one's flag, in device memory, to whether it has any element but 0.
  void find_used(int* flags) const;
};

}  // namespace etl_like::detail::device
