// Slices, pads, rolls, joins and repeats, against NumPy.
#include "support/against_numpy.hpp"
#include "support/layouts.hpp"

using namespace suite;

TEST_CASE("ranges slice as Python's do, tensors and formulas alike") {
  auto x = from_array<float, 3>(counting({4, 5, 2}));
  for (const auto& c : calls("range")) {
    const auto end = [](index_t value) { return value == -99 ? std::nullopt : std::optional(value); };
    const el::range part{end(whole(c[0])), end(whole(c[1])), whole(c[2])};
    CHECK_VALUES(x(-1, part), c[3]);
    CHECK_VALUES((x + 1)(3, part, el::range{}), c[3] + 1);
  }
  x(el::range{1, -1}, el::range{2}, 1) = 0;
  CHECK_VALUES(x[el::range{.stop = 2}](el::range{}, 2), shaped({2, 2}, {4, 5, 14, 0}));
  CHECK_THROWS_WITH_AS(x(el::range{}, 5), doctest::Contains("axis 1"), el::index_error);
  CHECK_THROWS_AS(x(el::range{.step = 0}), el::shape_error);
}

TEST_CASE_TEMPLATE("pads and rolls", T, std::uint8_t, double) {
  for (const auto& c : calls("pad")) {
    const auto x = laid_out<T, 2>(c[0]);
    CHECK_VALUES(el::pad<1>(x, whole(c[1]), whole(c[2])), c[3]);
    CHECK_VALUES(el::pad(x, 1, 1, 7), c[4]);
    CHECK_VALUES(el::reference(el::pad(x, 1, 1, 7)), c[4]);
  }
  for (const auto& [name, mode] :
       {std::pair{"pad_edge", el::edge}, {"pad_reflect", el::reflect}, {"pad_wrap", el::wrap}}) {
    for (const auto& c : calls(name))
      CHECK_VALUES(el::pad(laid_out<T, 2>(c[0]), whole(c[1]), whole(c[2]), mode) + 1, c[3] + 1);
  }
  for (const auto& c : calls("roll")) {
    const auto x = laid_out<T, 2>(c[0]);
    CHECK_VALUES(el::roll<0>(x, whole(c[1])), c[2]);
    CHECK_VALUES((el::roll<0, 1>(x, whole(c[1]))), c[3]);
    CHECK_VALUES(el::roll(x, whole(c[1])) + 1, c[4] + 1);
  }
}

TEST_CASE("a shift, or a pair of margins, for each axis") {
  const auto x = from_array<float, 2>(counting({2, 3}));
  CHECK_VALUES((el::roll<1, 0>(x, -1, 1)), shaped({2, 3}, {4, 5, 3, 1, 2, 0}));
  CHECK_VALUES((el::pad<0, 1>(x, {1, 0}, {0, 2}, el::reflect)),
               shaped({3, 5}, {3, 4, 5, 4, 3, 0, 1, 2, 1, 0, 3, 4, 5, 4, 3}));
  CHECK_VALUES((el::pad<-1, 0>(x, {1, 0}, {0, 1})), shaped({3, 4}, {0, 0, 1, 2, 0, 3, 4, 5, 0, 0, 0, 0}));
  CHECK_VALUES(el::pad<1>(x, {0, 1}, 7), shaped({2, 4}, {0, 1, 2, 7, 3, 4, 5, 7}));
  CHECK_THROWS_AS((el::pad<0, 1>(x, {1, 0}, {0, -1})), el::shape_error);
}

TEST_CASE("indices beside ranges take along their own axis") {
  auto x = from_array<float, 2>(counting({3, 3}));
  const tensor<int, 1> columns{2, -3};
  CHECK_VALUES(x(el::range{1}, columns), shaped({2, 2}, {5, 3, 8, 6}));
  CHECK_VALUES((x + 1)(columns, el::range{0, 1}), shaped({2, 1}, {7, 1}));
  x(el::range{1}, columns) = tensor<float, 1>{-1, -2};
  CHECK_VALUES(x, shaped({3, 3}, {0, 1, 2, -2, 4, -1, -2, 7, -1}));
  CHECK_THROWS_AS(el::eval(x(el::range{}, columns + 1)), el::index_error);
}

TEST_CASE("correlate weighs neighbours as SciPy does") {
  // As scipy.ndimage.correlate1d gives it, whose default edge is el::edge for a reach of 1.
  CHECK_VALUES(el::correlate(tensor<float, 1>{2, 8, 0, 4, 1, 9, 9, 0}, tensor<float, 1>{1, 3}, el::edge),
               vec({8, 26, 8, 12, 7, 28, 36, 9}));
  for (int seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const index_t rows = 1 + d.below(6), columns = d.pick({1, 5, 70}), height = 1 + d.below(4), width = 1 + d.below(5);
    auto x = random_input<float, 2>(d, {rows, columns}), taps = random_input<float, 2>(d, {width, height});
    const oracle::array values = x.values(), weights = taps.values();
    oracle::array wanted({rows, columns}, oracle::numbers(rows * columns));
    for (index_t at = 0; at < rows * columns; ++at) {
      for (index_t tap = 0; tap < width * height; ++tap) {
        const index_t i = (at / columns + tap % height - height / 2 + 4 * rows) % rows,
                      j = (at % columns + tap / height - width / 2 + 4 * columns) % columns;
        wanted.values[at] += weights.values[tap] * values.values[i * columns + j];
      }
    }
    CHECK_VALUES((el::correlate<1, 0>(x.view(), taps.view(), el::wrap)), wanted);
  }
  CHECK_VALUES(el::correlate(tensor<std::uint8_t, 1>{200, 200}, tensor<std::uint8_t, 1>{1, 2, 1}), vec({600, 600}));
  CHECK(el::eval(el::correlate(tensor<float, 1>(0), tensor<float, 1>(3), el::edge)).size() == 0);
  CHECK_THROWS_AS(el::correlate(tensor<float, 1>(3), tensor<float, 1>(0)), el::shape_error);
}

