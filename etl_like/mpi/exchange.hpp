// The messages of all_reduce, on plain bytes.
#pragma once

#include <mpi.h>

#include <exception>
#include <functional>
#include <string_view>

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
  std::string_view reducer;    // its name in messages
  std::string_view user_type;  // tells one user's reducer from another
  index_t ddof = 0;
  dtype input{}, result{};
  std::size_t state_bytes = 0;
  axis_set axes{};
  extents_ref shape;
  bool has_flat_indices = false;
};

// Elements behind each result.
struct counts {
  index_t before, total;  // on lower ranks, and on all
};

// Collective. Either every rank returns, or every rank throws.
counts agree(MPI_Comm ranks, const shard& own);

// Takes the place of `agree` on a rank that has no shard to offer: the others throw, and this one rethrows.
[[noreturn]] void withdraw(MPI_Comm ranks, const std::exception_ptr& failure);

// A reducer's last two steps, on `count` results at a time.
struct combiner {
  std::size_t state_bytes, result_bytes;
  std::function<void(void* states, const void* others, index_t count)> merge;
  std::function<void(void* results, const void* states, index_t count)> finish;
};

// Collective. Gives every rank each result, finished from the merge of all ranks' states in rank order.
void combine(MPI_Comm ranks, const combiner& steps, const void* states, void* results, index_t count);

}  // namespace etl_like::detail::mpi
