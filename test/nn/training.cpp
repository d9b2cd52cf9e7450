// Embeddings, optimisers, clipping, and layers that learn.
#include <numeric>

#include "nn/support.hpp"

namespace nn_test {
namespace {

template <class T>
using parameters = std::vector<nn::parameter<T, suite::space>>;

TEST_CASE("embedding") {
  const tensor<int, 2> indices{{3, 0, 3}, {1, 3, 0}};
  check_layer<2>(
      "embedding", {{5, 2}}, [=](const auto& w) { return nn::embedding(indices, w); },
      [=](const auto& dy, const auto& w) { return nn::embedding_backward(dy, indices, w); });

  const tensor<float, 2> table(3, 2);
  CHECK_THROWS_WITH_AS(el::eval(nn::embedding(indices, table)), "embedding: index 3 is outside [0, 3)",
                       el::index_error);
  CHECK_THROWS_WITH_AS(el::eval(nn::embedding(tensor<int, 2>{{-1}}, table)), "embedding: index -1 is outside [0, 3)",
                       el::index_error);
  CHECK_THROWS_WITH_AS(el::eval(nn::embedding_backward(tensor<float, 3>(2, 3, 2), indices, table)),
                       "embedding_backward: index 3 is outside [0, 3)", el::index_error);
  check_values(nn::embedding_backward(tensor<float, 3>(0, 3, 2), tensor<int, 2>(0, 3), table), {0, 0, 0, 0, 0, 0});
}

TEST_CASE("the scatter-add has the bits of a serial loop") {
  constexpr index_t count = 3000, rows = 37, width = 19;
  el::tensor<int, 2> indices(1, count);
  el::tensor<float, 2> expected(rows, width);
  const auto dy = patterned<float>(0, 1, count, width);
  const auto terms = suite::fetch(dy);
  for (index_t i = 0; i < count; ++i) {
    const index_t row = indices(0, i) = static_cast<int>(i * i % rows);
    for (index_t j = 0; j < width; ++j) expected(row, j) += terms(0, i, j);
  }
  check_values(nn::embedding_backward(dy, suite::upload(indices), tensor<float, 2>(rows, width)),
               {expected.begin(), expected.end()});
}

template <class Optimizer, class T>
void check_steps(const std::string& name, const decltype(Optimizer::options)& options) {
  INFO(name);
  auto value = patterned<T>(0, 2, 3), grad = value;
  Optimizer optimizer({{value, grad}}, options);
  for (int step = 1; step <= 3; ++step) {
    const auto next = patterned<T>(step, 2, 3);
    grad = next;
    optimizer.step();
  }
  check_close(to_array(value), fixture(name), tolerance<T>);
}

TEST_CASE_TEMPLATE("optimisers take PyTorch's steps", T, float, double) {
  using sgd = nn::sgd<T, suite::space>;
  using adam = nn::adam<T, suite::space>;
  check_steps<sgd, T>("sgd", {});
  check_steps<sgd, T>("momentum", {.lr = 0.1, .momentum = 0.9, .weight_decay = 0.01});
  check_steps<sgd, T>("nesterov", {.lr = 0.1, .momentum = 0.9, .nesterov = true});
  check_steps<adam, T>("adam", {});
  check_steps<adam, T>("tuned_adam", {.lr = 0.1, .beta1 = 0.8, .beta2 = 0.9, .eps = 0.01, .weight_decay = 0.05});
  CHECK_THROWS_AS(sgd({}, {.lr = -1}).step(), std::invalid_argument);
  CHECK_THROWS_AS(adam({}, {.beta2 = 1}).step(), std::invalid_argument);
}

TEST_CASE_TEMPLATE("gradient clipping", T, float, double) {
  tensor<T, 1> first(2), first_grad{3, -4};
  tensor<T, 2> second(1, 1), second_grad{{12}};
  const parameters<T> both{{first, first_grad}, {second, second_grad}};
  CHECK(nn::clip_grad_norm(both, 20) == 13);
  check_values(first_grad, {3, -4});
  CHECK(nn::clip_grad_norm(both, 6.5) == 13);
  check_values(first_grad, {1.5, -2}, 1e-6);
  check_values(second_grad, {6}, 1e-6);
  nn::clip_grad_value(both, 1.75);
  check_values(first_grad, {1.5, -1.75}, 1e-6);
  CHECK_THROWS_AS(nn::clip_grad_norm(both, -1), std::invalid_argument);
  tensor<T, 1> longer(3);
  CHECK_THROWS_AS((parameters<T>{{first, longer}}), el::shape_error);
}

TEST_CASE("gradients whose squares are out of range are clipped and not cleared") {
  for (const int exponent : {700, -700}) {
    const double unit = std::ldexp(1.0, exponent);
    tensor<double, 1> first(2), first_grad{3 * unit, -4 * unit}, second(1), second_grad{12 * unit};
    const double norm = nn::clip_grad_norm(parameters<double>{{first, first_grad}, {second, second_grad}}, 13);
    CHECK(norm / unit == doctest::Approx(13));
    check_values(first_grad / std::min(unit, 1.0), {3, -4}, 1e-12);
  }
}

TEST_CASE("layers start uniform within 1 / sqrt(inputs)") {
  const nn::dense_layer<float, suite::space> dense(100, 30, el::seed{1});
  const auto weights = to_array(dense.weight).values;
  const auto [least, most] = std::minmax_element(weights.begin(), weights.end());
  // 3000 draws leave a gap of 7e-5 at each end, on average.
  CHECK((-0.1F <= *least && *least < -0.0995));
  CHECK((0.0995 < *most && *most <= 0.1F));
  CHECK(to_array(dense.bias).values[0] != weights[0]);
  CHECK_THROWS_WITH_AS((nn::conv2d_layer<float, suite::space>(3, 4, {1, 1}, el::seed{1}, {.groups = 2})),
                       "conv2d: 2 groups cannot share 3 input and 4 output channels equally", el::shape_error);
}

TEST_CASE("a convolution and a dense layer fit a batch") {
  nn::conv2d_layer<float, suite::space> conv(1, 2, {3, 3}, el::seed{1}, {.padding = {1, 1}});
  nn::dense_layer<float, suite::space> dense(32, 3, el::seed{2});
  nn::adam<float, suite::space> first(conv.parameters(), {.lr = 0.03}), second(dense.parameters(), {.lr = 0.03});
  const auto x = patterned<float>(0, 6, 1, 4, 4);
  const auto target = patterned<float>(1, 6, 3);
  const array start = to_array(conv.weight);
  tensor<float, 2> error;
  for (int step = 0; step < 25; ++step) {
    tensor<float, 4> features = el::stop_gradient(conv.forward(x));
    const auto flat = el::reshape(features, 6, 32);
    error = el::stop_gradient(dense.forward(flat)) - target;
    const tensor<float, 2> d_flat = dense.backward(error, flat);
    conv.backward(el::reshape(d_flat, features.shape()), x);
    first.step();
    second.step();
  }
  const auto squares = [](const array& a) {
    return std::inner_product(a.values.begin(), a.values.end(), a.values.begin(), 0.0);
  };
  CHECK(squares(to_array(error)) < squares(to_array(target)) / 10);
  CHECK(to_array(conv.weight).values != start.values);
}

}  // namespace
}  // namespace nn_test
