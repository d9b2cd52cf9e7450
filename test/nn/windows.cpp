// Convolution and pooling.
#include <random>

#include "nn/support.hpp"
#include "support/tuning.hpp"

namespace nn_test {
namespace {

// Calls visit(plane, window, tap, pixel), all row-major numbers, for each tap inside the image.
template <class Visit>
void each_tap(const extents& x, const extents& y, const el::shape_t<2>& kernel, const nn::conv2d_options& o,
              Visit visit) {
  for (index_t window = 0; window < y[2] * y[3]; ++window) {
    for (index_t tap = 0; tap < kernel[0] * kernel[1]; ++tap) {
      const index_t row = window / y[3] * o.stride[0] - o.padding[0] + tap / kernel[1] * o.dilation[0];
      const index_t column = window % y[3] * o.stride[1] - o.padding[1] + tap % kernel[1] * o.dilation[1];
      if (row < 0 || row >= x[2] || column < 0 || column >= x[3]) continue;
      for (index_t plane = 0; plane < y[0] * y[1]; ++plane) visit(plane, window, tap, row * x[3] + column);
    }
  }
}

extents result_shape(const extents& x, index_t channels, const el::shape_t<2>& kernel, const nn::conv2d_options& o) {
  const auto count = [&](int axis) {
    index_t windows = 0;
    while (windows * o.stride[axis] + (kernel[axis] - 1) * o.dilation[axis] < x[2 + axis] + 2 * o.padding[axis])
      ++windows;
    return windows;
  };
  return {x[0], channels, count(0), count(1)};
}

array filled(array like, double value) {
  std::fill(like.values.begin(), like.values.end(), value);
  return like;
}

void check_convolution(const extents& x_shape, const extents& w_shape, const nn::conv2d_options& o) {
  const el::shape_t<2> kernel{w_shape[2], w_shape[3]};
  const array x = pattern(x_shape, 0), w = pattern(w_shape, 1),
              dy = pattern(result_shape(x_shape, w_shape[0], kernel, o), 2);
  const auto input = to_tensor<double, 4>(x), weight = to_tensor<double, 4>(w);
  if (dy.shape[2] * dy.shape[3] == 0) {
    CHECK_THROWS_AS(nn::conv2d(input, weight, o), el::shape_error);
    return;
  }
  array y = filled(dy, 0), dx = filled(x, 0), dw = filled(w, 0);
  each_tap(x.shape, y.shape, kernel, o, [&](index_t plane, index_t window, index_t tap, index_t pixel) {
    const index_t filter = plane % w.shape[0], sheet = plane / (w.shape[0] / o.groups);
    for (index_t c = 0; c < w.shape[1]; ++c) {
      const index_t in = (sheet * w.shape[1] + c) * x.shape[2] * x.shape[3] + pixel;
      const index_t at = (filter * w.shape[1] + c) * kernel[0] * kernel[1] + tap,
                    out = plane * y.shape[2] * y.shape[3] + window;
      y.values[out] += x.values[in] * w.values[at];
      dx.values[in] += dy.values[out] * w.values[at];
      dw.values[at] += dy.values[out] * x.values[in];
    }
  });
  check_close(to_array(nn::conv2d(input, weight, o)), y, tolerance<double>);
  const arrays gradients = to_arrays(nn::conv2d_backward(to_tensor<double, 4>(dy), input, weight, o));
  check_close(gradients[0], dx, tolerance<double>);
  check_close(gradients[1], dw, tolerance<double>);
#if !defined(ETL_LIKE_TEST_GPU)
  // In float, whose vectors are wider, and into destinations whose rows and channels lie otherwise.
  const auto single = to_tensor<float, 4>;
  tensor<float, 4> other_y(y.shape[0], y.shape[3], y.shape[2], y.shape[1]),
      other_dx(x.shape[0], x.shape[2], x.shape[3], x.shape[1]);
  other_dx = 9;  // pixels that no window reads must be written too
  el::permute<0, 3, 2, 1>(other_y) = nn::conv2d(single(x), single(w), o);
  el::permute<0, 3, 1, 2>(other_dx) = std::get<0>(nn::conv2d_backward(single(dy), single(x), single(w), o));
  check_close(to_array(el::permute<0, 3, 2, 1>(other_y)), y, 1e-4);
  check_close(to_array(el::permute<0, 3, 1, 2>(other_dx)), dx, 1e-4);
  check_close(to_array(std::get<1>(nn::conv2d_backward(single(dy), single(x), single(w), o))), dw, 1e-4);
  // With what follows it on its tile, and as the reference runs it.
  const auto plain = nn::conv2d(input, weight, o);
  const auto followed = plain - el::mean<2>(plain, el::keepdims) + el::max<1>(plain, el::keepdims);
  check_close(to_array(followed), to_array(el::reference(followed)), tolerance<double> * 100);
#endif
}

TEST_CASE("conv2d") {
  const nn::conv2d_options options{.stride = {2, 1}, .padding = {1, 2}, .dilation = {1, 2}, .groups = 2};
  check_layer<4, 4, 1>(
      "conv2d", {{2, 4, 3, 2}, {4, 2, 2, 3}, {4}},
      [=](const auto& x, const auto& w, const auto& b) { return nn::conv2d(x, w, b, options); },
      [=](const auto& dy, const auto& x, const auto& w, const auto&) {
        return nn::conv2d_backward(dy, x, w, options);
      });
  const tensor<float, 4> image{{{{1, 2}, {3, 4}}}}, filter{{{{1, 10}}}};
  check_values(nn::conv2d(el::permute<0, 1, 3, 2>(image), filter), {31, 42});
}

TEST_CASE("conv1d") {
  const nn::conv1d_options options{.stride = 2, .padding = 1, .dilation = 2, .groups = 2};
  check_layer<3, 3, 1>(
      "conv1d", {{2, 4, 7}, {6, 2, 3}, {6}}, [=](const auto&... operands) { return nn::conv1d(operands..., options); },
      [=](const auto& dy, const auto& x, const auto& w, const auto&) {
        return nn::conv1d_backward(dy, x, w, options);
      });
  const auto narrow = to_tensor<el::bfloat16, 3>({{1, 1, 2}, {1, 10}});
  check_values(nn::conv1d(tensor<float, 3>{{{1, 2, 3}}}, narrow, {.padding = 1}), {10, 21, 32, 3});
}

TEST_CASE("conv_transpose2d") {
  const nn::conv_transpose2d_options options{
      .stride = {2, 1}, .padding = {1, 0}, .output_padding = 1, .dilation = {1, 2}, .groups = 2};
  check_layer<4, 4, 1>(
      "conv_transpose2d", {{2, 4, 3, 2}, {4, 1, 3, 2}, {2}},
      [=](const auto&... operands) { return nn::conv_transpose2d(operands..., options); },
      [=](const auto& dy, const auto& x, const auto& w, const auto&) {
        return nn::conv_transpose2d_backward(dy, x, w, options);
      });
  const tensor<float, 4> x{{{{1, 2}}}}, w{{{{1, 10, 100}}}};
  check_values(nn::conv_transpose2d(x, w, {.stride = 2}), {1, 10, 102, 20, 200});
  // Each window is one pixel, but the last row and column have no window.
  const tensor<float, 4> dy{{{{0, 1, 2}, {3, 4, 5}, {6, 7, 8}}}}, square(1, 1, 2, 2), one{{{{1}}}};
  check_values(std::get<0>(nn::conv_transpose2d_backward(dy, square, one, {.output_padding = 1, .dilation = 2})),
               {0, 1, 3, 4});
  CHECK_THROWS_WITH_AS(nn::conv_transpose2d(x, w, {.output_padding = 1}),
                       "conv_transpose2d: output_padding [1, 1] must be less than the stride or the dilation",
                       el::shape_error);
}

TEST_CASE("structured bindings of window options give their named members") {
  auto [stride, padding, dilation, groups] = nn::conv2d_options{.stride = {2, 3}, .groups = 4};
  const auto [kernel, step, margin, counts] = nn::pool2d_options{.kernel = 3};
  CHECK((stride[1] == 3 && padding[0] == 0 && dilation[0] == 1 && groups == 4));
  CHECK((kernel[0] == 3 && step[1] == 3 && margin[0] == 0 && counts));
}

TEST_CASE("conv2d agrees with plain loops") {
  std::mt19937 random(2);
  const auto from = [&](index_t least, index_t most) {
    return least + static_cast<index_t>(random() % (most - least + 1));
  };
  for (int trial = 0; trial < suite::seed_count(150); ++trial) {
    INFO("trial " << trial);
    suite::dice d(trial);
    const suite::tuning_scope sizes(suite::random_tuning(d));
    nn::conv2d_options o{{from(1, 3), from(1, 3)}, {from(0, 3), from(0, 3)}, {from(1, 2), from(1, 3)}, from(1, 3)};
    extents w{o.groups * from(1, 3), from(1, 2), from(1, 4), from(1, 4)};
    if (trial % 3 == 0) {  // the result is as wide as the image
      w[3] |= 1;
      o.stride = {1, 1};
      o.padding[1] = w[3] / 2 * o.dilation[1];
    }
    if (trial % 10 == 1) o = {.groups = o.groups}, w[2] = w[3] = 1;
    const index_t most = suite::space::is_host && trial % 4 == 0 ? 40 : 9;
    if (most > 9) w[0] *= 4, w[1] *= 3;
    check_convolution({from(0, 3), o.groups * w[1], from(1, 9), from(1, most)}, w, o);
  }
}

TEST_CASE("a depthwise conv2d with any window, stride, padding and dilation") {
  for (int trial = 0; trial < suite::seed_count(suite::space::is_host ? 150 : 10); ++trial) {
    INFO("trial " << trial);
    suite::dice d(trial);
    const suite::tuning_scope sizes(suite::random_tuning(d));
    const auto from = [&](index_t least, index_t most) { return least + d.below(most - least + 1); };
    const nn::conv2d_options o{
        {from(1, 2), from(1, 2)}, {from(0, 4), from(0, 4)}, {from(1, 2), from(1, 3)}, from(1, 4)};
    check_convolution({from(0, 2), o.groups, from(1, 14), from(1, 30)}, {o.groups, 1, from(1, 7), from(1, 7)}, o);
  }
  if (suite::space::is_host) check_convolution({2, 1, 11, 1100}, {1, 1, 2, 3}, {.padding = 1});
}

#if !defined(ETL_LIKE_TEST_GPU)
TEST_CASE("a depthwise conv2d takes narrow filters, and an infinity reaches only the gradients that it is part of") {
  tensor<float, 4> x = el::ones<float>(1, 1, 5, 5), w = el::ones<float>(1, 1, 3, 3);
  const tensor<float, 4> dy = w;
  const tensor<el::half, 4> narrow = el::cast<el::half>(w * 0.5);
  CHECK(el::all(nn::conv2d(x, narrow) == 4.5).item());
  x(0, 0, 0, 4) = w(0, 0, 0, 0) = std::numeric_limits<float>::infinity();
  const auto gradients = nn::conv2d_backward(dy, x, w);
  CHECK(el::sum(el::isfinite(std::get<0>(gradients))).item() == 25 - 9);
  CHECK(el::sum(el::isfinite(std::get<1>(gradients))).item() == 9 - 1);
}
#endif

TEST_CASE("conv2d on more windows than its scratch holds") {
#if defined(ETL_LIKE_TEST_GPU)
  index_t& limit = el::detail::device::convolution_scratch_bytes;
  const index_t usual = limit;
  for (const index_t bytes : {1000, 20000}) {
    limit = bytes;
    check_convolution({5, 4, 5, 6}, {4, 2, 3, 3}, {.padding = {1, 1}, .groups = 2});
  }
  limit = usual;
#else
  check_convolution({7, 32, 19, 23}, {4, 16, 3, 5}, {.padding = {1, 2}, .groups = 2});
  check_convolution({2, 30, 41, 37}, {3, 30, 3, 3}, {.stride = {2, 2}, .padding = {2, 1}});
#endif
}

TEST_CASE("pooling") {
  nn::pool2d_options options{.kernel = {3, 2}, .stride = {2, 1}, .padding = {1, 1}};
  check_layer<4>(
      "max_pool2d", {{1, 2, 4, 3}}, [=](const auto& x) { return nn::max_pool2d(x, options); },
      [=](const auto& dy, const auto& x) { return nn::max_pool2d_backward(dy, x, options); });
  for (const bool with_padding : {true, false}) {
    options.count_include_pad = with_padding;
    check_layer<4>(
        with_padding ? "avg_pool2d" : "avg_inside", {{1, 2, 4, 3}},
        [=](const auto& x) { return nn::avg_pool2d(x, options); },
        [=](const auto& dy, const auto& x) { return nn::avg_pool2d_backward(dy, x, options); });
  }
}

TEST_CASE_TEMPLATE("pooling agrees with plain loops", T, float, double, el::bfloat16, std::int8_t, bool) {
  std::mt19937 random(3);
  const auto from = [&](index_t least, index_t most) {
    return least + static_cast<index_t>(random() % (most - least + 1));
  };
  for (int trial = 0; trial < 30; ++trial) {
    INFO("trial " << trial);
    nn::pool2d_options o{.kernel = {from(1, 4), from(1, 4)}};
    if (trial % 3 != 0) o.stride = {from(1, 4), from(1, 4)};
    o.padding = {from(0, o.kernel[0] / 2), from(0, o.kernel[1] / 2)};
    const bool in_pairs = trial % 5 == 0;
    if (in_pairs) o = {.kernel = {o.kernel[0], 2}, .stride = {o.kernel[0] + from(0, 1), 2}};
    const nn::conv2d_options motion{.stride = o.stride, .padding = o.padding};
    array values = pattern(
        {from(in_pairs ? 1 : 0, 3), from(1, 7), from(4, 9), from(4, 9) + (in_pairs ? 6 : trial % 2 * 30)}, trial);
    // A plain cast would make every bool true, and leave an integer three values.
    if constexpr (std::is_integral_v<T>) {
      for (double& value : values.values) value = std::same_as<T, bool> ? value > 1 : value * 60;
    }
    const auto input = to_tensor<T, 4>(values);
    const array x = to_array(input), dy = pattern(result_shape(x.shape, x.shape[1], o.kernel, motion), 2);

    array greatest = filled(dy, -infinity), mean = filled(dy, 0), d_greatest = filled(x, 0), d_mean = d_greatest;
    std::vector<index_t> winners(dy.values.size());
    const auto area = static_cast<double>(o.kernel[0] * o.kernel[1]);
    each_tap(x.shape, dy.shape, o.kernel, motion, [&](index_t plane, index_t window, index_t, index_t pixel) {
      const index_t in = plane * x.shape[2] * x.shape[3] + pixel, out = plane * dy.shape[2] * dy.shape[3] + window;
      if (x.values[in] > greatest.values[out]) winners[out] = in;
      greatest.values[out] = x.values[winners[out]];
      mean.values[out] += x.values[in] / area;
      d_mean.values[in] += dy.values[out] / area;
    });
    for (std::size_t out = 0; out < winners.size(); ++out) d_greatest.values[winners[out]] += dy.values[out];

    const auto gradient = to_tensor<double, 4>(dy);
    check_close(to_array(nn::max_pool2d(input, o)), greatest, 0);
    check_close(to_array(nn::avg_pool2d(input, o)), mean, sizeof(T) == 2 ? 4e-3 : 1e-7);
    check_close(to_array(nn::max_pool2d_backward(gradient, input, o)), d_greatest, tolerance<double>);
    check_close(to_array(nn::avg_pool2d_backward(gradient, input, o)), d_mean, tolerance<double>);
  }
}

TEST_CASE("max pooling spreads NaN, and its padding never wins") {
  const auto row = to_tensor<float, 4>({{1, 1, 1, 5}, {-infinity, not_a_number, 9, 1, not_a_number}});
  const tensor<float, 4> x = el::broadcast_to(row, 1, 9, 1, 5);
  const tensor<float, 4> y = nn::max_pool2d(x, {.kernel = {1, 2}, .padding = {0, 1}});
  for (const index_t plane : {0, 8})
    check_values(el::slice<1>(y, plane, plane + 1), {-infinity, not_a_number, not_a_number});
  const auto rows = to_tensor<float, 4>({{1, 1, 2, 5}, {-2, -3, -4, -5, not_a_number, -infinity, -9, -1, -9, -9}});
  check_values(nn::max_pool2d(rows, {.kernel = {2, 3}, .stride = 1, .padding = {0, 1}}),
               {-2, -1, -1, not_a_number, not_a_number});
}

TEST_CASE("windows that do not fit are refused") {
  const tensor<float, 4> x(1, 4, 3, 3), w(2, 4, 2, 2);
  CHECK_THROWS_WITH_AS(nn::conv2d(x, w, {.groups = 2}),
                       "conv2d: the channels of x [1, 4, 3, 3] and weight [2, 4, 2, 2] do not agree with groups = 2",
                       el::shape_error);
  CHECK_THROWS_WITH_AS(
      nn::conv2d(x, w, {.dilation = {3, 1}}),
      "conv2d: the kernel [2, 2] with dilation [3, 1] does not fit in x [1, 4, 3, 3] with padding [0, 0]",
      el::shape_error);
  CHECK_THROWS_WITH_AS(nn::conv2d(x, w, {.stride = {0, 1}}), "conv2d: stride [0, 1] must be from 1 to 2^31 - 1",
                       el::shape_error);
  CHECK_THROWS_AS(nn::conv2d(x, w, {.groups = 0}), el::shape_error);
  CHECK_THROWS_AS(nn::conv2d(x, w, {.padding = {1 << 30, 1 << 30}}), el::shape_error);
  CHECK_THROWS_AS(nn::conv2d(x, w, tensor<float, 1>(4)), el::shape_error);
  CHECK_THROWS_WITH_AS(nn::conv2d_backward(x, x, w),
                       "conv2d_backward: dy has the shape [1, 4, 3, 3], but needs [1, 2, 2, 2]", el::shape_error);
  CHECK_THROWS_WITH_AS(nn::max_pool2d(x, {.padding = {2, 0}}),
                       "max_pool2d: padding [2, 0] is more than half the kernel [2, 2]", el::shape_error);
  CHECK_THROWS_AS(nn::avg_pool2d(x, {.kernel = {4, 1}}), el::shape_error);
}

}  // namespace
}  // namespace nn_test
