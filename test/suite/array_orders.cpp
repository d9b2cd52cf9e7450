// Sorting, searching and order statistics, against NumPy.
#include "support/against_numpy.hpp"

using namespace suite;

TEST_CASE_TEMPLATE("sorts are stable both ways, and NaN is the greatest", T, std::int8_t, el::half, double) {
  for (const auto& c : calls(std::is_integral_v<T> ? "sort" : "sort_nan")) {
    const auto x = laid_out<T, 2>(c[0]);
    CHECK_VALUES(el::sort<1>(x), c[1]);
    CHECK_VALUES(el::argsort<0>(x), c[2]);
    CHECK_VALUES(el::argsort<1>(x, el::descending), c[3]);
    const index_t k = std::min<index_t>(x.extent(1), x.extent(0) == 2 ? 1 : 2);
    const auto [values, indices] = el::topk<1>(x, k);
    CHECK_VALUES(indices, to_array(from_array<index_t, 2>(c[3])(el::range{}, el::range{0, k})));
    CHECK_VALUES(values, to_array(el::flip<1>(from_array<T, 2>(c[1]))(el::range{}, el::range{0, k})));
    CHECK_THROWS_AS(el::topk<1>(x, x.extent(1) + 1), el::shape_error);
  }
}

TEST_CASE("zeros of both signs keep their order") {
  const tensor<float, 1> x{0.F, 1, -0.F, -1, -0.F, 0.F};
  CHECK_VALUES(el::signbit(el::eval(el::sort(x))), vec({1, 0, 1, 1, 0, 0}));
  CHECK_VALUES(el::signbit(el::eval(el::sort(x, el::descending))), vec({0, 0, 1, 1, 0, 1}));
}

TEST_CASE("searches and distinct values") {
  for (const std::string kind : {"", "_nan"}) {
    for (const auto& c : calls("search" + kind)) {
      const auto x = laid_out<float, 2>(c[0]);
      const auto wanted = laid_out<float, 1>(c[1]);
      const auto line = el::eval(el::sort(el::reshape(x, x.size())));
      CHECK_VALUES(el::searchsorted(line, wanted), c[2]);
      CHECK_VALUES(el::searchsorted(line, wanted, el::search_side::right), c[3]);
      CHECK_VALUES(el::isin(x, wanted), c[4]);
    }
    for (const auto& c : calls("unique" + kind)) {
      const auto x = laid_out<float, 2>(c[0]);
      const auto [values, indices, inverse, counts] = el::unique_all(x);
      CHECK_VALUES(values, c[1]);
      CHECK_VALUES(indices, c[2]);
      CHECK_VALUES(inverse, c[3]);
      CHECK_VALUES(counts, c[4]);
      CHECK_VALUES(el::unique_values(x), c[1]);
      CHECK_VALUES(el::unique_inverse(x).inverse_indices, c[3]);
      CHECK_VALUES(el::unique_counts(x).counts, c[4]);
    }
  }
  const tensor<std::uint8_t, 1> bytes{1, 2, 255};
  CHECK(el::searchsorted(bytes, 256).item() == 3);
  CHECK(el::searchsorted(bytes, 1.5).item() == 1);
}

TEST_CASE("quantiles") {
  for (const auto& c : calls("quantile")) {
    const auto x = laid_out<double, 2>(c[0]);
    CHECK_VALUES(el::quantile<1>(x, c[1].values[0]), c[2], 1e-12);
    CHECK_VALUES(el::median<0>(x), c[3]);
    CHECK_VALUES(el::median(x), c[4]);
  }
  const tensor<double, 2> far{{-1e308, 1e308}, {inf, inf}, {1, inf}};
  CHECK_VALUES(el::median<1>(far, el::keepdims), shaped({3, 1}, {0, inf, inf}));
  CHECK_THROWS_AS(el::quantile<1>(far, 1.5), el::shape_error);
}

TEST_CASE("reductions that leave NaN out") {
  for (const auto& c : calls("nan")) {
    const auto x = laid_out<float, 2>(c[0]);
    CHECK_VALUES(el::nansum<0>(x), c[1]);
    CHECK_VALUES(el::nanmean<1>(x), c[2], 1e-6);
    CHECK_VALUES(el::nanvar<1>(x, el::ddof{1}), c[3], 1e-6);
    CHECK_VALUES(el::nanstd(x), c[4], 1e-6);
    CHECK_VALUES(el::nanmin<0>(x), c[5]);
    CHECK_VALUES(el::nanmax<1>(x, el::keepdims), c[6]);
  }
}

TEST_CASE("random indices") {
  oracle::array order = to_array(el::permutation(el::seed{7}, 50));
  CHECK_VALUES(el::reference(el::permutation(el::seed{7}, 50)), order);
  CHECK(order.values != counting({50}).values);
  std::ranges::sort(order.values);
  CHECK_VALUES(order, counting({50}));

  const oracle::array drawn =
      to_array(el::multinomial(el::seed{7}, tensor<float, 2>{{0, 1, 3, 0}, {0, 0, 0, 2}}, 2000));
  const auto share = [&](int row, double index) {
    return static_cast<double>(std::count(&drawn.values[row * 2000], &drawn.values[row * 2000] + 2000, index)) / 2000;
  };
  CHECK(share(0, 1) + share(0, 2) == doctest::Approx(1));
  CHECK(std::abs(share(0, 2) - 0.75) < 0.04);
  CHECK(share(1, 3) == 1);
  for (const float bad : {-1.F, 0.F, suite::nan})
    CHECK_THROWS_AS(el::multinomial(el::seed{7}, tensor<float, 2>{{0, bad}}, 1), el::shape_error);
}

TEST_CASE("searches compare integers of mixed signs by value") {
  const tensor<std::uint64_t, 1> large{3, ~std::uint64_t{0}};
  const tensor<int, 1> small{-1, 3, 4};
  CHECK_VALUES(el::isin(large, small), vec({1, 0}));
  CHECK_VALUES(el::isin(small, large), vec({0, 1, 0}));
  CHECK_VALUES(el::searchsorted(large, small), vec({0, 0, 1}));
  CHECK_VALUES(el::searchsorted(small, large), vec({1, 3}));
  CHECK(el::searchsorted(large, 4).item() == 1);
}
