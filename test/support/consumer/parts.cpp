// Needs the layers, sorting, LAPACK, FFTW and MPI, so it links only if the optional parts' pkg-config files are right.
#include <etl_like/fft.hpp>
#include <etl_like/linalg.hpp>
#include <etl_like/mpi.hpp>
#include <etl_like/nn.hpp>

namespace el = etl_like;

int main() {
  const el::tensor<float, 2> m{{1, 2}, {3, 4}};
  const el::tensor<float, 2> product = el::sort(el::matmul(m, m));
  try {
    el::mpi::all_reduce(MPI_COMM_WORLD, el::sum(product));
  } catch (const el::mpi::error&) {  // MPI was never started
    return product(1, 1) == 22 && el::linalg::det(m).item() < 0 && el::fft::rfft(m)(0, 0).item() == 3.F ? 0 : 1;
  }
  return 1;
}
