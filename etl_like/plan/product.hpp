// A batch of matrix products, described in the same way to cuBLAS and the library's own kernels.
#pragma once

#include <limits>
#include <utility>

#include "etl_like/core/config.hpp"
#include "etl_like/core/erased_array.hpp"

namespace etl_like::detail {

// BLAS counts in int.
inline constexpr index_t largest_blas_extent = std::numeric_limits<int>::max();

// Strides count elements.
template <class Void>
struct matrix_batch {
  Void* data;
  index_t row, column;
  index_t batch[max_rank];
};

// c[m, n] = a[m, k] · b[k, n] for each index of the batch. No extent is 0, `blas_layout` accepts a and b, and c's
// column stride is 1.
struct product {
  dtype type;
  index_t m, n, k;
  matrix_batch<const void> a, b;
  matrix_batch<void> c;
  bool accumulate = false;  // add to c
  int batch_rank = 0;
  index_t batch_shape[max_rank] = {};

  // Adds an innermost batch axis, merged into the one before if strides allow.
  void add_batch_axis(index_t extent, index_t a_stride, index_t b_stride, index_t c_stride) {
    if (extent == 1) return;
    int last = batch_rank - 1;
    if (last < 0 || a.batch[last] != a_stride * extent || b.batch[last] != b_stride * extent ||
        c.batch[last] != c_stride * extent) {
      last = batch_rank++;
      batch_shape[last] = 1;
    }
    batch_shape[last] *= extent;
    a.batch[last] = a_stride;
    b.batch[last] = b_stride;
    c.batch[last] = c_stride;
  }

  // The same sums, as the product of b's transpose and a's. Its c has a row stride of 1.
  product transposed() const {
    product turned = *this;
    std::swap(turned.m, turned.n);
    std::swap(turned.a, turned.b);
    std::swap(turned.a.row, turned.a.column);
    std::swap(turned.b.row, turned.b.column);
    std::swap(turned.c.row, turned.c.column);
    return turned;
  }

  ETL_LIKE_FN index_t batch_size() const {
    index_t size = 1;
    for (int axis = 0; axis < batch_rank; ++axis) size *= batch_shape[axis];
    return size;
  }

  // Where an operand's matrix starts, from its row-major place in the batch.
  template <class Void>
  ETL_LIKE_FN index_t offset(const matrix_batch<Void>& operand, index_t place) const {
    index_t elements = 0;
    for (int axis = batch_rank; axis-- > 0; place /= batch_shape[axis]) {
      elements += place % batch_shape[axis] * operand.batch[axis];
    }
    return elements;
  }
  template <class T, class Void>
  ETL_LIKE_FN T* matrix(const matrix_batch<Void>& operand, index_t place) const {
    return static_cast<T*>(operand.data) + offset(operand, place);
  }
};

// A matrix as row-major BLAS sees it.
struct blas_matrix {
  bool transposed;
  int leading;  // 0 if BLAS cannot address it
};

inline blas_matrix blas_layout(index_t rows, index_t columns, index_t row, index_t column) {
  const auto leading = [](index_t lines, index_t length, index_t between, index_t within) {
    const index_t step = lines == 1 ? length : between;
    return (length == 1 || within == 1) && length <= step && step <= largest_blas_extent ? static_cast<int>(step) : 0;
  };
  const int plain = leading(rows, columns, row, column);
  return plain > 0 ? blas_matrix{false, plain} : blas_matrix{true, leading(columns, rows, column, row)};
}

// The arguments of a column-major gemm, which computes a row-major c as its transpose: first is b, and second is a.
struct gemm_arguments {
  int rows, columns, depth;
  blas_matrix first, second;
  int result_leading;

  explicit gemm_arguments(const product& p)
      : rows(static_cast<int>(p.n)),
        columns(static_cast<int>(p.m)),
        depth(static_cast<int>(p.k)),
        first(blas_layout(p.k, p.n, p.b.row, p.b.column)),
        second(blas_layout(p.m, p.k, p.a.row, p.a.column)),
        result_leading(static_cast<int>(p.m == 1 ? p.n : p.c.row)) {}
};

// Takes shapes of rank 1 and up. Throws shape_error unless they can be multiplied.
void product_shape(extents_ref a, extents_ref b, std::span<index_t> result);

// The product of two operands of rank 2 and up into a dense result.
product describe_product(const erased_array& a, const erased_array& b, const erased_array& result);

}  // namespace etl_like::detail
