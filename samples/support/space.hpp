// The memory space that a sample works in: the GPU's, if a GPU's compiler builds it.
#pragma once

#include <etl_like/gpu.hpp>

namespace samples {

using space = std::conditional_t<ETL_LIKE_GPU_KERNELS, etl_like::gpu::device, etl_like::host>;

// A tensor or view of the host's, in Space.
template <class Space, etl_like::expression E>
auto placed(const E& values) {
  if constexpr (Space::is_host) {
    return values;
  } else {
    return etl_like::gpu::to_device(values);
  }
}

template <etl_like::expression E>
auto on_host(const E& values) {
  if constexpr (E::space::is_host) {
    return etl_like::eval(values);
  } else {
    return etl_like::gpu::to_host(values);
  }
}

}  // namespace samples
