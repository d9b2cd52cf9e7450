// Reading and assigning parts of variables.
#include <random>

#include "grad/support.hpp"

namespace nn_test {
namespace {

using el::range;

TEST_CASE("assigning to a part leaves copies, formulas and views with the old value") {
  const variable<2> w{{1, 2}, {3, 4}};
  variable<2> h = w;
  h(range{0, 1}) = 0;
  const variable<2> copy = h;
  h[0] += w[1];
  const auto formula = +h;
  h[1][0] = 9;
  const auto elements = h.value();
  h[1] = h[0];
  check_values(el::concatenate(w, copy, formula, elements, h),
               {1, 2, 3, 4, 0, 0, 3, 4, 3, 4, 3, 4, 3, 4, 9, 4, 3, 4, 3, 4});
  CHECK_THROWS_AS((h[0] = tensor<double, 1>(3)), el::shape_error);
  CHECK_THROWS_AS((h[tensor<int, 1>{2}] = 0), el::index_error);
  el::sum(h).backward();
  check_values(w.grad(), {0, 0, 2, 2});
}

TEST_CASE("assigning to parts gives what tensors give, whatever else holds the old values") {
  const el::no_grad scope;
  std::mt19937 random(1);
  tensor<double, 2> expected(16, suite::space::is_host ? 1024 : 4);
  variable<2> h = expected;
  std::array<variable<2>, 2> copies;
  for (int step = 0; step < (suite::space::is_host ? 300 : 10); ++step) {
    variable<2>& copy = copies.at(random() % 2);
    if (random() % 2 == 0) copy = h;
    const index_t row = random() % 16;
    h[row] = step;
    expected[row] = step;
    REQUIRE(el::all(h == expected).item());
    if (random() % 4 == 0) copy.value() = -1;
    if (random() % 2 == 0) copy = variable<2>();
    if (random() % 16 == 0) h.value() += 1, expected += 1;
  }
}

TEST_CASE("slices, masks, indices and scatter_add have gradients") {
  const tensor<int, 1> repeating{2, 0, -1};
  const auto f = [=](const auto& start, const auto& rows) {
    variable<2> h = start;
    const variable<2> w = rows;
    h(range{.step = -2}, 1) *= w(range{1}, 0);
    h[el::stop_gradient(h) > 1] = w(0, 1);
    h[repeating] = h * w;
    el::scatter_add<0>(h, repeating, w);
    el::scatter_add<1>(h, tensor<int, 1>{1, 1}, w[0]);
    h[tensor<bool, 1>{true, false, true}] -= w(range{1});
    return h;
  };
  check_recorded<2, 2>({{{3, 2}, {3, 2}}}, f);

  const auto w = patterned<double>(1, 3, 2);
  auto h = patterned<double>(0, 3, 2);
  const array actual = to_array(f(h, w));
  h(range{.step = -2}, 1) *= w(range{1}, 0);
  h[h > 1] = el::sum(w(range{0, 1}, 1));
  h[repeating] = h * w;
  el::scatter_add<0>(h, repeating, w);
  el::scatter_add<1>(h, tensor<int, 1>{1, 1}, w[0]);
  h[tensor<bool, 1>{true, false, true}] -= w(range{1});
  check_close(actual, to_array(h), tolerance<double>);
}

// Parts of any size, which are apart or overlap, so that each way of adding their gradients is taken.
variable<0> random_parts(unsigned seed, const variable<2>& x) {
  std::mt19937 random(seed);
  const auto part = [&](index_t extent) {
    const index_t start = random() % extent, length = 1 + random() % (seed % 2 == 0 ? 2 : extent);
    return random() % 4 == 0 ? range{start, {}, -2} : range{start, start + length};
  };
  variable<2> h = seed % 3 == 0 ? x : variable<2>(x * x);
  variable<0> total = el::sum(x);
  for (int step = 0; step < 3; ++step) {
    std::vector<decltype(+h(range{}, range{}))> parts;
    for (unsigned count = 1 + random() % (step == 2 ? 20 : 3); count > 0; --count)
      parts.push_back(+h(part(8), part(6)));
    std::vector<decltype(el::reshape(parts[0], -1))> flat;
    flat.reserve(parts.size());
    for (const auto& own : parts) flat.push_back(el::reshape(own, -1));
    total += el::sum(el::sin(el::concatenate(flat)));
    total += el::sum(el::square(el::transpose(h)(part(6)))) * el::sum(el::square(el::reshape(h, 4, 12)[step]));
    h(part(8), part(6)) = total / 100;
  }
  return total;
}

TEST_CASE("random parts") {
  for (unsigned seed = 0; seed < (suite::space::is_host ? 12 : 2); ++seed) {
    CAPTURE(seed);
    check_recorded<2>({{{8, 6}}}, [=](const auto& x) { return random_parts(seed, x / 2); });
  }
}

TEST_CASE("views of data are kept as they were read") {
  tensor<double, 1> signal{1, 2, 3, 4, 5};
  const variable<1> w{1, 1, 1};
  const variable<0> loss = el::sum(el::sliding_window<0>(el::flip<0>(signal), 3) * w) +
                           el::sum(el::sliding_window<0>(signal * 10, 3) * w) + el::sum((signal * 100)(range{2}) * w);
  signal = 0;
  loss.backward();
  check_values(w.grad(), {12 + 60 + 300, 9 + 90 + 400, 6 + 120 + 500});
}

TEST_CASE("a pad of many periods") {
  const tensor<double, 2> x{{1, 2, 3}, {4, 5, 6}};
  for (const el::pad_mode mode : {el::wrap, el::reflect}) {
    const auto f = [=](const auto& a) { return el::pad<1>(a, 41, 70, mode); };
    std::vector<double> expected;
    for (int i = 0; i < 2 * 114; ++i) {
      const int place = i % 114 - 41 + 60, turn = place % 4;
      expected.push_back(1 + (i < 114 ? 0 : 3) + (mode == el::wrap ? place % 3 : turn == 3 ? 1 : turn));
    }
    check_values(f(x), expected);
    check_recorded<2>({{{2, 3}}}, f);
  }
}

}  // namespace
}  // namespace nn_test
