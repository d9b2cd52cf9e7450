// The layer that docs/layers.md walks through.
#include "nn/support.hpp"

namespace nn_test {
namespace {

template <el::expression X, el::expression A>
auto snake(const X& x, const A& alpha) {
  const auto a = el::along<1, X::rank>(alpha);
  return x + el::square(el::sin(a * x)) / a;
}

TEST_CASE("snake") { check_layer<3, 1>("snake", {{2, 3, 2}, {3}}, FUNCTION(snake), derived(FUNCTION(snake))); }

TEST_CASE("snake learns its frequencies") {
  using space = suite::space;
  const auto x = patterned<float>(0, 4, 3, 8);
  const tensor<float, 3> target = snake(x, tensor<float, 1>{0.8F, 1.1F, 1.25F});

  const el::variable<float, 1, space> alpha{1, 1, 1};
  el::nn::sgd<float, space> optimizer({alpha}, {.lr = 0.3, .momentum = 0.5});
  for (int step = 0; step < 60; ++step) {
    const el::variable<float, 0, space> loss = el::nn::mse_loss(snake(x, alpha), target);
    loss.backward();
    optimizer.step();
    optimizer.zero_grad();
  }
  check_values(alpha, {0.8, 1.1, 1.25}, 1e-3);
}

}  // namespace
}  // namespace nn_test
