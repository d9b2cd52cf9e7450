// Which parameters an optimiser steps, with which settings, and when it refuses.
#include "nn/support.hpp"

namespace nn_test {
namespace {

using leaf = el::variable<float, 1, suite::space>;
using leaves = std::vector<nn::parameter<float, suite::space>>;
using adamw = nn::adamw<float, suite::space>;

TEST_CASE("a parameter with no gradient is not stepped, and counts its own steps") {
  const leaf used{1}, late{1};
  tensor<float, 1> by_hand{1}, its_gradient{0};
  adamw optimizer({used, late, {by_hand, its_gradient}}, {.lr = 0.5, .weight_decay = 1});
  optimizer.zero_grad();
  el::sum(used).backward();
  optimizer.step();
  optimizer.zero_grad();
  check_values(el::concatenate(used, late, by_hand), {0, 1, 1}, 1e-6);

  // Its first step has the full rate, and a gradient of 0 is a gradient.
  el::sum(late).backward();
  its_gradient = tensor<float, 1>{0};
  optimizer.step();
  check_values(el::concatenate(used, late, by_hand), {0, 0, 0.5}, 1e-6);
}

TEST_CASE("a gradient that was written unseen counts") {
  const leaf w{1};
  nn::sgd<float, suite::space> optimizer({w}, {.lr = 1});
  const float slope = 3;
  suite::space::upload(w.grad().data(), &slope, sizeof slope);
  optimizer.step();
  check_values(w, {-2});
}

TEST_CASE("a frozen parameter is neither clipped nor stepped") {
  const leaf w{1}, frozen{1};
  const leaves both{w, frozen};
  el::sum(3 * w + 4 * frozen).backward();
  frozen.set_requires_grad(false);
  CHECK(nn::clip_grad_norm(both, 10) == 3);
  nn::sgd<float, suite::space>(both, {.lr = 1}).step();
  check_values(el::concatenate(w, frozen), {-2, 1});
}

TEST_CASE("adam goes on after a gradient whose square overflows") {
  const leaf w = el::zeros<float>(37);
  nn::adam<float, suite::space> optimizer({w}, {.lr = 1});
  w.grad() = 1e20;
  optimizer.step();
  check_values(w, std::vector<double>(37, -1), 1e-5);
}

TEST_CASE("groups have settings of their own, and the first group's where none is given") {
  const leaf decayed{1}, other{1};
  adamw optimizer({decayed}, {.lr = 0.25, .weight_decay = 2});
  optimizer.add_group({other}, {.weight_decay = 0});
  CHECK(&optimizer.group(0).options == &optimizer.options);
  CHECK(optimizer.group(1).options.lr == 0.25);
  el::sum(decayed + other).backward();
  optimizer.step();
  check_values(el::concatenate(decayed, other), {0.25, 0.75}, 1e-6);

  optimizer.group(1).options.eps = -1;
  CHECK_THROWS_AS(optimizer.step(), std::invalid_argument);
  check_values(decayed, {0.25}, 1e-6);
  optimizer.zero_grad();
  check_values(other.grad(), {0});
  CHECK_THROWS_WITH_AS(optimizer.add_group({other}), doctest::Contains("another group"), std::invalid_argument);
  CHECK_THROWS_AS(optimizer.group(2), std::out_of_range);
}

TEST_CASE("an optimiser refuses to step once its variable has another value") {
  const auto check = [](void (*change)(leaf&, leaf&)) {
    leaf w{1}, other{5};
    nn::sgd<float, suite::space> optimizer({w});
    change(w, other);
    CHECK_THROWS_WITH_AS(optimizer.step(), doctest::Contains("write w.value() = "), std::logic_error);
  };
  check([](leaf& w, leaf& other) { std::swap(w, other); });
  check([](leaf& w, leaf& other) { other = std::move(w), w = {2}; });
  check([](leaf& w, leaf& other) { other = w, w = tensor<float, 1>{2}; });
  check([](leaf& w, leaf& other) { w = other; });
  check([](leaf& w, leaf&) { w[0] = 0; });
  check([](leaf& w, leaf&) {
    const el::no_grad scope;
    w -= 1;
  });
}

TEST_CASE("moving a variable, swapping it back or assigning to a copy leaves it linked") {
  std::vector<leaf> weights{leaf{1}};
  leaves all;
  all.insert(all.begin(), weights[0]);
  leaf spare{5}, copy = weights[0];
  all.insert(all.begin(), spare);
  nn::sgd<float, suite::space> optimizer(all, {.lr = 1});
  weights.resize(9);
  std::swap(weights[0], spare);
  std::swap(weights[0], spare);
  copy = copy * 2;
  el::sum(copy).backward();
  optimizer.step();
  check_values(el::concatenate(weights[0], spare, copy), {-1, 5, 2});
}

}  // namespace
}  // namespace nn_test
