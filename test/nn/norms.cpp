// Batch, layer and RMS norm.
#include "nn/support.hpp"

namespace nn_test {
namespace {

template <int Rank>
void check_training(const std::string& name, const extents& shape) {
  const auto statistics = [](const auto& x) {
    return std::pair{el::eval(el::bias_batch_mean(x)), el::eval(el::bias_batch_var(x))};
  };
  check_layer<Rank, 1, 1>(
      name, {shape, {3}, {3}},
      [](const auto& x, const auto& gamma, const auto& beta) {
        return nn::batch_norm(x, el::bias_batch_mean(x), el::bias_batch_var(x), gamma, beta);
      },
      [=](const auto& dy, const auto& x, const auto& gamma, const auto&) {
        const auto [mean, var] = statistics(x);
        return nn::batch_norm_backward(dy, x, mean, var, gamma);
      });
}

TEST_CASE("batch norm in training") {
  check_training<2>("batch_norm_2", {5, 3});
  check_training<4>("batch_norm_4", {2, 3, 2, 2});
}

template <class Vector>
auto norm_layer(const Vector& gamma, const Vector& beta, bool training) {
  using T = el::value_t<Vector>;
  nn::batch_norm_layer<T, suite::space> norm(3);
  norm.weight = gamma;
  norm.bias = beta;
  norm.running_mean = patterned<T>(5, 3);
  norm.running_var = tensor<T, 1>{0.5, 1, 2};
  norm.training = training;
  return norm;
}

TEST_CASE("the batch norm layer, in training and in inference") {
  for (const bool training : {true, false}) {
    check_layer<2, 1, 1>(
        training ? "batch_norm_2" : "batch_norm_inference", {{5, 3}, {3}, {3}},
        [=](const auto& x, const auto& gamma, const auto& beta) {
          return norm_layer(gamma, beta, training).forward(x);
        },
        [=](const auto& dy, const auto& x, const auto& gamma, const auto& beta) {
          auto norm = norm_layer(gamma, beta, training);
          norm.forward(x);
          const auto dx = el::eval(norm.backward(dy, x));
          return arrays{to_array(dx), to_array(norm.weight.grad()), to_array(norm.bias.grad())};
        });
  }
}

TEST_CASE_TEMPLATE("running statistics", T, float, double) {
  nn::batch_norm_layer<T, suite::space> norm(3);
  for (const int salt : {1, 2}) norm.forward(patterned<T>(salt, 5, 3));
  CHECK_THROWS_WITH_AS(norm.forward(tensor<T, 2>(1, 3)),
                       "batch_norm: training needs more than one value a channel, but x is [1, 3]", el::shape_error);
  CHECK_THROWS_WITH_AS(norm.forward(tensor<T, 2>(5, 4)), "batch_norm: gamma has the shape [3], but needs [4]",
                       el::shape_error);
  norm.training = false;
  check_close(to_array(norm.forward(patterned<T>(3, 5, 3))), fixture("running_statistics"), tolerance<T>);
}

TEST_CASE("layer norm with no weights, and as a layer") {
  const auto x = patterned<double>(0, 3, 4);
  const array expected = to_array(nn::layer_norm(x, el::ones<double>(4), el::zeros<double>(4), 0.1));
  check_close(to_array(nn::layer_norm(x, 0.1)), expected, tolerance<double>);
  check_close(to_array(nn::layer_norm_layer<double, suite::space>(4, 0.1).forward(x)), expected, tolerance<double>);
}

TEST_CASE("layer norm") {
  check_layer<3, 2, 2>("layer_norm", {{3, 2, 3}, {2, 3}, {2, 3}}, FUNCTION(nn::layer_norm),
                       [](const auto& dy, const auto& x, const auto& gamma, const auto&) {
                         return nn::layer_norm_backward(dy, x, gamma);
                       });

  const auto x = patterned<float>(0, 3, 2, 3);
  const tensor<float, 1> mean = el::mean<1, 2>(x), var = el::var<1, 2>(x);
  const arrays gradients =
      to_arrays(nn::layer_norm_backward(patterned<float>(9, 3, 2, 3), x, mean, var, patterned<float>(1, 2, 3)));
  for (int i = 0; i < 3; ++i) check_close(gradients[i], fixture("layer_norm." + std::to_string(i)), tolerance<float>);

  // A mean of squares would lose all of this variance.
  check_values(nn::layer_norm(tensor<float, 3>{{{1e6F, 1e6F + 2}}}, tensor<float, 2>{{1, 1}}, tensor<float, 2>(1, 2)),
               {-1, 1}, 1e-5);
  CHECK_THROWS_WITH_AS(nn::layer_norm(x, mean, tensor<float, 1>(1)),
                       "layer_norm: beta has the shape [1], but needs [3]", el::shape_error);
  CHECK_THROWS_WITH_AS(nn::layer_norm(x, tensor<float, 2>(1, 3), tensor<float, 2>(1, 3)),
                       "layer_norm: gamma has the shape [1, 3], but needs [2, 3]", el::shape_error);
}

TEST_CASE("group norm") {
  check_layer<4, 1, 1>(
      "group_norm", {{2, 4, 2, 3}, {4}, {4}},
      [](const auto& x, const auto& gamma, const auto& beta) { return nn::group_norm(x, 2, gamma, beta); },
      [](const auto& dy, const auto& x, const auto& gamma, const auto&) {
        return nn::group_norm_backward(dy, x, 2, gamma);
      });
  const tensor<float, 2> x{{1, 3, 10, 30}};
  check_values(nn::group_norm(x, 2, x[0], x[0], 0), {0, 6, 0, 60});
  CHECK_THROWS_WITH_AS(nn::group_norm(x, 3, x[0], x[0]),
                       "group_norm: 3 groups cannot share the channels of x [1, 4] equally", el::shape_error);
}

TEST_CASE("RMS norm") {
  check_layer<2, 1>("rms_norm", {{3, 5}, {5}}, FUNCTION(nn::rms_norm), FUNCTION(nn::rms_norm_backward));
  check_values(nn::rms_norm(tensor<float, 2>(1, 2), tensor<float, 1>{1, 1}), {0, 0});
  // These squares overflow a half.
  check_values(nn::rms_norm(to_tensor<el::half, 1>({{2}, {300, -300}}), to_tensor<el::half, 1>({{2}, {1, 2}})),
               {1, -2});
}

TEST_CASE_TEMPLATE("norms do not depend on the scale of their input, however large or small", T, float, double) {
  const tensor<T, 2> x = patterned<T>(0, 3, 40), dy = patterned<T>(1, 3, 40);
  const tensor<T, 1> gamma = patterned<T>(2, 40);
  const auto check = [&](const auto& norm) {
    const auto slopes = [&](const tensor<T, 2>& at) { return std::get<0>(el::vjp(norm, dy, at)); };
    for (const int sign : {1, -1}) {
      const T unit = std::ldexp(T{1}, sign * std::numeric_limits<T>::max_exponent * 2 / 3);
      const tensor<T, 2> scaled = x * unit;
      check_close(to_array(norm(scaled)), to_array(norm(x)), tolerance<T>);
      check_close(to_array(el::eval(slopes(scaled)) * unit), to_array(slopes(x)), tolerance<T>);
    }
  };
  check([&](const auto& v) { return nn::layer_norm(v, gamma, gamma, 0); });
  check([&](const auto& v) { return nn::rms_norm(v, gamma, 0); });
  check([&](const auto& v) { return nn::group_norm(v, 2, gamma, gamma, 0); });
}

TEST_CASE("a batch norm whose variance overflows gives NaN, and not its bias") {
  const tensor<float, 2> x{{1e20F}, {-1e20F}};
  check_values(nn::batch_norm_layer<float, suite::space>(1).forward(x), {not_a_number, not_a_number});
}

}  // namespace
}  // namespace nn_test
