// Masks, takes, scatters and histograms, against NumPy.
#include "support/against_numpy.hpp"

using namespace suite;

TEST_CASE("a mask selects in row-major order, and can be assigned through") {
  for (const auto& c : calls("mask")) {
    const auto x = laid_out<float, 2>(c[0]);
    CHECK_VALUES(x[x > 3], c[2]);
    CHECK_VALUES((x + 1)[x > 3], c[2] + 1);
    CHECK_VALUES((x[laid_out<bool, 1>(c[1])]), c[3]);
    const auto [rows, columns] = el::nonzero(x > 3);
    CHECK_VALUES(rows, c[4]);
    CHECK_VALUES(columns, c[5]);
    x[x > 3] = el::arange<float>(rows.size());
    CHECK_VALUES(x, c[6]);
  }
}

TEST_CASE("a selection that is kept has the values of that moment") {
  tensor<float, 1> x{1, -2, 3, -4};
  const auto picked = x[x < 0];
  x[x < 0] = 0;
  CHECK_VALUES(picked, vec({-2, -4}));
  x[x > 0] += 1;
  x[x > 0] *= x[x > 0];
  CHECK_VALUES(x, vec({4, 0, 16, 0}));
  CHECK_THROWS_AS((x[x > 0] = tensor<float, 1>(3)), el::shape_error);
  CHECK_THROWS_WITH_AS((x[tensor<bool, 1>(3)] = 0), "operator[]: the mask [3] does not fit [4]", el::shape_error);
  CHECK_VALUES(x, vec({4, 0, 16, 0}));
}

TEST_CASE("take_along_axis") {
  for (const auto& c : calls("take")) {
    const auto x = laid_out<float, 2>(c[0]);
    const auto indices = laid_out<std::int16_t, 2>(c[1]);
    CHECK_VALUES(el::take_along_axis<1>(x, indices) + 1, c[2] + 1);
    CHECK_VALUES(el::reference(el::take_along_axis<1>(x, indices)), c[2]);
  }
  const tensor<float, 2> x(2, 3);
  CHECK_THROWS_AS(el::take_along_axis<1>(x, tensor<std::int16_t, 2>(3, 3)), el::shape_error);
  CHECK_THROWS_AS(el::eval(el::take_along_axis<1>(x, tensor<std::int16_t, 2>{{3}}) + 1), el::index_error);
}

TEST_CASE_TEMPLATE("scatters add every term, and assign the last", T, int, el::bfloat16) {
  for (const auto& c : calls("scatter")) {
    const auto labels = laid_out<int, 1>(c[1]);
    const auto values = laid_out<T, 2>(c[2]), added = laid_out<T, 2>(c[0]), put = laid_out<T, 2>(c[0]);
    el::scatter_add<1>(added, labels, values);
    CHECK_VALUES(added, c[3]);
    el::transpose(put)[labels] = el::transpose(values);
    CHECK_VALUES(put, c[4]);
  }
}

TEST_CASE("a scatter reads the old values, and checks before it writes") {
  tensor<int, 1> x{1, 2, 0};
  el::scatter_add(x, x, x);
  CHECK_VALUES(x, vec({1, 3, 2}));
  x[tensor<int, 1>{0, 0}] += x[tensor<int, 1>{1, 2}];
  CHECK_VALUES(x, vec({3, 3, 2}));
  for (const index_t count : {2, 200}) {
    const tensor<int, 1> labels = el::pad<0>(tensor<int, 1>(count), 0, 1, 3);
    CHECK_THROWS_WITH_AS(el::scatter_add(x, labels, 1), doctest::Contains("scatter_add: index 3"), el::index_error);
    CHECK_THROWS_AS(el::scatter_add(x, labels, x[el::range{0, 2}]), el::shape_error);
  }
  CHECK_VALUES(x, vec({3, 3, 2}));
}

TEST_CASE("bincount") {
  for (const auto& c : calls("bincount")) {
    CHECK_VALUES(el::bincount(laid_out<int, 1>(c[0])), c[2]);
    CHECK_VALUES(el::bincount(laid_out<int, 1>(c[0]), laid_out<float, 1>(c[1]), 12), c[3]);
  }
  CHECK_THROWS_AS(el::bincount(tensor<int, 1>{1, -1}), el::index_error);
}