TEST_CASE("a formula is padded with the value, and not with a function of it") {
  tensor<float, 1> x{0, 1};
  CHECK_VALUES(el::pad<0>(x + 1, 1, 2), vec({0, 1, 2, 0, 0}));
  x = el::roll<0>(x, std::numeric_limits<index_t>::min() + 1);
  CHECK_VALUES(x, vec({1, 0}));
  CHECK_VALUES(el::pad<0>(el::arange(2) * 0.1, 1, 0, 0.3) + (tensor<double, 0>()), vec({0.3, 0, 0.1}));
  CHECK_THROWS_AS(el::pad<0>(x, -1, 0), el::shape_error);
  CHECK_THROWS_AS(el::pad<0>(x[el::range{0, 0}], 0, 1, el::wrap), el::shape_error);
  CHECK_THROWS_AS(el::pad<0>(el::cast<std::uint8_t>(x), 1, 1, 300), std::out_of_range);
}

TEST_CASE("windows, diagonals and triangles") {
  for (const auto& c : calls("sliding_window"))
    CHECK_VALUES(el::sliding_window<1>(laid_out<float, 2>(c[0]), whole(c[1])), c[2]);
  for (const auto& c : calls("triangles")) {
    const auto x = laid_out<float, 2>(c[0]);
    const index_t k = whole(c[1]);
    CHECK_VALUES(el::tril(x, k), c[2]);
    CHECK_VALUES(el::triu(x, k), c[3]);
    CHECK_VALUES(el::diagonal(x, k), c[4]);
    CHECK_VALUES(el::diagonal(x + 1, k), c[4] + 1);
    CHECK_VALUES(el::trace(x, k), c[5]);
    CHECK_VALUES(el::eye<float>(x.extent(0), x.extent(1), k), c[6]);
  }
  tensor<float, 2> square(2, 2);
  el::diagonal(square) += 1;
  CHECK_VALUES(square, shaped({2, 2}, {1, 0, 0, 1}));
  CHECK_THROWS_AS(el::sliding_window<0>(square, 3), el::shape_error);
}

TEST_CASE("joins, repeats and scans") {
  for (const auto& c : calls("stack")) {
    const auto x = laid_out<float, 2>(c[0]);
    CHECK_VALUES(el::stack<1>(x, x + 1), c[1]);
    const std::vector<tensor<float, 2>> parts{x, x[el::range{0, 1}], x};
    CHECK_VALUES(el::concatenate<0>(parts) + 1, c[2] + 1);
    CHECK_VALUES(el::reference(el::concatenate<0>(parts)), c[2]);
    if (x.extent(1) > 0) CHECK_VALUES(el::stack<1>(el::unstack<1>(x)), c[0]);
  }
  for (const auto& c : calls("repeat")) {
    const auto x = laid_out<float, 2>(c[0]);
    CHECK_VALUES(el::repeat<1>(x, 2), c[2]);
    CHECK_VALUES(el::repeat<0>(x, laid_out<int, 1>(c[1])), c[3]);
    CHECK_VALUES(el::tile(x, 2, 1, 2), c[4]);
  }
  for (const auto& c : calls("scans")) {
    CHECK_VALUES(el::cumprod<0>(laid_out<float, 2>(c[0])), c[1]);
    CHECK_VALUES(el::diff<1>(laid_out<float, 2>(c[0])), c[2]);
  }
  const tensor<float, 1> two(2), three(3);
  CHECK_THROWS_AS(el::concatenate(std::vector<tensor<float, 1>>()), el::shape_error);
  CHECK_THROWS_AS(el::stack(std::vector{two, three}), el::shape_error);
  CHECK_THROWS_AS(el::repeat(two, -1), el::shape_error);
  CHECK_THROWS_AS(el::repeat(two, tensor<int, 1>{1, -1}), el::shape_error);
}

TEST_CASE("vectors and grids") {
  for (const auto& c : calls("vectors")) {
    CHECK_VALUES(el::cross(laid_out<float, 3>(c[0]), laid_out<float, 2>(c[1])), c[2]);
    CHECK_VALUES(el::vecdot(laid_out<float, 3>(c[0]), laid_out<float, 2>(c[1])), c[3]);
    CHECK_VALUES((el::moveaxis<0, -1>(laid_out<float, 3>(c[5]))), c[4]);
  }
  for (const auto& c : calls("meshgrid")) {
    const auto u = laid_out<float, 1>(c[0]), v = laid_out<float, 1>(c[1]);
    const auto [x, y, z] = el::meshgrid(u, v, laid_out<float, 1>(c[2]));
    const auto [i, j] = el::meshgrid<el::indexing::ij>(u, v);
    CHECK_VALUES(x, c[3]);
    CHECK_VALUES(y, c[4]);
    CHECK_VALUES(z, c[5]);
    CHECK_VALUES(i, c[6]);
    CHECK_VALUES(j, c[7]);
    CHECK_VALUES(el::full_like(i, 3), oracle::broadcast(3, c[6].shape));
    CHECK(el::empty_like(j).shape() == el::ones_like(el::zeros_like(j)).shape());
  }
}
