// Layers with quantised weights.
#include "support/narrow.hpp"

#include "nn/support.hpp"
#include "support/tuning.hpp"

namespace nn_test {
namespace {

TEST_CASE_TEMPLATE("layers with a quantised weight", Format, el::q8, el::q4, el::bfloat16) {
  const auto w = el::quantize<Format>(patterned<float>(1, 19, 40));
  const auto filters = el::quantize<Format>(patterned<float>(2, 5, 4, 3, 3));
  const tensor<float, 2> back = w, x = patterned<float>(3, 3, 40);
  const tensor<float, 4> filters_back = filters, images = patterned<float>(4, 2, 4, 6, 5);
  const auto bias = patterned<float>(5, 19);
  check_close(to_array(nn::gelu(nn::dense(x, w, bias))), to_array(nn::gelu(nn::dense(x, back, bias))), 0.12);
  check_close(to_array(nn::conv2d(images, filters)), to_array(nn::conv2d(images, filters_back)), 0.12);
  const tensor<int, 2> tokens{{18, 0, 16}, {3, 3, 15}};
  check_close(to_array(nn::embedding(tokens, w)), to_array(nn::embedding(tokens, back)), 0);
  CHECK_THROWS_AS(to_array(nn::embedding(tokens + 1, w)), el::index_error);
}

TEST_CASE("gradients flow through a quantised weight, which they keep alive") {
  const auto x = patterned<float>(3, 3, 40), dy = patterned<float>(4, 3, 19);
  const auto images = patterned<float>(4, 2, 4, 6, 5), of_images = patterned<float>(6, 2, 5, 4, 3);
  el::variable<float, 2, suite::space> rows(x), y;
  el::variable<float, 4, suite::space> pixels(images), z;
  tensor<float, 2> back;
  tensor<float, 4> filters_back;
  {
    const auto w = el::quantize<el::q4>(patterned<float>(1, 19, 40));
    const auto filters = el::quantize<el::q8>(patterned<float>(2, 5, 4, 3, 3));
    back = w, filters_back = filters;
    y = nn::dense(rows, w), z = nn::conv2d(pixels, filters);
    const auto derived = el::vjp([&](const auto& own) { return nn::dense(own, w); }, dy, x);
    check_close(to_arrays(derived)[0], to_array(el::matmul(dy, back)), 1e-5);
  }
  const auto other = el::quantize<el::q4>(patterned<float>(9, 19, 40));  // which would take the freed memory
  y.backward(dy), z.backward(of_images);
  check_close(to_array(rows.grad()), to_array(el::matmul(dy, back)), 1e-5);
  check_close(to_array(pixels.grad()), to_array(nn::conv_transpose2d(of_images, filters_back)), 1e-5);
}

#if !defined(ETL_LIKE_TEST_GPU)

TEST_CASE("the manual's examples of narrow weights") {
  const el::tensor<float, 2> weight{{127, -3}}, x{{127, 1}}, scales{{0.5}};
  const el::tensor<std::int8_t, 2> integers{{2, -4}};
  const el::tensor<float, 1> bias{1};
  el::tensor<float, 2> y;
  const el::quantized<el::q8, 2> w = el::quantize<el::q8>(weight);  // weight is [outputs, inputs]
  y = nn::gelu(nn::dense(x, w, bias));                              // x and y are float
  const el::tensor<float, 2> back = w;                              // the values that w holds
  CHECK((y(0, 0) == 127 * 127 - 2 && back(0, 1) == -3));
  y = nn::dense(x, integers * scales);  // scales is [outputs, 1]
  CHECK(y(0, 0) == 125);
}

// A row for each window of each group, with the terms in the filters' order.
oracle::array windows_of(const oracle::array& x, const oracle::extents& w, const oracle::extents& y,
                         const nn::conv2d_options& o) {
  const index_t taps = w[2] * w[3], terms = w[1] * taps, windows = y[2] * y[3];
  oracle::array all({x.shape[0] * o.groups * windows, terms}, {});
  for (index_t i = 0; i < oracle::count(all.shape); ++i) {
    const index_t window = i / terms % windows, plane = i / terms / windows * w[1] + i % terms / taps;
    const index_t row = window / y[3] * o.stride[0] - o.padding[0] + i % taps / w[3] * o.dilation[0];
    const index_t column = window % y[3] * o.stride[1] - o.padding[1] + i % w[3] * o.dilation[1];
    const bool is_inside = row >= 0 && row < x.shape[2] && column >= 0 && column < x.shape[3];
    all.values.push_back(is_inside ? x.values[(plane * x.shape[2] + row) * x.shape[3] + column] : 0);
  }
  return all;
}

TEST_CASE_TEMPLATE("convolutions of any shape and layout", Format, el::q8, el::q4, el::bfloat16, float) {
  for (int seed = 0; seed < suite::seed_count(150); ++seed) {
    INFO("seed " << seed);
    suite::dice d(seed);
    const suite::tuning_scope sizes(suite::random_tuning(d));
    const auto pair = [&](std::initializer_list<index_t> among) {
      return nn::window_pair{d.pick(among), d.pick(among)};
    };
    const bool is_pointwise = d.one_in(4), is_depthwise = d.one_in(6);
    const nn::window_pair kernel = is_pointwise ? 1 : pair({1, 2, 3, 3});
    nn::conv2d_options o{.groups = is_depthwise ? d.pick({3, 20}) : d.pick({1, 1, 2})};
    if (!is_pointwise) o.stride = pair({1, 1, 2, 3}), o.padding = pair({0, 1, 2}), o.dilation = pair({1, 1, 2});
    const index_t inputs = is_depthwise ? 1 : d.pick({1, 3, 8, 37}),
                  outputs = is_depthwise ? 1 : d.pick({2, 9, 32, 70});
    const oracle::extents shape{d.pick({1, 2}), o.groups * inputs, is_pointwise ? d.pick({1, 4}) : d.pick({5, 7}),
                                is_pointwise ? d.pick({1, 7, 20}) : d.pick({5, 14, 37})};
    auto x = suite::random_input<float, 4>(d, shape);
    auto given = suite::random_input<float, 4>(d, {o.groups * outputs, inputs, kernel[0], kernel[1]});
    const auto w = [&] {
      if constexpr (el::weight_format<Format>) {
        return el::quantize<Format>(given.view());
      } else {
        return given.view();
      }
    }();
    const oracle::array y = suite::to_array(nn::conv2d(x.view(), w, o)), filters = suite::to_array(w);
    oracle::array windows = windows_of(x.values(), filters.shape, y.shape, o), wanted(y.shape, {});
    const index_t terms = windows.shape[1], count = y.shape[2] * y.shape[3];
    if (el::weight_format<Format> && (o.groups == 1 || outputs >= 8))
      windows = suite::as_multiplied<Format>(windows, terms);
    for (index_t i = 0; i < oracle::count(y.shape); ++i) {
      const auto window = windows.values.begin() + (i / count / outputs * count + i % count) * terms;
      wanted.values.push_back(
          std::inner_product(window, window + terms, filters.values.begin() + i / count % y.shape[1] * terms, 0.0));
    }
    CHECK_VALUES(y, wanted, 2e-4);
  }
}

TEST_CASE("images whose channels come last are not copied") {
  const auto photos = patterned<float>(1, 8, 60, 60, 32);
  const auto x = el::permute<0, 3, 1, 2>(photos);
  const tensor<float, 4> copy = x;
  const auto check = [&](const auto& w, index_t groups) {
    const nn::conv2d_options o{.padding = w.extent(2) / 2, .groups = groups};
    CHECK(el::explain(nn::relu(nn::conv2d(x, w, o))).passes == 1);
    check_close(to_array(nn::conv2d(x, w, o)), to_array(nn::conv2d(copy, w, o)), 1e-5);
  };
  check(patterned<float>(2, 16, 32, 3, 3), 1);
  check(patterned<float>(2, 16, 32, 1, 1), 1);
  check(patterned<float>(2, 32, 1, 3, 3), 32);
  check(el::quantize<el::q8>(patterned<float>(2, 16, 32, 3, 3)), 1);
}

TEST_CASE("channels that come last are turned a few at a time if their rows are long") {
  const auto photos = patterned<float>(1, 1, 4, 6000, 24);
  const auto x = el::permute<0, 3, 1, 2>(photos);
  for (const index_t groups : {1, 24}) {
    const auto w = patterned<float>(2, groups, 24 / groups, 3, 3);
    CHECK(
        el::max(el::abs(nn::conv2d(x, w, {.groups = groups}) - nn::conv2d(el::eval(x), w, {.groups = groups}))).item() <
        1e-4);
  }
}

TEST_CASE("a NaN pixel reaches only the windows that hold it") {
  const auto w = el::quantize<el::q8>(patterned<float>(2, 4, 8, 3));
  auto x = patterned<float>(1, 1, 8, 40);
  x(0, 5, 20) = suite::nan;
  const auto y = nn::conv1d(x, w, {.padding = 1});
  CHECK(el::all(el::isnan(y) == (el::abs(el::arange(40) - 20) <= 1)).item());
  CHECK(el::all(el::isnan(el::reference(y)) == el::isnan(y)).item());
}

#endif

}  // namespace
}  // namespace nn_test
