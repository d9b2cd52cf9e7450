// Reducing a variable across ranks must not compile.
#include "etl_like/grad.hpp"
#include "etl_like/mpi.hpp"

float total(const etl_like::variable<float, 1>& w) {
#if CASE == 1  // expect: write el::stop_gradient
  return etl_like::mpi::all_reduce(MPI_COMM_WORLD, etl_like::sum(w));
#else
  return etl_like::mpi::all_reduce(MPI_COMM_WORLD, etl_like::sum(w.value()));
#endif
}
