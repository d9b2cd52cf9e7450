// Products as stages of the one program.
#include "nn/support.hpp"
#include "support/plans.hpp"

namespace nn_test {
namespace {

using matrix = tensor<float, 2>;
using suite::stages_named;

TEST_CASE("six residual blocks run six products") {
  const matrix x{{1, 0}}, w{{1, 1}, {0, 1}};
  const auto block = [&](const auto& h) { return h + el::matmul(h, w); };
  const auto lazy = block(block(block(block(block(block(x))))));
  CHECK(stages_named(el::explain(lazy), "matmul") == 6);
  // (I + w) to the power n is [[2^n, n 2^(n - 1)], [0, 2^n]].
  check_values(lazy, {64, 192});

  el::formula<float, 2, suite::space> grown = x;
  for (int level = 0; level < 20; ++level) grown = block(grown);
  CHECK(stages_named(el::explain(grown), "matmul") == 20);
  check_values(grown, {1 << 20, 20 << 19});
}

TEST_CASE("what a product and its surroundings share is computed once") {
  const matrix x{{1, 2}, {3, 6}};
  const auto m = el::mean<0>(x, el::keepdims);
  const auto e = el::matmul(x - m, x) + m + el::matmul(x - m, x);
  const el::explanation plan = el::explain(e);
  CHECK(stages_named(plan, "mean") == 1);
  CHECK(stages_named(plan, "matmul") == 1);
  check_values(e, {-12, -24, 16, 32});
}

TEST_CASE("a product inside and outside a formula is computed once") {
  const matrix x{{0, 0}, {0, 0}}, w{{1, 2}, {3, 4}};
  const auto e = el::exp(x);
  const auto product = el::matmul(e * 2, w);
  const el::formula<float, 2, suite::space> same = product, other = el::matmul(e * 3, w);
  CHECK(stages_named(el::explain(product + e + same + other), "matmul") == 2);
  check_values(product + e + same + other, {29, 43, 29, 43});
}

TEST_CASE("a bad label is found before a product is written") {
  const matrix x{{1, 2}, {3, 4}};
  matrix y{{7, 7}, {7, 7}};
  tensor<float, 0> loss;
  CHECK_THROWS_AS((el::tie(y, loss) = std::tuple{el::matmul(x, x), nn::cross_entropy(x, tensor<int, 1>{0, 2})}),
                  el::index_error);
  check_values(y, {7, 7, 7, 7});
}

}  // namespace
}  // namespace nn_test
