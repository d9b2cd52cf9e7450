// Matrix products on the GPU. A few vectors have a kernel of their own. Any other product goes to the vendor's BLAS
// where that suits it, and else to a tiled kernel.
#pragma once

#include <algorithm>

#include "etl_like/gpu/matvec.hpp"

namespace etl_like::detail::device {

// False, with no result written, if the library was built without cuBLAS, or the product is better done here.
bool vendor_multiply(const product& p);

// A block computes a square tile of c. It stages slabs of a and b in shared memory, and each thread keeps a few rows
// and columns of the tile in registers. Every sum runs along k in order. The types are those of device code.
template <class Stored, class A, class B>
struct gemm_body {
  static constexpr int lattice = 16, per_thread = 4, tile = lattice * per_thread, slab = 16;
  static constexpr int max_threads = lattice * lattice;
  static constexpr int pitch = tile + 1;  // so that writing along k meets every bank
  using number = compute_t<Stored>;
  static constexpr std::size_t shared_bytes = sizeof(number) * 2 * slab * pitch;

  product p;
  index_t down, across, jobs;

  ETL_LIKE_DEVICE void operator()() const {
    for (index_t job = block_index(); job < jobs; job += grid_blocks()) {
      compute(job / (down * across), job / across % down * tile, job % across * tile);
    }
  }

  ETL_LIKE_DEVICE void compute(index_t place, index_t top, index_t left) const {
    auto* const of_a = static_cast<number*>(shared_memory());
    auto* const of_b = of_a + slab * pitch;
    const A* const a = p.matrix<const A>(p.a, place) + top * p.a.row;
    const B* const b = p.matrix<const B>(p.b, place) + left * p.b.column;
    const int row = thread_index() / lattice, column = thread_index() % lattice;

    number total[per_thread][per_thread] = {};
    for (index_t k = 0; k < p.k; k += slab) {
      stage(of_a, a + k * p.a.column, p.m - top, p.a.row, p.k - k, p.a.column);
      stage(of_b, b + k * p.b.row, p.n - left, p.b.column, p.k - k, p.b.row);
      sync_block();
      for (int at = 0; at < slab * pitch; at += pitch) {
        ETL_LIKE_UNROLL
        for (int i = 0; i < per_thread; ++i) {
          ETL_LIKE_UNROLL
          for (int j = 0; j < per_thread; ++j) {
            total[i][j] = total[i][j] + of_a[at + row + i * lattice] * of_b[at + column + j * lattice];
          }
        }
      }
      sync_block();
    }

    Stored* const c = p.matrix<Stored>(p.c, place);
    ETL_LIKE_UNROLL
    for (int i = 0; i < per_thread; ++i) {
      ETL_LIKE_UNROLL
      for (int j = 0; j < per_thread; ++j) {
        const index_t y = top + row + i * lattice, x = left + column + j * lattice;
        if (y >= p.m || x >= p.n) continue;
        Stored& result = c[y * p.c.row + x];
        result = p.accumulate ? total[i][j] + number(result) : total[i][j];
      }
    }
  }

  // Copies `tile` lines of `slab` elements, with zeros past the matrix. Neighbouring threads read adjacent elements.
  template <class From>
  static ETL_LIKE_DEVICE void stage(number* to, const From* from, index_t lines, index_t between, index_t length,
                                    index_t within) {
    for (int i = thread_index(); i < tile * slab; i += max_threads) {
      const int line = within == 1 ? i / slab : i % tile, k = within == 1 ? i % slab : i / tile;
      to[k * pitch + line] =
          line < lines && k < length ? number(compute_t<From>(from[line * between + k * within])) : number(0);
    }
  }
};

template <class T>
using device_element_t = std::conditional_t<complex_number<T>, compute_t<T>, T>;

// Operands of another type than the result's are widened as they are staged.
template <class T, class A = T, class B = T>
void multiply(const product& p) {
  const auto by_vendor = [&] { return std::same_as<A, T> && std::same_as<B, T> && vendor_multiply(p); };
  if (multiply_vectors<T, A, B>(p, by_vendor) || multiply_vectors<T, B, A>(p.transposed(), by_vendor) || by_vendor())
    return;
  using body = gemm_body<device_element_t<T>, device_element_t<A>, device_element_t<B>>;
  const index_t down = (p.m + body::tile - 1) / body::tile, across = (p.n + body::tile - 1) / body::tile;
  const index_t jobs = p.batch_size() * down * across;
  launch(body{p, down, across, jobs}, static_cast<unsigned>(std::min(jobs, tuning::max_blocks)), body::max_threads,
         body::shared_bytes);
}

}  // namespace etl_like::detail::device
