// A kernel of your own that calls the warp sums: each warp takes the dot product of one row with a vector.
#include <cmath>
#include <cstdio>
#include <etl_like/gpu.hpp>

namespace el = etl_like;
namespace warp = el::gpu::warp;

__global__ void row_dots(const float* matrix, const float* vector, int rows, int columns, float* exact,
                         float* rounded) {
  // A warp has 32 or 64 lanes, so the kernel asks. The block's size is a multiple of both.
  const int warps = static_cast<int>(gridDim.x * blockDim.x) / warp::size();
  const int this_warp = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x) / warp::size();
  for (int row = this_warp; row < rows; row += warps) {
    float partial = 0;
    for (int column = warp::lane(); column < columns; column += warp::size()) {
      partial += matrix[row * columns + column] * vector[column];
    }
    const float by_shuffles = warp::sum(partial);
    const float by_matrix_unit = warp::sum<el::half, warp::method::tensor_core, float>(partial);
    if (warp::lane() == 0) {
      exact[row] = by_shuffles;
      rounded[row] = by_matrix_unit;
    }
  }
}

int main() {
  if (el::gpu::device_count() == 0) {
    std::puts("There is no GPU, so nothing was run.");
    return 77;
  }
  const int rows = 8, columns = 1000;
  const el::tensor<float, 2> matrix = el::uniform<float>(el::seed{1}, rows, columns);
  const el::tensor<float, 1> vector = el::uniform<float>(el::seed{2}, columns);
  const el::tensor<float, 1> expected = el::sum<1>(matrix * vector);

  const auto device_matrix = el::gpu::to_device(matrix);
  const auto device_vector = el::gpu::to_device(vector);
  el::gpu::tensor<float, 1> device_exact(rows), device_rounded(rows);
  row_dots<<<2, 128, 0, el::gpu::current_stream()>>>(device_matrix.data(), device_vector.data(), rows, columns,
                                                     device_exact.data(), device_rounded.data());
  const auto exact = el::gpu::to_host(device_exact);
  const auto rounded = el::gpu::to_host(device_rounded);

  bool agree = true;
  std::puts("     CPU  shuffles  matrix unit (half)");
  for (int row = 0; row < rows; ++row) {
    std::printf("%8.3f  %8.3f  %8.3f\n", expected(row), exact(row), rounded(row));
    agree =
        agree && std::abs(exact(row) / expected(row) - 1) < 1e-5F && std::abs(rounded(row) / expected(row) - 1) < 1e-3F;
  }
  return agree ? 0 : 1;
}
