// Layers that are called again before their last result is used, and tensors that change under an optimiser.
#include "nn/support.hpp"

namespace nn_test {
namespace {

using matrix = tensor<float, 2>;
using vector = tensor<float, 1>;
using batch_norm = nn::batch_norm_layer<float, suite::space>;
using plain_sgd = nn::sgd<float, suite::space>;

TEST_CASE("each result of a batch norm has its own statistics") {
  batch_norm norm(1);
  const matrix a{{1}, {3}}, b{{100}, {120}};
  check_values(norm.forward(a) + norm.forward(b), {-2, 2}, 1e-5);

  batch_norm fresh(1);
  fresh.training = false;
  const auto inferred = fresh.forward(a);
  fresh.training = true;
  fresh.forward(b);
  check_values(inferred, {1, 3}, 1e-5);
}

TEST_CASE("a gradient outlasts other calls and the optimiser's step") {
  const auto a = patterned<float>(0, 5, 3), b = patterned<float>(1, 5, 3), dy = patterned<float>(2, 5, 3);
  const auto check = [&](auto layer) {
    layer.forward(a);
    const array wanted = to_array(layer.backward(dy, a));
    layer.forward(b);
    const auto dx = layer.backward(dy, a);
    layer.backward(a, b);
    plain_sgd(layer.parameters(), {.lr = 1}).step();
    CHECK(to_array(dx).values == wanted.values);
  };
  check(batch_norm(3));
  check(nn::dense_layer<float, suite::space>(3, 3, el::seed{1}));
}

TEST_CASE("with momentum 1 the running statistics are the last batch's") {
  batch_norm norm(1);
  norm.momentum = 1;
  norm.forward(matrix{{-1e5F}, {1e5F}});
  norm.forward(matrix{{-1e30F}, {3e30F}});
  norm.forward(matrix{{1}, {4}});
  check_values(norm.running_mean, {2.5});
  check_values(norm.running_var, {4.5});
}

TEST_CASE("an optimiser goes on training tensors that are assigned or moved") {
  vector value{1, 2}, grad(2);
  plain_sgd optimizer({{value, grad}}, {.lr = 1});
  value = vector{10, 20};
  grad = el::eval(value / 10);
  optimizer.step();
  check_values(value, {9, 18});

  vector moved = std::move(value), average{0, 0};
  moved.swap(average);
  moved.swap(average);
  std::swap(moved, average);
  std::swap(average, moved);
  optimizer.step();
  check_values(moved, {8, 16});
}

TEST_CASE("an optimiser that has lost a tensor says so, and moves none") {
  const auto check = [](void (*change)(vector&)) {
    vector first{1}, first_grad{1}, value{1, 2}, grad{1, 1};
    const std::vector<nn::parameter<float, suite::space>> parameters{{first, first_grad}, {value, grad}};
    plain_sgd plain(parameters);
    nn::adam<float, suite::space> adaptive(parameters);
    change(grad);
    CHECK_THROWS_AS(plain.step(), std::logic_error);
    CHECK_THROWS_AS(adaptive.step(), std::logic_error);
    CHECK_THROWS_AS(nn::clip_grad_norm(parameters, 1), std::logic_error);
    check_values(first, {1});
  };
  check([](vector& t) { t = vector(3); });
  check([](vector& t) { t = el::ones<float>(3); });
  check([](vector& t) { el::tie(t) = std::tuple{el::ones<float>(3)}; });
  check([](vector& t) { vector(2).swap(t); });
  check([](vector& t) {
    vector other(2), third(2);
    std::swap(t, other);
    other.swap(third);
  });
  check([](vector& t) { const vector old = std::exchange(t, vector(2)); });

  vector unset, unset_grad;
  plain_sgd early({{unset, unset_grad}});
  unset = vector{1, 2};
  CHECK_THROWS_WITH_AS(early.step(), doctest::Contains("sgd: the value of parameter 0 was given another shape"),
                       std::logic_error);
}

TEST_CASE("a tensor that is no longer a parameter moves as any other") {
  vector value{1, 2}, grad(2), other{3, 4};
  plain_sgd({{value, grad}}).step();
  const float* storage = other.data();
  value = std::move(other);
  CHECK(value.data() == storage);
}

}  // namespace
}  // namespace nn_test
