// How the threads of matvec.hpp's kernel share a matrix.
#pragma once

#include "etl_like/plan/product.hpp"

namespace etl_like::detail::device {

// A *slot* is the outputs that share packs, and a group of threads shares out a slot's packs.
struct matvec_grid {
  index_t slots, packs;
  int group_log2, stride_log2;  // of the threads in a group, and of their distance apart
  unsigned blocks;              // for each matrix of the batch; 0 if one launch cannot hold them
  bool is_starved;              // Processors stand idle while a few threads take long sums.
};

// `adjacent` slots lie side by side in memory. If that is 1, each slot's own packs do.
matvec_grid spread_matvec(index_t batch, index_t slots, index_t packs, index_t adjacent);

// Whether every matrix of an operand, and every one of its `lines` that lie `between` elements apart, starts a pack.
bool starts_packs(const product& p, const matrix_batch<const void>& operand, index_t element_bytes, index_t lines,
                  index_t between);

}  // namespace etl_like::detail::device
