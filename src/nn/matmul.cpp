// Checks matrix products, and cuts them into tiles for TBB's threads.
#include "etl_like/nn/matmul.hpp"

#include "blas.hpp"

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

product describe_product(dtype type, const strided& a, const strided& b, void* result, extents_ref shape) {
  const auto stride = [](const strided& x, std::size_t back) {
    return back <= x.shape.size() && x.shape[x.shape.size() - back] != 1 ? x.strides[x.shape.size() - back] : 0;
  };
  const index_t m = shape[shape.size() - 2], n = shape.back(), k = a.shape.back();
  if (std::max({m, n, k}) > largest_blas_extent) {
    throw_shape_error("matmul", "{} by {} has an extent of 2^31 or more, which BLAS cannot count", a.shape, b.shape);
  }
  product p{type,
            m,
            n,
            k,
            {a.data, stride(a, 2), stride(a, 1), {}},
            {b.data, stride(b, 2), stride(b, 1), {}},
            {result, n, 1, {}}};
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

namespace cpu {
namespace {

// BLAS copies both operands of each tile, so a product is cut no finer than it takes to feed the threads.
struct product_tiles {
  static constexpr index_t longest_side = 1024, least_side = 128, enough_tiles = 16, side_multiple = 16;

  index_t height, width, down = 1, across = 1;

  explicit product_tiles(const product& p) : height(p.m), width(p.n) {
    while (true) {
      const bool worthwhile = static_cast<double>(height * width) * static_cast<double>(p.k) >= 2 * task_multiplies;
      const index_t tiles = p.batch_size() * down * across;
      // Rows go first, so that a thread writes the stretch of the result that it will read in the next formula.
      index_t& side = height > width || (tiles == 1 && height >= 2 * least_side) ? height : width;
      const bool wanted = side > longest_side || (tiles < enough_tiles && side >= (tiles == 1 ? 1 : 4) * least_side);
      if (!worthwhile || !wanted) return;
      side = (side + 2 * side_multiple - 1) / (2 * side_multiple) * side_multiple;
      down = (p.m + height - 1) / height;
      across = (p.n + width - 1) / width;
    }
  }
};

template <class T>
void multiply_tiles(const product& p) {
  const product_tiles tiles(p);
  const auto run = [&](index_t begin, index_t end) {
    product tile = p;
    for (index_t job = begin; job < end; ++job) {
      const index_t place = job / (tiles.down * tiles.across);
      const index_t top = job / tiles.across % tiles.down * tiles.height, left = job % tiles.across * tiles.width;
      tile.m = std::min(tiles.height, p.m - top);
      tile.n = std::min(tiles.width, p.n - left);
      tile.a.data = p.matrix<const T>(p.a, place) + top * p.a.row;
      tile.b.data = p.matrix<const T>(p.b, place) + left * p.b.column;
      tile.c.data = p.matrix<T>(p.c, place) + top * p.c.row + left;
      gemm(tile);
    }
  };
  const index_t jobs = p.batch_size() * tiles.down * tiles.across;
  if (static_cast<double>(p.batch_size() * p.m * p.n) * static_cast<double>(p.k) < 2 * task_multiplies)
    return run(0, jobs);
  parallel_for(jobs, run);
}

}  // namespace

void multiply(const product& p) {
  const serial_blas serial;
  visit_dtype(p.type, [&]<class T>(std::type_identity<T>) {
    if constexpr (multiplies<host, T>) multiply_tiles<T>(p);
  });
}

}  // namespace cpu
}  // namespace etl_like::detail
