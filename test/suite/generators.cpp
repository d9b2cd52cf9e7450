// Expressions that read no memory, and operations that move elements about.
#include "support/checks.hpp"

using namespace suite;

TEST_CASE("constants and ranges") {
  CHECK_VALUES(el::zeros<float>(2, 3), oracle::broadcast(0, {2, 3}));
  CHECK_VALUES(el::ones<float>(2, 3), oracle::broadcast(1, {2, 3}));
  CHECK_VALUES(el::full(0.1F, 300, 0), shaped({300, 0}, {}));
  CHECK_VALUES(el::full(0.1F, 300, 70), oracle::broadcast(0.1F, {300, 70}));
  CHECK_VALUES(el::arange<std::int64_t>(70'001), counting({70'001}));
  CHECK_VALUES(el::arange<std::int64_t>(-3), vec({}));
  CHECK_VALUES(el::arange<std::int64_t>(7, -2, -3), vec({7, 4, 1}));
  CHECK_VALUES(el::linspace(0.0, 1.0, 5), vec({0, 0.25, 0.5, 0.75, 1}));
  CHECK_VALUES(el::linspace(3.0, 9.0, 1), vec({3}));
  CHECK(fetch(el::linspace(0.1, 0.7, 48))(47) == 0.7);
  CHECK_THROWS_AS(el::zeros<float>(2, -3), el::shape_error);
}

TEST_CASE("generators take the view functions") {
  const auto grid = el::reshape(el::arange<float>(6), 2, 3);
  CHECK_VALUES(el::flip<0>(el::transpose(grid)), shaped({3, 2}, {2, 5, 1, 4, 0, 3}));
}

TEST_CASE("a random value depends on its seed and index alone") {
  const oracle::array wide = to_array(el::uniform<float>(el::seed{7}, 250, 400));
  CHECK(to_array(el::uniform<float>(el::seed{7}, 50'000, 2)).values == wide.values);
  CHECK(to_array(el::uniform<float>(el::seed{8}, 250, 400)).values != wide.values);
  // The host's plain loops give the same numbers as every back end.
  CHECK_VALUES(el::reference(el::uniform<float>(el::seed{7}, 250, 400)), wide);

  CHECK(oracle::min(wide.values) >= 0);
  CHECK(oracle::max(wide.values) < 1);
  CHECK(std::abs(oracle::mean(wide.values) - 0.5) < 0.005);
  CHECK(std::abs(oracle::var(wide.values) - 1.0 / 12) < 0.002);
}

TEST_CASE("normal numbers have the normal distribution") {
  const oracle::array x = to_array(el::normal<float>(el::seed{7}, 100'000));
  CHECK_VALUES(el::reference(el::normal<float>(el::seed{7}, 100'000)), x, 1e-5);
  for (const double limit : {-2.0, -1.0, 0.0, 0.5, 3.0}) {
    const auto below = std::count_if(x.values.begin(), x.values.end(), [&](double v) { return v < limit; });
    CHECK(std::abs(static_cast<double>(below) / 100'000 - std::erfc(-limit / std::sqrt(2.0)) / 2) < 0.006);
  }
}

TEST_CASE("concatenate joins tensors and formulas in their promoted type") {
  tensor<float, 2> a{{1, 2}, {3, 4}};
  const tensor<std::int16_t, 2> b{{5}, {6}};
  CHECK_VALUES(el::concatenate<-1>(a, b, a * 2), shaped({2, 5}, {1, 2, 5, 2, 4, 3, 4, 6, 6, 8}));
  CHECK_THROWS_AS(el::concatenate<0>(a, b), el::shape_error);
  a = el::concatenate<0>(el::slice<0>(a, 1, 2), el::slice<0>(a, 0, 1));
  CHECK_VALUES(a, shaped({2, 2}, {3, 4, 1, 2}));
}

TEST_CASE("take picks slices, counting negative indices from the end") {
  auto x = from_array<float, 2>(counting({2, 3}));
  CHECK_VALUES(el::take<1>(x, tensor<std::int32_t, 2>{{2, -3}, {1, 1}}), shaped({2, 2, 2}, {2, 0, 1, 1, 5, 3, 4, 4}));
  x = el::take<0>(x, tensor<std::int64_t, 1>{1, 0});
  CHECK_VALUES(x, shaped({2, 3}, {3, 4, 5, 0, 1, 2}));
  CHECK_THROWS_AS((x = el::take<0>(x, tensor<std::int64_t, 1>{0, -3})), el::index_error);
  CHECK_VALUES(el::take<0>(x, tensor<std::int64_t, 1>(0)), shaped({0, 3}, {}));
}

TEST_CASE("cumsum adds the elements up to each, in order") {
  const oracle::array a = apply([](double i) { return std::fmod(i * i, 251); }, counting({3, 300, 5}));
  const auto running = [&](index_t stride, index_t extent) {
    oracle::array sums = a;
    for (index_t i = 0; i < oracle::count(a.shape); ++i) {
      if (i / stride % extent > 0) sums.values[i] += sums.values[i - stride];
    }
    return sums;
  };
  const auto x = from_array<std::uint8_t, 3>(a);
  CHECK_VALUES(el::cumsum<0>(x), running(1500, 3));
  CHECK_VALUES(el::cumsum<1>(x), running(5, 300));
  CHECK_VALUES(el::cumsum<-1>(x), running(1, 5));
}

TEST_CASE("cumsum on each axis, as accurate as sum") {
  const auto ones = from_array<std::uint8_t, 3>(oracle::broadcast(200, {3, 300, 5}));
  CHECK_VALUES(el::cumsum<0>(ones), oracle::broadcast(counting({3, 1, 1}, 1) * 200, {3, 300, 5}));
  CHECK_VALUES(el::cumsum<1>(ones), oracle::broadcast(counting({300, 1}, 1) * 200, {3, 300, 5}));
  CHECK_VALUES(el::cumsum<-1>(ones), oracle::broadcast(counting({5}, 1) * 200, {3, 300, 5}));
  const auto tenths = from_array<float, 1>(oracle::broadcast(0.1, {1 << 18}));
  CHECK_VALUES(el::cumsum<0>(tenths), counting({1 << 18}, 1) * 0.1F, 5e-6);
}
