// Runs every test case on every rank.
#include <mpi.h>

#include "support/run.hpp"

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const int result = suite::run(argc, argv);
  MPI_Finalize();
  return result;
}
