// What variables record, keep and free, and how they train.
#include "grad/support.hpp"

namespace nn_test {
namespace {

using list = std::vector<nn::parameter<double, suite::space>>;

TEST_CASE("gradients add up through loops, branches, shared weights and several passes") {
  const variable<0> w(2.0), same = w;
  for (const double expected : {33, 66}) {
    variable<0> h = w;
    while (h.item() < 10) h = h * same;
    h += w;
    CHECK(h.item() == 18);
    h.backward();
    CHECK(w.grad().item() == expected);
    CHECK_THROWS_AS(h.grad(), std::logic_error);
  }
  same.zero_grad();
  w.backward();
  CHECK(w.grad().item() == 1);
}

TEST_CASE("a second pass through freed values throws, and changes nothing") {
  const variable<1> w{1, 2}, h = w * w;
  const variable<0> first = el::sum(h), second = el::sum(h * w);
  first.backward();
  CHECK_THROWS_WITH_AS(first.backward(), doctest::Contains("an earlier backward pass has freed"), std::logic_error);
  CHECK_THROWS_AS(second.backward(), std::logic_error);
  check_values(w.grad(), {2, 4});
}

TEST_CASE("no_grad, stop_gradient and tensors take the value alone") {
  const variable<1> w{1, 2};
  const tensor<double, 1> plain = w * w;
  variable<1> quiet;
  {
    const el::no_grad scope;
    quiet = w * w;
  }
  const variable<1> cut = el::stop_gradient(w * w);
  CHECK((quiet.is_leaf() && cut.is_leaf()));
  CHECK_THROWS_WITH_AS(quiet.backward(plain), doctest::Contains("under no_grad"), std::logic_error);
  variable<0>(el::sum(w * (plain + quiet + cut + w.value()))).backward();
  check_values(w.grad(), {4, 14});
}

TEST_CASE("what is overwritten between the passes does not change the gradient") {
  variable<1> w{1, 2};
  tensor<double, 1> x{3, 4};
  const list parameters{w};
  const auto retained = w.value();
  for (int way = 0; way < 4; ++way) {
    CAPTURE(way);
    w = tensor<double, 1>{1, 2};
    x = tensor<double, 1>{3, 4};
    const variable<1> h = el::exp(0 * w) * w * w * x;
    const variable<0> loss = el::sum(h * h);
    x = 100;
    if (way == 0) retained.assign(7);
    if (way == 1) parameters[0].value.assign(7);
    if (way == 2) w = x;
    if (way == 3) h.value().assign(7);
    w.zero_grad();
    loss.backward();
    check_values(w.grad(), {36, 512});
  }
}

TEST_CASE("a formula that would hide a variable is refused") {
  const variable<1> w{1, 2};
  el::formula<double, 1, suite::space> hidden = w * w;
  hidden = hidden + 1;
  check_values(hidden, {2, 5});
  CHECK_THROWS_WITH_AS(variable<1>(hidden * w), doctest::Contains("would hide their gradients"), std::logic_error);
  variable<1>(el::stop_gradient(hidden) * w).backward(w.value());
  check_values(w.grad(), {2, 10});
}

TEST_CASE("parts, lists and ties of variables") {
  const variable<2> w{{1, 2}, {3, 4}};
  variable<1> a = w[0], b = w(el::range{}, 1);
  el::tie(a, b) = std::tuple{a * b, a};
  variable<0>(el::sum(el::stack(std::vector{a, b, a})) + w(1, 0)).backward();
  check_values(w.grad(), {5, 11, 1, 4});
}

TEST_CASE("a gradient of variables can be differentiated again") {
  const variable<1> w{1, 2};
  variable<0>(el::sum(el::square(std::get<0>(el::grad([](auto x) { return el::sum(x * x * x); }, w))))).backward();
  check_values(w.grad(), {36, 288});
}

TEST_CASE("a parameter goes on training when it is assigned, and a mere copy does not overwrite it") {
  variable<1> w{1, 2};
  nn::sgd<double, suite::space> optimizer({w}, {.lr = 1});
  w = tensor<double, 1>{5, 6};
  {
    const el::no_grad scope;
    variable<1> h = w;
    h = h * 100;
    w -= 1;
  }
  variable<0>(el::sum(w)).backward();
  optimizer.step();
  check_values(w, {3, 4});
  optimizer.zero_grad();
  check_values(w.grad(), {0, 0});

  w = w * 2;
  CHECK_THROWS_WITH_AS(optimizer.step(), doctest::Contains("under no_grad"), std::logic_error);
  CHECK_THROWS_AS(list{w}, std::logic_error);
}

TEST_CASE("the last copy of a parameter stands for it, and one that is listed twice counts once") {
  const auto copy_of = [](const variable<1>& made) { return made; };
  variable<1> w = copy_of(variable<1>{1, 2});
  const list twice{copy_of(w), copy_of(w)};
  nn::sgd<double, suite::space> optimizer(twice, {.lr = 1});
  w = {5, 6};
  w.backward(tensor<double, 1>{3, 4});
  CHECK(nn::clip_grad_norm(twice, 10) == 5);
  optimizer.step();
  check_values(w, {2, 2});
}

TEST_CASE("adamw takes PyTorch's steps") {
  const variable<2> w = patterned<double>(0, 2, 3);
  nn::adamw<double, suite::space> optimizer({w}, {.lr = 0.1, .beta1 = 0.8, .beta2 = 0.9, .eps = 0.01});
  for (int step = 1; step < 4; ++step) {
    w.backward(patterned<double>(step, 2, 3));
    optimizer.step();
    optimizer.zero_grad();
  }
  check_close(to_array(w), fixture("adamw"), tolerance<double>);
}

}  // namespace
}  // namespace nn_test
