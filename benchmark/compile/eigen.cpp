// One softmax in Eigen's Tensor, for timing the compiler. It has threads, as the library's has.
#define EIGEN_USE_THREADS
#include <unsupported/Eigen/CXX11/Tensor>

using matrix = Eigen::Tensor<float, 2, Eigen::RowMajor>;

void softmax(const Eigen::ThreadPoolDevice& device, const matrix& x, matrix& y) {
  const Eigen::IndexList<Eigen::type2index<1>> along_row;
  const Eigen::array<Eigen::Index, 2> column{x.dimension(0), 1}, across{1, x.dimension(1)};
  y.device(device) = (x - x.maximum(along_row).eval().reshape(column).broadcast(across)).exp();
  y.device(device) = y * y.sum(along_row).inverse().eval().reshape(column).broadcast(across);
}
