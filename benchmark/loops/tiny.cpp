// Calls on tiny tensors. The loops too learn their sizes at run time.
#include "engine/race.hpp"

namespace bench {
namespace {

const volatile index_t three = 3, four = 4;

contest add_half() {
  return race([](auto& c, auto& a, auto& b) { c = a + 0.5 * b; },
              [n = three](float* c, const float* a, const float* b) {
                for (index_t i = 0; i < n; ++i) c[i] = a[i] + 0.5F * b[i];
              },
              el::tensor<float, 1>(3), between<float>(0, 1, 3), between<float>(0, 1, 3));
}

contest dot() {
  return race([](auto& y, auto& a, auto& b) { y(0) = el::dot(a, b); },
              [n = three](float* y, const float* a, const float* b) { *y = std::inner_product(a, a + n, b, 0.F); },
              el::tensor<float, 1>(1), between<float>(0, 1, 3), between<float>(0, 1, 3));
}

contest product() {
  return race([](auto& c, auto& a, auto& b) { c = el::matmul(a, b); },
              [n = four](float* c, const float* a, const float* b) {
                for (index_t i = 0; i < n; ++i) {
                  for (index_t j = 0; j < n; ++j) {
                    float total = 0;
                    for (index_t k = 0; k < n; ++k) total += a[i * n + k] * b[k * n + j];
                    c[i * n + j] = total;
                  }
                }
              },
              el::tensor<float, 2>(4, 4), between<float>(0, 1, 4, 4), between<float>(0, 1, 4, 4));
}

contest centre_rows() {
  return race([](auto& y, auto& x) { y = x - el::mean<1>(x, el::keepdims); },
              [n = four](float* y, const float* x) {
                for (index_t i = 0; i < n; ++i, x += n, y += n) {
                  const float mean = std::accumulate(x, x + n, 0.F) / static_cast<float>(n);
                  for (index_t j = 0; j < n; ++j) y[j] = x[j] - mean;
                }
              },
              el::tensor<float, 2>(4, 4), between<float>(0, 1, 4, 4));
}

const rows added("Tiny tensors", {{"`a + 0.5 * b`, 3", add_half},
                                  {"`dot`, 3", dot},
                                  {"`matmul`, 4×4", product},
                                  {"Centre rows, 4×4", centre_rows}});

}  // namespace
}  // namespace bench
