// Bare matrix products.
#include "engine/python.hpp"
#include "engine/race.hpp"

namespace bench {
namespace {

contest product(index_t m, index_t k, index_t n) {
  const auto a = between<float>(-1, 1, m, k), b = between<float>(-1, 1, k, n);
  share(a, b);
  const auto own = [=, c = el::tensor<float, 2>()]() mutable -> auto& { return c = el::matmul(a, b); };
  contest all = compared({giving(ours, own), in_python("PyTorch", "models.peers.product")});
  all.push_back(multiply_adds(static_cast<double>(m * k * n)));
  return all;
}

contest small_products() {
  constexpr index_t count = 1'000'000;
  return race([](auto& c, auto& a, auto& b) { c = el::matmul(a, b); },
              [](auto on, float* __restrict c, const float* a, const float* b) {
                on.each(0, count, [=](index_t item) {
                  for (index_t i = 4 * item; i < 4 * item + 4; ++i) {
                    float totals[4] = {};
                    for (index_t k = 0; k < 4; ++k) {
                      for (index_t j = 0; j < 4; ++j) totals[j] += a[4 * i + k] * b[16 * item + 4 * k + j];
                    }
                    std::copy_n(totals, 4, c + 4 * i);
                  }
                });
              },
              el::tensor<float, 3>(count, 4, 4), between<float>(-1, 1, count, 4, 4),
              between<float>(-1, 1, count, 4, 4));
}

const rows added("Matrix products", {{"1024×384×1536", [] { return product(1024, 384, 1536); }},
                                     {"1024×1536×384", [] { return product(1024, 1536, 384); }},
                                     {"2048×2048×2048", [] { return product(2048, 2048, 2048); }},
                                     {"10^6 of 4×4", small_products}});

}  // namespace
}  // namespace bench
