// Layers on the inputs that break their textbook formulas: tails, infinities, constant data and empty axes.
#include "nn/support.hpp"

namespace nn_test {
namespace {

TEST_CASE("gelu keeps its digits far into the tail") {
  const tensor<float, 1> x = el::linspace(-12.F, 12.F, 2401);
  const array arguments = to_array(x), values = to_array(nn::gelu(x));
  double worst = 0;
  for (std::size_t i = 0; i < arguments.values.size(); ++i) {
    const double v = arguments.values[i], wanted = v * std::erfc(-v / std::sqrt(2.0)) / 2;
    // The argument's own last place moves a value in the tail by x squared of its own.
    if (v != 0) worst = std::max(worst, std::abs(values.values[i] / wanted - 1) / (4 + (v < 0 ? v * v : 0)));
  }
  CHECK(worst < 1.2e-7);
  CHECK(to_array(nn::gelu(tensor<float, 1>{-5.5F})).values[0] * 1e7 == doctest::Approx(-1.0444259));
}

TEST_CASE("activations have their limits at the infinities") {
  const auto x = to_tensor<float, 1>({{4}, {-infinity, -3e38, 3e38, infinity}});
  const tensor<float, 1> dy{1, 1, 1, 1};
  const std::vector<double> ramp{0, 0, 3e38F, infinity}, step{0, 0, 1, 1};
  check_values(nn::gelu(x), ramp);
  check_values(nn::gelu_backward(dy, x), step);
  check_values(nn::silu(x), ramp);
  check_values(nn::silu_backward(dy, x), step);
  check_values(nn::leaky_relu(x, 0), ramp);
  check_values(nn::softplus(x, 1, infinity), ramp);
  check_values(nn::softplus(tensor<float, 1>{95, 150}, 1, 200), {95, 150});
}

TEST_CASE("infinite logits that are right cost nothing") {
  const auto logits = to_tensor<float, 1>({{2}, {-infinity, 2}});
  check_values(nn::binary_cross_entropy_with_logits(logits, tensor<float, 1>{0, 1}), {0.063464005}, 1e-7);
  check_values(nn::binary_cross_entropy_with_logits(logits, tensor<float, 1>{1, 1}), {infinity});
  const auto certain = to_tensor<float, 1>({{2}, {infinity, -infinity}});
  check_values(nn::binary_cross_entropy_with_logits(certain, tensor<float, 1>{1, 0}), {0});
}

TEST_CASE("an infinite value stays so in training") {
  auto value = to_tensor<float, 1>({{2}, {-infinity, 1}});
  tensor<float, 1> grad{0, 1};
  nn::sgd<float, suite::space>({{value, grad}}, {.lr = 0.5}).step();
  check_values(value, {-infinity, 0.5});
  nn::adam<float, suite::space>({{value, grad}}, {.lr = 0.25}).step();
  check_values(value, {-infinity, 0.25}, 1e-6);
}

TEST_CASE("constant data normalises to 0") {
  const tensor<float, 1> gamma = el::ones<float>(768), beta(768);
  const tensor<float, 2> row = el::full(77.7F, 1, 768), batch = el::full(54321.1F, 128, 64);
  check_values(nn::layer_norm(row, gamma, beta, 1e-12), std::vector<double>(768));
  check_values(nn::batch_norm_layer<float, suite::space>(64).forward(batch), std::vector<double>(128 * 64));
}

TEST_CASE("softmax over an empty axis is empty") {
  CHECK(to_array(nn::softmax<1>(tensor<float, 2>(3, 0))).shape == extents{3, 0});
  CHECK(to_array(nn::log_softmax<1>(tensor<float, 2>(3, 0))).shape == extents{3, 0});
}

TEST_CASE("a layer of integers keeps its digits in a double program") {
  const tensor<double, 1> y = nn::silu(tensor<int, 1>{1});
  check_values(y, {1 / (1 + std::exp(-1.0))}, 1e-15);
}

TEST_CASE("one number stands for both axes of a window") {
  const auto x = patterned<float>(0, 1, 1, 8, 8), w = patterned<float>(1, 1, 1, 3, 3);
  const auto same = [&](const nn::conv2d_options& one, const nn::conv2d_options& two, index_t side) {
    const array result = to_array(nn::conv2d(x, w, one));
    CHECK(result.shape == extents{1, 1, side, side});
    CHECK(result.values == to_array(nn::conv2d(x, w, two)).values);
  };
  same({.padding = 1}, {.padding = {1, 1}}, 8);
  same({.stride = 2}, {.stride = el::shape_t<2>{2, 2}}, 3);
  same({.dilation = 2}, {.dilation = {{2, 2}}}, 4);
  CHECK(nn::max_pool2d(x, {.kernel = 3, .stride = 2, .padding = 1}).shape() == el::shape_t<4>{1, 1, 4, 4});
  CHECK(nn::avg_pool2d(x, {.kernel = 4}).shape() == el::shape_t<4>{1, 1, 2, 2});
  CHECK(nn::conv2d_layer<float, suite::space>(1, 2, 3, el::seed{1}).weight.shape() == el::shape_t<4>{2, 1, 3, 3});

  // Without names, they come in PyTorch's order.
  same({2, 1}, {.stride = 2, .padding = 1}, 4);
  CHECK(nn::max_pool2d(x, {3}).shape() == el::shape_t<4>{1, 1, 2, 2});
  CHECK(nn::max_pool2d(x, {2, 3}).shape() == el::shape_t<4>{1, 1, 3, 3});
  CHECK(nn::max_pool2d(x, {{2, 2}, {1, 3}}).shape() == el::shape_t<4>{1, 1, 7, 3});
  CHECK(el::tensor<float, 2>(nn::pool2d_options{}.kernel).size() == 4);

  nn::conv2d_options options;
  options.padding[0] = 2;
  el::shape_t<2>& padding = options.padding;
  CHECK(padding == el::shape_t<2>{2, 0});
}

}  // namespace
}  // namespace nn_test
