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

TEST_CASE("no_grad, stop_gradient and value() take the value alone") {
  const variable<1> w{1, 2};
  const tensor<double, 1> plain = el::stop_gradient(w * w);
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
  const variable<1> w{1, 2};
  tensor<double, 1> x{3, 4};
  const list parameters{w};
  const auto retained = w.value();
  for (int way = 0; way < 4; ++way) {
    CAPTURE(way);
    w.value() = tensor<double, 1>{1, 2};
    x = tensor<double, 1>{3, 4};
    const variable<1> h = el::exp(0 * w) * w * w * x;
    const variable<0> loss = el::sum(h * h);
    x = 100;
    if (way == 0) retained.assign(7);
    if (way == 1) parameters[0].value.assign(7);
    if (way == 2) w.value() = x;
    if (way == 3) h.value().assign(7);
    w.zero_grad();
    loss.backward();
    check_values(w.grad(), {36, 512});
  }
}

TEST_CASE("eval gives a variable, and a cast a number") {
  const variable<1> w{1, 2};
  const auto [square, mask] = el::eval(std::tuple{w * w, w > 1});
  static_assert(std::same_as<decltype(square), const variable<1>> &&
                std::same_as<decltype(mask), const tensor<bool, 1>>);
  const auto loss = el::sum(el::eval(square * w));
  CHECK((float(loss) == 9 && static_cast<double>(el::eval(loss)) == 9 && loss.item() == 9 && loss > 8));
  loss.backward();
  nn::relu(w)[1].backward();
  check_values(w.grad(), {3, 13});
  check_values(std::get<0>(el::grad([](auto p) { return p[0] * p(1); }, w.value())), {2, 1});
}

TEST_CASE("a formula that was built under no_grad is a constant anywhere") {
  const variable<1> w{1};
  const auto teacher = [&] {
    const el::no_grad scope;
    return w * 2;
  };
  el::sum(w * teacher()).backward();
  check_values(w.grad(), {2});
  CHECK_THROWS_WITH_AS(el::sum(teacher()).backward(), doctest::Contains("under no_grad"), std::logic_error);
}

TEST_CASE("a loss that depends on no variable is refused") {
  const tensor<double, 1> x{1, 2};
  const auto refusal = doctest::Contains("depends on no variable");
  CHECK_THROWS_WITH_AS(variable<0>(el::sum(x)).backward(), refusal, std::logic_error);
  const variable<0> loss = el::sum(x), copy = loss;
  CHECK_THROWS_WITH_AS(copy.backward(), refusal, std::logic_error);
  variable<1> h = x;
  h = h * 2;
  CHECK_THROWS_WITH_AS(el::sum(h).backward(), refusal, std::logic_error);
}

TEST_CASE("a frozen variable gets no gradient, and its rule is not called") {
  const variable<1> w{1, 2}, frozen{3, 4};
  frozen.set_requires_grad(false);
  const auto never = el::custom_vjp([](auto x) { return x; }, [](auto dy, auto) { return throw std::exception(), dy; });
  const variable<1> h = never(frozen) * 2;
  CHECK((h.is_leaf() && !h.requires_grad() && w.requires_grad()));
  el::sum(w * never(frozen) * h).backward();
  check_values(el::concatenate(w.grad(), frozen.grad()), {18, 32, 0, 0});
  CHECK_THROWS_AS(el::sum(h).backward(), std::logic_error);
  CHECK_THROWS_AS(el::eval(w * 2).set_requires_grad(false), std::logic_error);

  frozen.set_requires_grad(true);
  el::sum(w * frozen).backward();
  check_values(frozen.grad(), {1, 2});
}

TEST_CASE("a value that is no leaf retains its gradient if it is asked to") {
  const variable<1> w{1, 2};
  variable<1> h = w * 3;
  const variable<1> before = h;
  before.retain_grad();
  h[0] = 0;
  h.retain_grad();
  el::sum(h * h + h).backward();
  check_values(el::concatenate(h.grad(), before.grad(), w.grad()), {1, 13, 0, 13, 0, 39});
}

TEST_CASE("a computed value that was overwritten cannot be used") {
  const variable<0> k(1.0);
  const variable<1> u = k * el::ones<double>(3);
  u.value()(el::range{0, 1}) = 0;
  CHECK_THROWS_WITH_AS(el::sum(u).backward(), doctest::Contains("as in h[0] = 0"), std::logic_error);
  CHECK_THROWS_AS(u.backward(u), std::logic_error);
  check_values(u, {0, 1, 1});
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

TEST_CASE("assigning gives one variable a new value, whoever made or listed it") {
  variable<1> w{1, 2};
  const variable<1> copy = w;
  const list listed{w, copy};
  w.backward(tensor<double, 1>{3, 4});
  CHECK(nn::clip_grad_norm(listed, 10) == 5);
  const el::no_grad scope;
  w -= w.grad();
  check_values(el::concatenate(w, copy, listed[0].value), {-2, -2, 1, 2, 1, 2});
}

TEST_CASE("a step by hand that would move only a copy is refused") {
  const variable<1> w{1, 2};
  std::vector copies{w};
  el::sum(w).backward();
  const el::no_grad scope;
  CHECK_THROWS_WITH_AS(copies[0] -= copies[0].grad(), doctest::Contains("p.value() -= "), std::logic_error);
  const tensor<double, 1> momentum = copies[0].grad();
  CHECK_THROWS_AS(copies[0] -= momentum, std::logic_error);
  copies[0].value() -= copies[0].grad();
  check_values(w, {0, 1});
}

TEST_CASE("a step by hand is refused once the gradient goes to a copy that it left behind") {
  variable<1> w{1, 2};
  const auto step = [&](const auto& loss) {
    loss().backward();
    const el::no_grad scope;
    w -= 0.25 * w.grad();
  };
  const variable<1> start = w;
  for (int turn = 0; turn < 2; ++turn) step([&] { return el::sum(w * w + el::stop_gradient(start)); });
  check_values(w, {0.25, 0.5});
  const auto mostly_of_a_copy = [&w, copy = w] { return el::sum(copy * copy + w); };
  step(mostly_of_a_copy);
  {
    const el::no_grad scope;
    w = el::clip(w, -5, 5);
  }
  CHECK_THROWS_WITH_AS(step(mostly_of_a_copy), doctest::Contains("went to a copy"), std::logic_error);

  variable<1> a{1, 2}, b{3, 4};
  check_values(a.grad(), {0, 0});
  std::swap(a, b);
  el::sum(b * b).backward();
  check_values(a.grad(), {0, 0});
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
