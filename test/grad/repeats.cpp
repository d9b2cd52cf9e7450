// A statement that comes again is not differentiated again, and must still have its own operands' gradients.
#include <thread>

#include "grad/support.hpp"
#include "plan/overfill.hpp"
#include "support/tuning.hpp"

namespace nn_test {
namespace {

using numbers = el::tensor<double, 1>;

bool is_equal(const auto& found, const auto& wanted) { return el::all(found == wanted).item(); }

variable<1> step(const variable<1>& a, const variable<1>& b, const el::view<const double, 1>& data, double scale) {
  return scale * a * b + data * el::roll(a, 1);
}

}  // namespace

TEST_CASE("one statement, with whatever operands, constant and frozen variables") {
  for (int seed = 0; seed < suite::seed_count(600); ++seed) {
    CAPTURE(seed);
    suite::dice d(seed);
    const index_t size = d.pick({3, 3, 3, 40}), shift = d.below(2);
    const double scale = d.one_in(4) ? 3 : 2;
    const numbers x = el::arange<double>(size) + seed, y = 5 - 2 * x;
    const variable<1> a = x, b = d.one_in(3) ? a : variable<1>(y);
    numbers room = el::arange<double>(size + 1) * 3 - seed;
    const bool are_same = a.value().data() == b.value().data(), reads_a = d.one_in(4);
    const el::view<const double, 1> data = reads_a ? a.value() : room[el::range{shift, shift + size}];
    const numbers read = data, other = b.value();
    if (!are_same && d.one_in(3)) (d.one_in(2) ? a : b).set_requires_grad(false);

    const variable<1> result = step(a, b, data, scale);
    CHECK(is_equal(result.value(), scale * x * other + read * el::roll(x, 1)));
    room = 0;
    if (d.one_in(2)) a.value() = 0;
    result.backward(x);
    if (a.requires_grad()) CHECK(is_equal(a.grad(), (are_same ? 2 : 1) * scale * x * other + el::roll(x * read, -1)));
    if (b.requires_grad() && !are_same) CHECK(is_equal(b.grad(), scale * x * x));
  }
}

TEST_CASE("a chain of one statement, whose plans are lost or whose backward pass is another thread's") {
  const numbers ones{1, 1}, none(2);
  for (int round = 0; round < 8; ++round) {
    CAPTURE(round);
    const variable<1> start = ones, rate = numbers{2, 3};
    variable<1> h = start;
    for (int t = 0; t < 6; ++t) {
      h = step(h, rate, none, 1);
      if (round == 3 && t == 3) CHECK(suite::overfill_plans());
    }
    if (round == 5) CHECK(suite::overfill_plans());
    round % 2 == 0 ? std::thread([&] { h.backward(ones); }).join() : h.backward(ones);
    CHECK(is_equal(start.grad(), numbers{64, 729}));
    CHECK(is_equal(rate.grad(), numbers{6 * 32, 6 * 243}));
  }
}

TEST_CASE("parts at other places, and a statement under no_grad, are other statements") {
  const variable<2> x = el::tensor<double, 2>{{1, 2}, {3, 4}, {5, 6}};
  for (int round = 0; round < 4; ++round) {
    variable<1> total = numbers(2);
    for (index_t t = 0; t < 3; ++t) {
      const auto row = [&] {
        std::optional<el::no_grad> scope;
        if (round == 3 && t == 1) scope.emplace();
        return x[t];
      }();
      total = total + row * row;
    }
    total.backward(numbers{1, 1});
  }
  CHECK(is_equal(x.grad(), el::tensor<double, 2>{{8, 16}, {18, 24}, {40, 48}}));
}

TEST_CASE("a bad index in a statement that is kept throws, and the variable keeps its value") {
  const variable<1> table = numbers{1, 2, 3};
  variable<1> picked = numbers(2);
  el::tensor<int, 1> indices{2, 0};
  for (int round = 0; round < 4; ++round) picked = el::take(table, indices) * 2;
  indices(1) = 3;
  CHECK_THROWS_AS(picked = el::take(table, indices) * 2, el::index_error);
  picked.backward(numbers{1, 10});
  CHECK(is_equal(table.grad(), numbers{20, 0, 2}));
}

}  // namespace nn_test
