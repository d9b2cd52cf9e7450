// Times a product followed by a formula, with the product on TBB's threads (matmul) and on BLAS's own (plain CBLAS).
#include <cblas.h>

#include <chrono>
#include <cstdio>
#include <etl_like/nn.hpp>
#include <thread>

namespace el = etl_like;

namespace {

// The best of several runs of about 0.1 s each, in microseconds a step.
template <class Step>
double time_of(const Step& step) {
  using clock = std::chrono::steady_clock;
  std::this_thread::sleep_for(std::chrono::milliseconds(300));  // idle threads of either pool spin for a while
  double best = HUGE_VAL;
  for (int run = 0; run < 5; ++run) {
    const auto start = clock::now();
    int steps = 0;
    for (; clock::now() - start < std::chrono::milliseconds(100); ++steps) step();
    best = std::min(best, std::chrono::duration<double, std::micro>(clock::now() - start).count() / steps);
  }
  return best;
}

}  // namespace

int main() {
  std::puts("m x k x n           alone: matmul    CBLAS   with GELU: matmul    CBLAS");
  for (const auto& sizes : {std::array{256, 784, 256}, std::array{1024, 256, 1024}, std::array{2048, 2048, 2048}}) {
    const int m = sizes[0], k = sizes[1], n = sizes[2];
    const el::tensor<float, 2> a = el::normal<float>(el::seed{1}, m, k) / k, b = el::normal<float>(el::seed{2}, k, n);
    el::tensor<float, 2> c(m, n);
    const auto on_tbb = [&] { c = el::matmul(a, b); };
    const auto on_blas = [&] {
      cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a.data(), k, b.data(), n, 0, c.data(), n);
    };
    const auto with_formula = [&](const auto& product) {
      return time_of([&] {
        product();
        c = el::nn::gelu(c);
      });
    };
    std::printf("%4d x %4d x %4d  %13.0f %8.0f %19.0f %8.0f\n", m, k, n, time_of(on_tbb), time_of(on_blas),
                with_formula(on_tbb), with_formula(on_blas));
  }
}
