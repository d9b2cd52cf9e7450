// The kernels that the calls of cuBLAS need.
#pragma once

#include "etl_like/plan/product.hpp"

namespace etl_like::detail::device {

// Writes the address of each matrix of a, then of b, then of c.
void list_matrices(const product& p, index_t element_bytes, void** addresses);

// Copies a matrix for each place in p's batch, a row at a time.
void copy_matrices(const product& p, index_t element_bytes, index_t rows, index_t columns,
                   const matrix_batch<const void>& from, const matrix_batch<void>& to);

}  // namespace etl_like::detail::device
