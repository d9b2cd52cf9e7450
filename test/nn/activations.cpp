// Activations, softmax and dropout.
#include "nn/support.hpp"

namespace nn_test {
namespace {

TEST_CASE("activations and their gradients") {
  check_layer<1>("relu", {{11}}, FUNCTION(nn::relu), FUNCTION(nn::relu_backward));
  check_layer<1>("leaky_relu", {{11}}, FUNCTION(nn::leaky_relu), FUNCTION(nn::leaky_relu_backward));
  check_layer<1>("gelu", {{11}}, FUNCTION(nn::gelu), FUNCTION(nn::gelu_backward));
  check_layer<1>("gelu_tanh", {{11}}, FUNCTION(nn::gelu_tanh), FUNCTION(nn::gelu_tanh_backward));
  check_layer<1>("silu", {{11}}, FUNCTION(nn::silu), FUNCTION(nn::silu_backward));
  check_layer<1>("softplus", {{11}}, FUNCTION(nn::softplus), FUNCTION(nn::softplus_backward));
  check_layer<1>("sigmoid", {{11}}, FUNCTION(nn::sigmoid),
                 [](const auto& dy, const auto& x) { return nn::sigmoid_backward(dy, el::eval(nn::sigmoid(x))); });
  check_layer<1>("tanh", {{11}}, FUNCTION(nn::tanh),
                 [](const auto& dy, const auto& x) { return nn::tanh_backward(dy, el::eval(nn::tanh(x))); });
  check_layer<1>(
      "steep_leaky_relu", {{11}}, [](const auto& x) { return nn::leaky_relu(x, 0.3); },
      [](const auto& dy, const auto& x) { return nn::leaky_relu_backward(dy, x, 0.3); });
  check_layer<1>(
      "sharp_softplus", {{11}}, [](const auto& x) { return nn::softplus(x, 3, 4); },
      [](const auto& dy, const auto& x) { return nn::softplus_backward(dy, x, 3, 4); });
}

TEST_CASE("activations at the edges") {
  const auto x = to_tensor<float, 1>({{4}, {-1000, 0, 1000, not_a_number}});
  const tensor<float, 1> dy{1, 1, 1, 1};
  check_values(nn::relu(x), {0, 0, 1000, not_a_number});
  check_values(nn::relu_backward(dy, x), {0, 0, 1, 1});
  check_values(nn::gelu(x), {0, 0, 1000, not_a_number});
  check_values(nn::gelu_backward(dy, x), {0, 0.5, 1, not_a_number});
  const auto far = to_tensor<float, 1>({{4}, {-infinity, -1e30, 0x1p100, infinity}});
  check_values(nn::gelu_tanh(far), {0, 0, 0x1p100, infinity});
  check_values(nn::gelu_tanh_backward(dy, far), {0, 0, 1, 1});
  check_values(nn::silu(x), {0, 0, 1000, not_a_number});
  check_values(nn::softplus(x), {0, std::log(2), 1000, not_a_number}, 1e-7);
  CHECK_THROWS_WITH_AS(nn::relu_backward(tensor<float, 1>(1), x), "relu_backward: dy has the shape [1], but needs [4]",
                       el::shape_error);
}

TEST_CASE("softmax and its logarithm") {
  check_layer<3>("softmax", {{2, 3, 2}}, FUNCTION(nn::softmax<1>), [](const auto& dy, const auto& x) {
    return nn::softmax_backward<1>(dy, el::eval(nn::softmax<1>(x)));
  });
  check_layer<2>("log_softmax", {{3, 5}}, FUNCTION(nn::log_softmax<-1>), [](const auto& dy, const auto& x) {
    return nn::log_softmax_backward<-1>(dy, el::eval(nn::log_softmax<-1>(x)));
  });
  const array masked{{1, 4, 1}, {-infinity, 3e30, 3e30, -infinity}};
  check_values(nn::softmax<1>(to_tensor<float, 3>(masked)), {0, 0.5, 0.5, 0});
  check_values(nn::log_softmax<-1>(tensor<float, 2>{{-1000, 1000}}), {-2000, 0});
  // The product's rounding error is in the hundreds, and must not reach exp.
  check_values(nn::softmax<1>(tensor<float, 2>{{0.1F, 0.7F}, {0.9F, 0.3F}} * 1e11F), {0, 1, 1, 0});
}

TEST_CASE_TEMPLATE("dropout keeps a share that its seed chooses", T, float, double) {
  const auto x = patterned<T>(0, 40, 100);
  const array before = to_array(x), after = to_array(nn::dropout(x, 0.75, el::seed{1}));
  const el::tensor<float, 2> draws = el::uniform<float>(el::seed{1}, 40, 100);
  array expected = before;
  for (std::size_t i = 0; i < expected.values.size(); ++i) expected.values[i] *= draws.data()[i] < 0.75 ? 0 : 4;
  check_close(after, expected, 0);
  CHECK(std::abs(std::count(after.values.begin(), after.values.end(), 0) - 3000) < 110);  // four deviations
  CHECK(to_array(nn::dropout(x, 0.75, el::seed{2})).values != after.values);
  check_close(to_array(nn::dropout(x, 0, el::seed{1})), before, 0);
  check_values(nn::dropout(x, 1, el::seed{1}), std::vector<double>(4000));
  CHECK_THROWS_WITH_AS(nn::dropout(x, 1.5, el::seed{1}), "dropout: p is 1.5, outside the range from 0 to 1",
                       std::invalid_argument);
}

TEST_CASE("dropout's gradient") {
  const auto forward = [](const auto& x) { return nn::dropout(x, 0.4, el::seed{3}); };
  const auto backward = [](const auto& dy, const auto&) { return nn::dropout_backward(dy, 0.4, el::seed{3}); };
  check_by_differences(erased<double, 2>(forward, backward, std::index_sequence<0>{}), {{3, 5}});
}

}  // namespace
}  // namespace nn_test