TEST_CASE("a histogram of integers that a double cannot tell apart") {
  CHECK_VALUES(el::histogram(tensor<std::int64_t, 1>{1, 50, 100} + 1'700'000'000'000'000'000, 2), vec({2, 1}));
  CHECK_VALUES(el::histogram(tensor<std::int64_t, 1>{INT64_MIN, -5'000, INT64_MAX}, 2), vec({2, 1}));
}

TEST_CASE_TEMPLATE("a histogram's edges are NumPy's", T, float, double) {
  oracle::array tenths = counting({19}, -5) / 10;
  tenths.values[3] = oracle::nan;
  for (const auto& c : calls(sizeof(T) == 4 ? "histogram_float32" : "histogram_float64")) {
    const auto x = laid_out<T, 1>(tenths);
    CHECK_VALUES(el::histogram(x, whole(c[1]), c[2].values[0], c[3].values[0]), c[4]);
    CHECK_VALUES(el::histogram(x, whole(c[1]), c[2].values[0], c[3].values[0], laid_out<float, 1>(c[0])), c[5]);
  }
  for (const auto& c : calls("histogram_whole")) CHECK_VALUES(el::histogram(laid_out<T, 1>(c[0]), 6), c[1]);
  const tensor<T, 1> x(1);
  if constexpr (sizeof(T) == 4) {  // as NumPy counts these, which lie on its edges
    const tensor<T, 1> steps = el::cast<T>(el::arange(101)) * 0.01F + 0.1F;
    CHECK_VALUES(el::histogram(steps, 100)(el::range{0, -1}) == 1, oracle::broadcast(1, {99}));
  }
  CHECK_THROWS_AS(el::histogram(x, 0, 0, 1), el::shape_error);
  CHECK_THROWS_WITH_AS(el::histogram(x, 2, 1, 0), "histogram: the range from 1 to 0 must be finite and in order",
                       el::shape_error);
}

TEST_CASE("a histogram counts where its type cannot hold the edges, or their distance") {
  CHECK_VALUES(el::histogram(tensor<float, 1>{3e7F, 3e7F}, 3), vec({0, 2, 0}));
  CHECK_VALUES(el::histogram(tensor<float, 1>{3e7F, 3e7F + 2, 3e7F + 2}, 4), vec({1, 0, 0, 2}));
  CHECK_VALUES(el::histogram(tensor<float, 1>{-3e38F, 1, 3e38F}, 3), vec({1, 1, 1}));
  CHECK_VALUES(el::histogram(tensor<float, 1>{-3e38F, 1, inf}, 3, -1e300, 1e300), vec({0, 2, 0}));
  CHECK_VALUES(el::histogram(tensor<double, 1>{1e17, 1e17}, 4), vec({0, 0, 2, 0}));
  CHECK_VALUES(el::histogram(tensor<double, 1>{-1.7e308, 1, 1.7e308}, 3), vec({1, 1, 1}));
  CHECK_VALUES(el::histogram(tensor<double, 1>{0, 5e-324, 5e-324}, 2), vec({1, 2}));
  CHECK_VALUES(el::histogram(tensor<double, 1>{1e16 - 2, 1e16 + 2, 1e16 + 8, suite::nan}, 8, 1e16, 1e16 + 8),
               vec({0, 0, 1, 0, 0, 0, 0, 1}));
}

TEST_CASE("a selection has the values that its tensor had when it was made") {
  tensor<float, 1> x{1, -2};
  const auto after = [](const auto& picked, const auto& change) {
    change();
    return el::sum(picked).item();
  };
  CHECK(after(x[x > 0], [&] { x = -x; }) == 1);
  CHECK(after(x[x > 0], [&] { space::clear(x.data(), 2 * sizeof(float)); }) == 2);
}

TEST_CASE("counts whose sum overflows are refused") {
  constexpr index_t most = std::numeric_limits<index_t>::max();
  const tensor<float, 1> x{1, 2, 3};
  CHECK_THROWS_AS(el::repeat(x, tensor<index_t, 1>{most, most, 4}), el::shape_error);
  const auto wide = el::zeros<bool>(most);
  CHECK_THROWS_AS(el::concatenate(wide, wide, el::zeros<bool>(4)), el::shape_error);
  CHECK_THROWS_AS(el::concatenate(std::vector{wide, wide, el::zeros<bool>(4)}), el::shape_error);
}
