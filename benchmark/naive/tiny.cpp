// The loops for the calls on tiny tensors, whose sizes they too learn at run time.
#include "harness/implementation.hpp"

namespace bench::naive {
namespace {

void add_half(const problem& p) {
  const float *a = p.in(0), *b = p.in(1);
  float* c = p.out(0);
  for (index i = 0, size = p.dims<1>()[0]; i < size; ++i) c[i] = a[i] + 0.5F * b[i];
}

void dot(const problem& p) {
  const float *a = p.in(0), *b = p.in(1);
  float total = 0;
  for (index i = 0, size = p.dims<1>()[0]; i < size; ++i) total += a[i] * b[i];
  *p.out(0) = total;
}

void matmul(const problem& p) {
  const index n = p.dims<2>()[0];
  const float *a = p.in(0), *b = p.in(1);
  float* c = p.out(0);
  for (index i = 0; i < n; ++i) {
    for (index j = 0; j < n; ++j) {
      float total = 0;
      for (index k = 0; k < n; ++k) total += a[i * n + k] * b[k * n + j];
      c[i * n + j] = total;
    }
  }
}

void centre_rows(const problem& p) {
  const auto [rows, width] = p.dims<2>();
  const float* x = p.in(0);
  float* y = p.out(0);
  for (index i = 0; i < rows; ++i, x += width, y += width) {
    float total = 0;
    for (index j = 0; j < width; ++j) total += x[j];
    for (index j = 0; j < width; ++j) y[j] = x[j] - total / static_cast<float>(width);
  }
}

const registration registered("naive",
                              {{"add_half", add_half}, {"dot", dot}, {"matmul", matmul}, {"centre_rows", centre_rows}});

}  // namespace
}  // namespace bench::naive
