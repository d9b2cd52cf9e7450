// Adaptive pooling and interpolation.
#include "nn/support.hpp"

namespace nn_test {
namespace {

TEST_CASE("resizing gives PyTorch's values and gradients") {
  const auto pooled = [](const auto& x) { return nn::adaptive_avg_pool2d(x, {3, 4}); };
  check_layer<4>("adaptive_pool", {{1, 2, 5, 3}}, pooled, derived(pooled));
  for (const nn::interpolation mode : {nn::nearest, nn::bilinear}) {
    const auto resized = [=](const auto& x) { return nn::interpolate(x, {7, 2}, mode); };
    check_layer<4>(mode == nn::nearest ? "nearest" : "bilinear", {{1, 2, 3, 5}}, resized, derived(resized));
  }
}

TEST_CASE("between any two sizes, a ramp stays a ramp and the gradient is the transpose") {
  for (el::index_t from = 1; from < 12; from += 2) {
    for (const el::index_t to : {1, 2, 3, 7, 11, 30}) {
      INFO(from << " to " << to);
      const tensor<double, 4> ramp = el::reshape(el::arange<double>(from), 1, 1, 1, from);
      const double scale = static_cast<double>(from) / static_cast<double>(to);
      const tensor<double, 4> centres =
          el::reshape(el::clip((el::arange<double>(to) + 0.5) * scale - 0.5, 0, from - 1), 1, 1, 1, to);
      check_close(to_array(nn::interpolate(ramp, {1, to}, nn::bilinear)), to_array(centres), 1e-12);

      const auto x = patterned<double>(0, 1, 2, from, to), dy = patterned<double>(1, 1, 2, to, from);
      const auto check = [&](auto f) {
        const tensor<double, 4> y = f(x), dx = std::get<0>(el::vjp(f, dy, x));
        CHECK(el::sum(y * dy).item() == doctest::Approx(el::sum(x * dx).item()).epsilon(1e-10));
      };
      check([&](const auto& h) { return nn::adaptive_avg_pool2d(h, {to, from}); });
      for (const nn::interpolation mode : {nn::nearest, nn::bilinear})
        check([&](const auto& h) { return nn::interpolate(h, {to, from}, mode); });
    }
  }
}

TEST_CASE("resizing many planes, to one pixel, and to the size that is there") {
  auto x = patterned<double>(0, 3, 7, 4, 5);
  check_close(to_array(nn::adaptive_avg_pool2d(x, {1, 1})), to_array(el::mean<2, 3>(x, el::keepdims)),
              tolerance<double>);
  x(0, 0, 1, el::range{1, 2}) = infinity;
  CHECK(to_array(nn::interpolate(x, {4, 5}, nn::bilinear)).values == to_array(x).values);
  CHECK_THROWS_AS(nn::interpolate(x, {0, 5}), el::shape_error);
  CHECK_THROWS_AS(nn::adaptive_avg_pool2d(tensor<double, 4>(1, 1, 0, 2), 1), el::shape_error);
}

}  // namespace
}  // namespace nn_test
