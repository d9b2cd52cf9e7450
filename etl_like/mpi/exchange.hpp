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
  dtype input;
  std::size_t state_bytes;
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

// Merges `from` into `into`, `count` states each.
using merge_function = std::function<void(void* into, const void* from, index_t count)>;

// Collective. Replaces each state by the merge, in rank order, of every rank's.
void merge_states(MPI_Comm ranks, void* states, index_t count, std::size_t state_bytes, const merge_function& merge);

}  // namespace etl_like::detail::mpi
