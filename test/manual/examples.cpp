// The examples of the README and the manual, with what they promise. scripts/lint checks that the pages match.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>

// clang-format off
#include <etl_like/etl_like.hpp>
namespace el = etl_like;
// clang-format on

namespace {

struct root_mean_square {
  ETL_LIKE_FN double identity() const { return 0; }
  ETL_LIKE_FN double step(double s, float v) const { return s + double{v} * v; }
  ETL_LIKE_FN double merge(double s, double t) const { return s + t; }
  ETL_LIKE_FN float finish(double s, el::index_t count) const { return float(std::sqrt(s / double(count))); }
};

}  // namespace

namespace etl_like::detail {

struct softsign_fn : functor<rule::inexact, cost::division, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    return x / (L(1) + simd::abs(x));
  }
  static constexpr auto slopes(auto, auto x) { return 1 / square(1 + abs(x)); }
};

}  // namespace etl_like::detail

TEST_CASE("README") {
  const el::tensor<float, 1> a{2, 4}, b{1, 3};
  const el::tensor<float, 2> x{{0, 1, 3}, {6, 2, -1}};
  el::tensor<float, 2> y;
  el::tensor<float, 1> mu, sigma;

  float s = el::sum(a * 0.5f + b * 2.f);  // one pass, no temporary

  auto e = el::exp(x - el::max<1>(x, el::keepdims));  // softmax: one read, one write, and exp once
  y = e / el::sum<1>(e, el::keepdims);

  el::tie(mu, sigma) = std::tuple{el::mean<0>(x), el::stddev<0>(x)};  // both in one pass

  CHECK(s == 11);
  for (const int row : {0, 1}) {
    const double total = std::exp(x(row, 0)) + std::exp(x(row, 1)) + std::exp(x(row, 2));
    for (const int column : {0, 1, 2})
      CHECK(y(row, column) == doctest::Approx(std::exp(x(row, column)) / total).epsilon(2e-6).scale(0));
  }
  CHECK(std::ranges::equal(mu, std::array{3.F, 1.5F, 1.F}));
  CHECK(std::ranges::equal(sigma, std::array{3.F, 0.5F, 2.F}));
}

TEST_CASE("tour") {
  el::tensor<float, 2> x(256, 1024);             // parentheses are extents: zeros, in row-major order
  el::tensor<float, 2> m{{1, 2, 3}, {4, 5, 6}};  // braces are values
  x(3, 7) = m.at(1, 2);                          // unchecked and checked elements
  x[4] = x[3];                                   // rows
  std::cout << m << '\n';                        // as NumPy prints
  CHECK(x(4, 7) == 6);

  el::tensor<float, 1> bias{10, 20, 30};
  auto lazy = m * 2 + bias;       // nothing runs yet; * is element-wise, and shapes broadcast
  el::tensor<float, 2> y = lazy;  // one pass
  y += el::where(m > 3, m, 0.01f * m);
  auto bytes = el::eval(el::saturate_cast<std::uint8_t>(y * 10));  // a new tensor
  CHECK(y(0, 2) == doctest::Approx(36.03).epsilon(1e-6).scale(0));
  CHECK(y(1, 0) == 22);
  CHECK(bytes(0, 0) == 120);
  CHECK(bytes(1, 2) == 255);

  y = el::map([](float p, float q) { return p * q + 1; }, m, bias);  // element by element
  y = el::map(el::vectorized([] ETL_LIKE_FN(auto p) { return el::where(p > 2, el::sqrt(p), p * p); }), m);
  CHECK(y(0, 1) == 4);
  CHECK(y(1, 0) == 2);
}

TEST_CASE("reductions") {
  const el::tensor<float, 2> x{{1, 7}, {3, 3}, {5, 5}};

  float total = el::sum(x);  // rank 0 converts to its element; so does .item()
  el::tensor<float, 1> spread = el::stddev<0>(x, el::ddof{1});
  el::tensor<float, 2> centred = x - el::mean<1>(x, el::keepdims);
  CHECK(total == 24);
  CHECK(spread(0) == 2);
  CHECK(centred(0, 1) == 3);

  el::tensor<float, 1> low, high;
  float average = 0;
  el::tie(low, high, average) = std::tuple{el::min<0>(x), el::max<0>(x), el::mean(x)};
  CHECK(low(1) == 3);
  CHECK(high(1) == 7);
  CHECK(average == 4);

  CHECK(el::eval(el::reduce<1>(x, root_mean_square{}))(0) == 5);
}

TEST_CASE("fusion") {
  el::tensor<float, 2> x(8192, 1024);
  auto e = el::exp(x - el::max<1>(x, el::keepdims));
  const el::explanation plan = el::explain(e / el::sum<1>(e, el::keepdims));
  std::cout << plan;
  CHECK(plan.passes == 1);
  CHECK(plan.schedule.at(0).steps.size() == 4);
}

TEST_CASE("architecture") {
  const el::tensor<int, 1> x{-3, 1};
  const el::tensor<float, 1> y = el::detail::apply<el::detail::softsign_fn>("softsign", x);
  CHECK(y(0) == -0.75F);
  CHECK(y(1) == 0.5F);
}

TEST_CASE("tour: formulas") {
  const el::tensor<float, 2> m{{1, 2, 3}, {4, 5, 12}};
  // clang-format off
  el::formula<float, 2> h = m;
  for (const float rate : {0.5F, 0.25F}) h = h - rate * el::mean<1>(h, el::keepdims);  // nothing runs yet
  el::tensor<float, 2> result = h;                                                     // one mean for each rate
  // clang-format on
  CHECK(result(0, 0) == 1 - 2 * 0.625F);
  CHECK(result(1, 2) == 12 - 7 * 0.625F);
}

TEST_CASE("products") {
  const el::tensor<float, 2> x{{1, 2}}, w{{1, 0}, {0, -1}};
  const el::tensor<float, 1> bias{-1, 3}, mask{0, 0, -INFINITY};
  const el::tensor<float, 4> q(1, 1, 2, 4), k(1, 1, 3, 4), v = el::reshape(el::arange<float>(3), 1, 1, 3, 1);
  const float scale = 0.5F;
  el::tensor<float, 2> y;
  el::tensor<float, 4> mixed;

  y = el::tanh(el::matmul(x, w) + bias);  // the bias and tanh run on each tile of the product

  auto scores = el::einsum<"bhqd,bhkd->bhqk">(q, k) * scale + mask;
  auto e = el::exp(scores - el::max<-1>(scores, el::keepdims));
  mixed = el::matmul(e / el::sum<-1>(e, el::keepdims), v);  // one pass, and no matrix of scores

  CHECK(y(0, 0) == 0);
  CHECK(y(0, 1) == doctest::Approx(std::tanh(1)).epsilon(1e-6).scale(0));
  CHECK(mixed(0, 0, 1, 0) == 0.5F);
}
