// Checks matrix products, and describes those that run whole.
#include "etl_like/plan/product.hpp"

#include <algorithm>

namespace etl_like::detail {

void product_shape(extents_ref a, extents_ref b, std::span<index_t> result) {
  if (a.back() != b[b.size() == 1 ? 0 : b.size() - 2]) {
    throw_shape_error("matmul", "cannot multiply {} by {}: the inner extents differ", a, b);
  }
  std::size_t axis = result.size();
  if (b.size() > 1) result[--axis] = b.back();
  if (a.size() > 1) result[--axis] = a[a.size() - 2];
  for (std::size_t back = 3; axis-- > 0; ++back) {
    const index_t p = back <= a.size() ? a[a.size() - back] : 1, q = back <= b.size() ? b[b.size() - back] : 1;
    if (p != q && p != 1 && q != 1) throw_shape_error("matmul", "cannot broadcast the batches of {} and {}", a, b);
    result[axis] = p == 1 ? q : p;
  }
}

product describe_product(const erased_array& a, const erased_array& b, const erased_array& result) {
  const extents_ref shape = result.shape;
  const auto stride = [](const erased_array& x, std::size_t back) {
    return back <= x.shape.size() && x.shape[x.shape.size() - back] != 1 ? x.strides[x.shape.size() - back] : 0;
  };
  const index_t m = shape[shape.size() - 2], n = shape.back(), k = a.shape.back();
  if (std::max({m, n, k}) > largest_blas_extent) {
    throw_shape_error("matmul", "{} by {} has an extent of 2^31 or more, which BLAS cannot count", a.shape, b.shape);
  }
  product p{result.type,
            m,
            n,
            k,
            {a.data, stride(a, 2), stride(a, 1), {}},
            {b.data, stride(b, 2), stride(b, 1), {}},
            {result.writable(), n, 1, {}}};
  index_t between = 1;
  for (const index_t extent : shape) between *= extent;
  for (std::size_t axis = 0; axis + 2 < shape.size(); ++axis) {
    between /= shape[axis];
    p.add_batch_axis(shape[axis], stride(a, shape.size() - axis), stride(b, shape.size() - axis), between);
  }

  // Matrices that share b and follow each other in memory are one taller matrix.
  if (const int last = p.batch_rank - 1; last >= 0 && p.b.batch[last] == 0) {
    const index_t row = m == 1 ? p.a.batch[last] : p.a.row, rows = m * p.batch_shape[last];
    if (p.a.batch[last] == m * row && rows <= largest_blas_extent &&
        blas_layout(rows, k, row, p.a.column).leading > 0) {
      p.m = rows;
      p.a.row = row;
      --p.batch_rank;
    }
  }
  return p;
}

}  // namespace etl_like::detail
