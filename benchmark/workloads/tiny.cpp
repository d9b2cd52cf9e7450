// Operands and answers of the calls on tiny tensors. Each comment reads: inputs -> outputs.
#include "harness/dataset.hpp"

namespace bench {
namespace {

// a, b -> a + 0.5 b
void add_half(dataset& data, const extents& shape) {
  const float *a = data.input(shape), *b = data.input(shape);
  double* c = data.output(shape, 1);
  for (index i = 0; i < shape[0]; ++i) c[i] = a[i] + 0.5 * b[i];
}

// a, b -> their dot product
void dot(dataset& data, const extents& shape) {
  const float *a = data.input(shape), *b = data.input(shape);
  *data.output({}, 1) = exact_sum(0, shape[0], [=](index i) { return double{a[i]} * b[i]; });
}

// a[N, N], b[N, N] -> their matrix product
void matmul(dataset& data, const extents& shape) {
  const index n = shape[0];
  const float *a = data.input(shape), *b = data.input(shape);
  double* c = data.output(shape, 1);
  for (index i = 0; i < n * n; ++i)
    c[i] = exact_sum(0, n, [=](index k) { return double{a[i / n * n + k]} * b[k * n + i % n]; });
}

// x[N, M] -> x less the mean of each row
void centre_rows(dataset& data, const extents& shape) {
  const index width = shape[1];
  const float* x = data.input(shape);
  double* y = data.output(shape, 1);
  for (index i = 0; i < shape[0] * width; ++i)
    y[i] = x[i] - exact_sum(0, width, [=](index k) { return x[i / width * width + k]; }) / static_cast<double>(width);
}

const definitions defined_here{{"add_half", add_half}, {"dot", dot}, {"matmul", matmul}, {"centre_rows", centre_rows}};

}  // namespace
}  // namespace bench
