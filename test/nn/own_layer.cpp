// The layer that docs/layers.md walks through.
#include "nn/support.hpp"

namespace nn_test {
namespace {

template <el::expression X, el::expression A>
auto snake(const X& x, const A& alpha) {
  const auto a = el::along<1, X::rank>(alpha);
  return x + el::square(el::sin(a * x)) / a;
}

template <el::expression DY, el::expression X, el::expression A>
auto snake_backward(const DY& dy, const X& x, const A& alpha) {
  const auto a = el::along<1, X::rank>(alpha);
  const auto slope = el::sin(2 * a * x);
  const auto by_alpha = (x * slope - el::square(el::sin(a * x)) / a) / a;
  return std::tuple{dy * (1 + slope), el::bias_batch_sum(dy * by_alpha)};
}

TEST_CASE("snake") { check_layer<3, 1>("snake", {{2, 3, 2}, {3}}, FUNCTION(snake), FUNCTION(snake_backward)); }

TEST_CASE("snake learns its frequencies") {
  using space = suite::space;
  const auto x = patterned<float>(0, 4, 3, 8);
  const tensor<float, 3> target = snake(x, tensor<float, 1>{0.8F, 1.1F, 1.25F});

  el::tensor<float, 1, space> alpha{1, 1, 1}, d_alpha(3);
  el::tensor<float, 3, space> y, dy, dx;
  el::nn::sgd<float, space> optimizer({{alpha, d_alpha}}, {.lr = 0.3, .momentum = 0.5});
  for (int step = 0; step < 60; ++step) {
    y = snake(x, alpha);
    dy = el::nn::mse_loss_backward(y, target);
    el::tie(dx, d_alpha) = snake_backward(dy, x, alpha);
    optimizer.step();
  }
  check_values(alpha, {0.8, 1.1, 1.25}, 1e-3);
}

}  // namespace
}  // namespace nn_test
