// A formula beside a loop. Copy this file, change both, and run `scripts/benchmark YOUR_FILE.cpp`.
#include "engine/race.hpp"

constexpr el::index_t n = 2000, m = 500;

bench::contest row_lengths() {
  return bench::race([](auto& y, auto& x) { y = el::sqrt(el::sum<1>(x * x)); },
                     [](float* y, const float* x) {
                       for (el::index_t i = 0; i < n; ++i) {
                         float total = 0;
                         for (el::index_t j = 0; j < m; ++j) total += x[i * m + j] * x[i * m + j];
                         y[i] = std::sqrt(total);
                       }
                     },
                     el::tensor<float, 1>(n), bench::between<float>(-1, 1, n, m));  // y, and x from -1 to 1
}

const bench::rows mine("My formulas", {{"Lengths of rows", row_lengths}});
