// The losses.
#include "nn/support.hpp"

namespace nn_test {
namespace {

template <class X>
X target_for(const X&) {
  return {0, 1, 0.25, 1, 0};
}

TEST_CASE("cross-entropy") {
  const tensor<int, 1> labels{2, 0, -100, 3};
  check_layer<2>(
      "cross_entropy", {{4, 4}}, [=](const auto& x) { return nn::cross_entropy(x, labels); },
      [=](const auto&, const auto& x) { return nn::cross_entropy_backward(x, labels); });

  const auto extreme = to_tensor<float, 2>({{2, 3}, {1000, -1000, -infinity, 1e30, 1e30, 0}});
  check_values(nn::cross_entropy(extreme, tensor<int, 1>{1, 2}, 2), {2000});
  check_values(nn::cross_entropy_backward(extreme, tensor<int, 1>{1, 0}), {0.5, -0.5, 0, -0.25, 0.25, 0});
}

TEST_CASE("cross-entropy checks its labels when it is evaluated, before any write") {
  const tensor<float, 2> logits{{0, 1, 3}, {2, 5, 4}};
  tensor<int, 1> labels{0, 1};
  const auto loss = nn::cross_entropy(logits, labels);
  labels = el::eval(labels * 3);
  // The move gave `labels` other storage.
  const double first = std::log(1 + std::exp(1) + std::exp(3)), second = std::log(std::exp(-3) + 1 + std::exp(-1));
  CHECK(loss.item() == doctest::Approx((first + second) / 2).epsilon(tolerance<float>).scale(0));

  CHECK_THROWS_WITH_AS(nn::cross_entropy(logits, labels).item(), "cross_entropy: label 3 is outside [0, 3)",
                       el::index_error);
  tensor<float, 2> gradient{{7, 7, 7}, {7, 7, 7}};
  CHECK_THROWS_WITH_AS((gradient = nn::cross_entropy_backward(logits, tensor<int, 1>{-1, 2})),
                       "cross_entropy_backward: label -1 is outside [0, 3)", el::index_error);
  check_values(gradient, {7, 7, 7, 7, 7, 7});
  CHECK_THROWS_WITH_AS(nn::cross_entropy(logits, tensor<int, 1>(3)),
                       "cross_entropy: labels has the shape [3], but needs [2]", el::shape_error);
}

TEST_CASE("binary cross-entropy") {
  const auto probability = [](const auto& x) { return 0.5 + x / 5; };
  check_layer<1>(
      "binary_cross_entropy", {{5}},
      [=](const auto& x) { return nn::binary_cross_entropy(probability(x), target_for(x)); },
      [=](const auto&, const auto& x) { return nn::binary_cross_entropy_backward(probability(x), target_for(x)) / 5; });
  check_layer<1>(
      "with_logits", {{5}}, [](const auto& x) { return nn::binary_cross_entropy_with_logits(x, target_for(x)); },
      [](const auto&, const auto& x) { return nn::binary_cross_entropy_with_logits_backward(x, target_for(x)); });

  const tensor<float, 1> target{0, 1, 0, 1};
  check_values(nn::binary_cross_entropy(tensor<float, 1>{0, 0, 1, 1}, target), {50});
  check_values(nn::binary_cross_entropy_with_logits(tensor<float, 1>{-800, -800, 800, 800}, target), {400});
}

TEST_CASE("mean squared error") {
  check_layer<1>(
      "mse_loss", {{5}}, [](const auto& x) { return nn::mse_loss(x, target_for(x)); },
      [](const auto&, const auto& x) { return nn::mse_loss_backward(x, target_for(x)); });
  CHECK_THROWS_WITH_AS(nn::mse_loss(tensor<float, 2>(4, 1), tensor<float, 1>(4)),
                       "mse_loss: target has the shape [4], but needs [4, 1]", el::shape_error);
}

TEST_CASE("label smoothing, class weights and probabilities") {
  const tensor<int, 2> labels{{2, 0}, {1, 7}, {3, 3}};
  const tensor<double, 1> weights{0.5, 2, 0, 1};
  const auto check = [&](const char* name, const auto&... settings) {
    check_layer<3>(
        name, {{3, 4, 2}}, [=](const auto& x) { return nn::cross_entropy(x, labels, settings...); },
        [=](const auto& dy, const auto& x) {
          return el::eval(dy * nn::cross_entropy_backward(x, labels, settings...));
        });
  };
  check("smoothed", nn::cross_entropy_options{.ignore_index = 7, .label_smoothing = 0.1});
  check("class_weights", weights, nn::cross_entropy_options{.ignore_index = 7, .label_smoothing = 0.2});

  const auto soft = [=](const auto& x, const auto& t) {
    return nn::cross_entropy(x, nn::softmax<1>(t), weights, {.label_smoothing = 0.2});
  };
  check_against_pytorch("soft_labels", erased<double, 2, 2>(soft, recorded(soft), std::make_index_sequence<2>{}),
                        {{3, 4}, {3, 4}}, tolerance<double>);

  const tensor<double, 2> masked{{0, 0, -infinity}};
  check_values(nn::cross_entropy(masked, tensor<double, 2>{{0.5, 0.5, 0}}), {std::log(2.)}, 1e-12);
  check_values(nn::cross_entropy(masked, tensor<int, 1>{0}, {.label_smoothing = 0}), {std::log(2.)}, 1e-12);
  CHECK_THROWS_AS(nn::cross_entropy(masked, tensor<int, 1>{0}, {.label_smoothing = 2}), std::invalid_argument);
  CHECK_THROWS_AS(nn::cross_entropy(masked, tensor<int, 1>{0}, weights), el::shape_error);
}

}  // namespace
}  // namespace nn_test
