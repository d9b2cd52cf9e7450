// Checks of the raw pointers and increments that BLAS-style calls take.
#include "etl_like/primitives/raw_arguments.hpp"

#include <string>

namespace etl_like::detail {

void throw_bad_pointer(const char* operation, const char* argument, const char* problem) {
  throw std::invalid_argument(std::string(operation) + ": " + argument + " " + problem);
}

void check_reach(const char* operation, extents_ref shape, extents_ref strides, std::size_t element_bytes) {
  checked_count(operation, shape, element_bytes);
  index_t reach = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] <= 1) continue;
    const index_t bytes = static_cast<index_t>(element_bytes) * (strides[axis] < 0 ? -1 : 1);
    index_t step = 0;
    if (__builtin_mul_overflow(strides[axis], bytes, &step) || __builtin_mul_overflow(step, shape[axis], &step) ||
        __builtin_add_overflow(reach, step, &reach)) {
      throw_shape_error(operation, "the sizes {} with the increments {} reach past any memory", shape, strides);
    }
  }
}

}  // namespace etl_like::detail
