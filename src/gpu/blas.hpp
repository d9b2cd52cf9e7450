// The kernel that the calls of cuBLAS need.
#pragma once

#include "etl_like/plan/product.hpp"

namespace etl_like::detail::device {

// Writes the address of each matrix of a, then of b, then of c.
void list_matrices(const product& p, index_t element_bytes, void** addresses);

}  // namespace etl_like::detail::device
