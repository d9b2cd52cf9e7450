// Quantised weights, and integer weights with a scale.
#include "support/narrow.hpp"

#include "support/layouts.hpp"

using namespace suite;

TEST_CASE("the values of quantised weights") {
  const tensor<float, 2> bytes{{254, -3, 1, 0.9F}}, nibbles{{-16, 15, 3, -3.1F}, {8, -8, 1.4F, 0}};
  CHECK_VALUES((el::quantize<el::q8>(bytes)), shaped({1, 4}, {254, -4, 2, 0}));
  CHECK_VALUES((el::quantize<el::q4>(nibbles)), shaped({2, 4}, {-16, 14, 4, -4, 8, -7, 1, 0}));
  CHECK_VALUES((el::quantize<el::bfloat16>(tensor<double, 2>{{257, 259, inf}})), shaped({1, 3}, {256, 260, inf}));
  CHECK_THROWS_WITH_AS(el::quantize<el::q4>(nibbles * 1e5F),
                       "quantize: the weight holds -1600000.000000, but q4 takes finite values up to 5.2e5",
                       std::invalid_argument);
  CHECK_THROWS_AS(el::quantize<el::q8>(tensor<float, 2>{{1, suite::nan}}), std::invalid_argument);
  CHECK_VALUES((el::quantize<el::q8>(tensor<float, 2>{{1e-40F, 0}})), shaped({1, 2}, {0, 0}));
}

TEST_CASE_TEMPLATE("a quantised weight is a float operand", Format, el::q8, el::q4, el::bfloat16) {
  dice d(1);
  auto source = random_input<float, 3>(d, {19, 5, 14});
  el::quantized<Format, 3, space> w;
  CHECK(to_array(w).shape == oracle::extents{0, 0, 0});
  w = el::quantize<Format>(source.view());
  const tensor<float, 3> back = w;
  // Each value is within half a step of its block's, or in q4 a whole one.
  const double share = std::same_as<Format, el::q8> ? 0.57 / 127 : std::same_as<Format, el::q4> ? 1.01 / 8 : 0;
  const oracle::array steps = in_blocks(source.values(), 70, [&](std::span<double> block) {
    std::ranges::fill(block, std::abs(peak_of(block)) * share);
  });
  const oracle::array got = to_array(back), given = source.values();
  for (std::size_t i = 0; i < got.values.size(); ++i)
    REQUIRE(std::abs(got.values[i] - given.values[i]) <= steps.values[i]);
  CHECK_VALUES((w[17] * 2), to_array(back[17] * 2));
  CHECK(w.bytes() == 32 * (std::same_as<Format, el::q8> ? 104 : std::same_as<Format, el::q4> ? 56 : 192));

  const auto lazy = el::quantize<Format>(source.view()) + 0;  // which outlives the weight
  CHECK_VALUES(lazy, got);
}

TEST_CASE_TEMPLATE("products with a quantised weight", Format, el::q8, el::q4, el::bfloat16) {
  dice d(2);
  const auto w = el::quantize<Format>(random_input<float, 2>(d, {21, 70}).view());
  auto x = random_input<float, 2>(d, {5, 70}), g = random_input<float, 2>(d, {5, 21});
  const oracle::array wanted =
      plain_dense(space::is_host ? as_multiplied<Format>(x.values(), 70) : x.values(), to_array(w));
  CHECK_VALUES((el::matmul(x.view(), el::transpose(w))), wanted, 1e-5);
  CHECK_VALUES((el::transpose(el::matmul(w, el::transpose(x.view())))), wanted, 1e-5);
  CHECK_VALUES((el::matmul(g.view(), w)), plain_dense(g.values(), to_array(el::transpose(w))), 1e-5);
  CHECK_THROWS_WITH_AS(el::matmul(x.view(), w), "matmul: cannot multiply [5, 70] by [21, 70]: the inner extents differ",
                       el::shape_error);
}

TEST_CASE("products with integers and a scale") {
  dice d(3);
  auto w = random_input<std::int8_t, 2>(d, {21, 70});
  auto x = random_input<float, 2>(d, {5, 70});
  CHECK_VALUES((el::matmul(x.view(), el::transpose(w.view()))), plain_dense(x.values(), w.values()));
  for (const oracle::extents& shape : {oracle::extents{21, 1}, {1, 70}, {1, 1}, {21, 70}}) {
    auto scale = random_input<float, 2>(d, shape);
    const auto scaled = w.view() * scale.view();
    CHECK_VALUES((el::matmul(x.view(), el::transpose(scaled))), plain_dense(x.values(), to_array(scaled)), 1e-6);
  }
}
