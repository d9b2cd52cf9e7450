// The messages of all_reduce, on plain bytes.
#pragma once

#include <mpi.h>

#include <exception>
#include <functional>

#include "etl_like/core/shape.hpp"

/// Reductions across MPI ranks.
namespace etl_like::mpi {

/// An MPI call failed, or another rank could not do its part.
struct error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace etl_like::mpi

namespace etl_like::detail::mpi {

// What a rank is about to reduce.
struct shard {
  const char* reducer;
  index_t ddof;
  dtype input;
  std::size_t state_bytes, result_bytes;
  axis_set axes;
  extents_ref shape;
  bool has_flat_indices;
  std::exception_ptr failure;  // from reducing it
};

// Elements behind each result.
struct counts {
  index_t before, total;  // on lower ranks, and on all
};

// Collective. Either every rank returns, or every rank throws.
counts agree(MPI_Comm ranks, const shard& own);

// A reducer's last two steps, on `count` results at a time.
struct combiner {
  std::size_t state_bytes, result_bytes;
  std::function<void(void* states, const void* others, index_t count)> merge;
  std::function<void(void* results, const void* states, index_t count)> finish;
};

// Collective. Gives every rank each result, finished from the merge of all ranks' states in rank order.
void combine(MPI_Comm ranks, const combiner& steps, const void* states, void* results, index_t count);

}  // namespace etl_like::detail::mpi
