// Nodes that several paths reach, nodes that only look alike, and random formulas.
#include <random>

#include "grad/support.hpp"
#include "support/plans.hpp"

namespace nn_test {
namespace {

template <int Depth, class H, class W>
auto residual(const H& h, const W& w) {
  if constexpr (Depth == 0) {
    return h;
  } else {
    return residual<Depth - 1>(h + el::matmul(h, w) / 4, w);
  }
}

TEST_CASE("a product that many paths reach is differentiated once") {
  const auto loss = [](auto x, auto w) { return el::sum(el::square(residual<6>(x, w))); };
  const auto x = patterned<double>(0, 3, 4), w = patterned<double>(1, 4, 4);
  CHECK(suite::stages_named(el::explain(el::value_and_grad(loss, x, w)), "matmul") == 6 * 3);
  check_vjp<2, 2>({{{3, 4}, {4, 4}}}, loss);
}

TEST_CASE("nodes of one type are told apart") {
  const auto f = [](auto x, auto y) {
    const auto part = [&](index_t start, index_t stop, double scale) {
      return el::sum(el::exp(el::slice<1>(x, start, stop) * scale) * y);
    };
    return part(0, 2, 0.5) * part(0, 2, -1) + part(1, 4, 0.5) * part(0, 2, 0.5);
  };
  check_vjp<2, 2>({{{2, 4}, {2, 1}}}, f);
  check_recorded<2, 2>({{{2, 4}, {2, 1}}}, f);
}

TEST_CASE("a layer norm's gradients take one pass, as its hand-written ones do") {
  const tensor<float, 2> x(256, 512);
  const tensor<float, 1> gamma(512);
  CHECK(el::explain(el::vjp(FUNCTION(nn::layer_norm), x, x, gamma, gamma)).passes ==
        el::explain(nn::layer_norm_backward(x, x, gamma)).passes);
}

// Each step combines two earlier values, whose extents are 1 or 3 at random.
variable<2> random_formula(unsigned seed, std::vector<variable<2>> values) {
  std::mt19937 random(seed);
  for (int step = 0; step < 8; ++step) {
    const variable<2> a = values[random() % values.size()], b = values[random() % values.size()];
    switch (random() % 5) {
      case 0: values.emplace_back(el::tanh(a * b) + a); break;
      case 1: values.emplace_back(a - el::mean<0>(b * a, el::keepdims)); break;
      case 2: values.emplace_back(el::transpose(a) / (2 + el::square(b))); break;
      case 3: values.emplace_back(el::matmul(el::broadcast_to(a, 3, 3), el::broadcast_to(b, 3, 3)) / 4); break;
      default: values.emplace_back(nn::softmax<1>(a + el::flip<1>(b)));
    }
  }
  return values.back() + values[values.size() - 2];
}

TEST_CASE("random formulas") {
  for (unsigned seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    const auto extent = [&](int bit) -> index_t { return ((seed * 37 >> bit) & 3) == 0 ? 1 : 3; };
    // The sums keep each gradient from being 0, for which no relative error is small.
    const auto f = [=](const auto&... inputs) { return random_formula(seed, {inputs...}) + (el::sum(inputs) + ...); };
    check_recorded<2, 2, 2>({{{extent(0), extent(1)}, {extent(2), extent(3)}, {extent(4), 3}}}, f);
  }
}

}  // namespace
}  // namespace nn_test
