// Long tapes, threads, freed memory and single elements, on the host.
#include <chrono>
#include <thread>

#include "grad/support.hpp"
#include "support/fork.hpp"
#include "support/skip.hpp"

namespace nn_test {
namespace {

variable<0> chain_from(const variable<0>& w, int length) {
  variable<0> h = w;
  for (int step = 0; step < length; ++step) h = h * w;
  return h;
}

void on_four_threads(const auto& work) {
  std::thread threads[] = {std::thread(work, 0), std::thread(work, 1), std::thread(work, 2), std::thread(work, 3)};
  for (std::thread& each : threads) each.join();
}

TEST_CASE("a long tape is run, or dropped, without recursion and in linear time") {
  const auto seconds_for = [](int length) {
    const auto start = std::chrono::steady_clock::now();
    const variable<0> w(1.0);
    chain_from(w, length);
    chain_from(w, length).backward();
    CHECK(w.grad().item() == length + 1);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  const double few = seconds_for(5'000);
  CHECK(seconds_for(100'000) < 100 * few);  // a square would be 400
}

TEST_CASE("threads train separate models, and no_grad holds for one thread") {
  const el::no_grad scope;
  std::array<double, 4> slopes{};
  on_four_threads([&](int i) {
    const variable<0> w(1.0);
    for (int pass = 0; pass < 50; ++pass) chain_from(w, 10 * i).backward();
    slopes.at(i) = w.grad().item();
  });
  CHECK(slopes == std::array<double, 4>{50, 550, 1050, 1550});
}

TEST_CASE("a weight that many steps read gets the sum of their products") {
  for (const index_t batch : {1, 5}) {
    const variable<2> w = patterned<double>(0, 30, 40);
    const auto x = patterned<double>(1, 120, batch, 40), dy = patterned<double>(2, 120, batch, 30);
    variable<0> total = el::sum(w);
    for (index_t t = 0; t < 120; ++t) {
      if (t % 3 == 0) total += el::sum(nn::dense(x[t], w) * dy[t]);
      if (t % 3 == 1) total += el::sum(el::matmul(dy[t], w) * x[t]);
      if (t % 3 == 2) total += el::sum(el::transpose(el::matmul(w, el::transpose(x[t]))) * dy[t]);
    }
    total.backward();
    check_close(to_array(w.grad()), to_array(1 + el::einsum<"tbi,tbj->ij">(dy, x)), tolerance<double>);
  }
}

TEST_CASE("gradients that threads send to one leaf all add") {
  const variable<1> w = el::ones<double>(1000);
  on_four_threads([&](int) {
    for (int pass = 0; pass < 2000; ++pass) el::sum(w * w).backward();
  });
  CHECK(el::all(w.grad() == 16000).item());
}

TEST_CASE("a forked child trains a leaf that another thread was training" * doctest::test_suite("process")) {
  if (suite::is_sanitized) return suite::skip("AddressSanitizer's allocator may be locked at a fork");
  const variable<1> w = el::ones<double>(400'000);
  CHECK(suite::succeeds_in_children(20, [&] { return el::sum(w * w).backward(), true; }));
}

TEST_CASE("what a vectorized function refers to may change before the backward pass") {
  const variable<1> w{1, 2};
  double c = 3;
  const variable<1> h = w * el::map(el::vectorized([&](auto p) { return p * c; }), w);
  c = 5;
  el::sum(h).backward();
  check_values(w.grad(), {6, 12});
}

TEST_CASE("a single element of a computed value that was written is noticed") {
  const variable<1> w{1, 2}, u = w * 2;
  CHECK(u.value()(0) == 2);
  const variable<0> fine = el::sum(u);
  u.value()(0) = 0;
  CHECK_THROWS_AS(el::sum(u).backward(), std::logic_error);
}

TEST_CASE("a written element makes backward throw, and reading one does not") {
  const variable<1> w{1, 2};
  double* const elements = w.value().data();
  const variable<0> spoiled = el::sum(w * w);
  elements[0] = -1, elements[1] = -2;
  CHECK_THROWS_WITH_AS(spoiled.backward(), doctest::Contains("were overwritten"), std::logic_error);

  w.value()(1) = 3;
  const variable<1> h = w * w;
  const variable<0> loss = el::sum(h * h), other = el::sum(h * h);
  CHECK(h.value()(1) == 9);
  loss.backward();
  check_values(w.grad(), {-4, 108});

  const variable<1> late{1, 2};
  const variable<0> square = el::sum(late * late);
  late.value()(0) = 5;
  CHECK_THROWS_AS(square.backward(), std::logic_error);
}

TEST_CASE("a write between two forward passes spoils only the first") {
  const variable<1> w{1, 2};
  const auto elements = w.value();
  const variable<0> first = el::sum(w * w);
  elements(0) = 5;
  const variable<0> second = el::sum(w * w), third = el::sum(w * w);
  CHECK_THROWS_AS(first.backward(), std::logic_error);
  second.backward();
  check_values(w.grad(), {10, 4});
  elements(0) = 1;
  CHECK_THROWS_AS(third.backward(), std::logic_error);
}

TEST_CASE("a statement keeps only what its backward pass reads, until that has run") {
  int calls = 0;
  const auto token = std::make_shared<int>();
  const auto holding = [&](auto x, auto during) {
    return el::custom_vjp([](auto p) { return p; }, [token, during](auto dy, auto) { return during(), dy; })(x);
  };
  const variable<1> w{1, 2};
  const variable<1> first = holding(w, [&] {
    ++calls;
    CHECK(token.use_count() == 2);
  });
  const variable<1> second = holding(first, [] {});
  CHECK(token.use_count() == 3);
  second.backward(w.value());
  CHECK(calls == 1);
  CHECK(token.use_count() == 1);
}

TEST_CASE("a product is not computed again") {
  int calls = 0;
  const variable<2> w = patterned<double>(0, 3, 3);
  const auto counted = el::custom_vjp([&](auto x) { return el::map([&](double v) { return ++calls, v; }, x); },
                                      [](auto dy, auto) { return dy; });
  variable<0>(el::sum(el::sin(el::matmul(counted(el::exp(w)), w)))).backward();
  CHECK(calls == 9);
}

}  // namespace
}  // namespace nn_test
