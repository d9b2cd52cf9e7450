// Blocks that are run again in the backward pass.
#include "grad/support.hpp"

namespace nn_test {
namespace {

TEST_CASE("recomputed blocks, nested or not, give the gradients of what they are given and of what they refer to") {
  check_recorded<1, 1>({{{3}, {3}}}, [](const auto& x, const auto& weights) {
    const variable<1> w = el::sin(weights);
    const auto inner = [w](const variable<1>& h, double by) { return el::tanh(variable<1>(h * w)) * by; };
    const auto outer = [=](const variable<1>& h) { return el::recompute(inner, h, 2) + inner(h, 3); };
    variable<1> h = x;
    for (int layer = 0; layer < 2; ++layer) h = el::recompute(outer, h + w);
    return h;
  });
}

TEST_CASE("the tape keeps nothing from inside a block") {
  const auto token = std::make_shared<int>();
  int calls = 0;
  const auto block = [&](const variable<1>& h) {
    ++calls;
    return el::custom_vjp([](auto p) { return p; }, [token](auto dy, auto) { return dy; })(h);
  };
  const variable<1> w{1, 2}, h = el::recompute(block, w);
  CHECK((calls == 1 && token.use_count() == 1));
  const el::no_grad scope;
  h.backward(w);
  CHECK((calls == 2 && token.use_count() == 1));
  check_values(w.grad(), {1, 2});
}

TEST_CASE("a block that changes is refused, and one with a state of its own starts from the same") {
  const variable<1> w{1, 2};
  double factor = 2;
  const variable<1> spoiled = el::recompute([&](const auto& h) { return h * factor; }, w);
  factor = 3;
  CHECK_THROWS_WITH_AS(el::sum(spoiled).backward(), doctest::Contains("another result"), std::logic_error);

  // Its value is the same, but its gradient would go to the wrong weight.
  const std::array<variable<1>, 2> zeros{variable<1>{0, 0}, variable<1>{0, 0}};
  std::size_t layer = 0;
  const variable<1> confused = el::recompute([&](const auto& h) { return h + h * zeros.at(layer); }, w);
  ++layer;
  CHECK_THROWS_WITH_AS(el::sum(confused).backward(), doctest::Contains("other variables"), std::logic_error);

  auto counting = [by = 4.](const auto& h) mutable { return h * ++by; };
  const variable<1> first = el::recompute(counting, w);
  el::sum(first + el::recompute(counting, w)).backward();
  check_values(w.grad(), {11, 11});
}

TEST_CASE("a batch norm counts a recomputed batch once") {
  nn::batch_norm_layer<double, suite::space> norm(1);
  const variable<2> x{{1}, {3}};
  el::sum(el::recompute([&](const auto& h) { return norm.forward(h); }, x) + el::recompute(norm, x)).backward();
  check_values(norm.running_mean, {0.38}, 1e-12);
  check_values(norm.bias.grad(), {4});
}

}  // namespace
}  // namespace nn_test
