// The layout of a packed weight.
#include "etl_like/product/packed.hpp"

namespace etl_like::detail {

index_t packed_strides(extents_ref shape, bool column_major, std::size_t element_bytes, std::span<index_t> strides) {
  // Shorter lines would grow by more than an eighth.
  constexpr index_t least_padded_lines = 16;
  const index_t line = cpu::cache_line / static_cast<index_t>(element_bytes);
  index_t stride = 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = column_major ? i : shape.size() - 1 - i;
    if (i == 1 && shape.size() == 2 && stride >= least_padded_lines * line)
      stride = (cpu::ceil_divide(stride, line) | 1) * line;
    strides[axis] = stride;
    stride *= std::max<index_t>(shape[axis], 1);
  }
  return checked_count("packed", shape) == 0 ? 0 : stride;
}

}  // namespace etl_like::detail
