// Rows about how elements lie: short axes, steps, joins and stencils.
#include "engine/race.hpp"

namespace bench {
namespace {

constexpr index_t n = 1'000'000;
constexpr range inner{1, -1}, before{0, -2}, after{2};

contest luma() {
  return race([](auto& y, auto& rgb, auto& w) { y = el::sum<1>(rgb * w); },
              [](auto on, float* y, const float* rgb, const float* w) {
                const float r = w[0], g = w[1], b = w[2];
                on.each(0, n, [=](index_t i) { y[i] = rgb[3 * i] * r + rgb[3 * i + 1] * g + rgb[3 * i + 2] * b; });
              },
              el::tensor<float, 1>(n), between<float>(0, 1, n, 3), between<float>(0, 1, 3));
}

contest weigh_pixels() {
  return race([](auto& y, auto& rgb, auto& w) { y = rgb * el::expand_dims<1>(w); },
              [](auto on, float* y, const float* rgb, const float* w) {
                on.each(0, n, [=](index_t i) {
                  for (index_t c = 0; c < 3; ++c) y[3 * i + c] = rgb[3 * i + c] * w[i];
                });
              },
              el::tensor<float, 2>(n, 3), between<float>(0, 1, n, 3), between<float>(0, 1, n));
}

contest pool() {
  constexpr index_t side = 1000;
  return race([](auto& y, auto& x) { y = el::mean<1, 3>(x); },
              [](auto on, float* y, const float* x) {
                on.each(0, side, [=](index_t i) {
                  const float *top = x + 4 * side * i, *low = top + 2 * side;
                  for (index_t j = 0; j < side; ++j)
                    y[i * side + j] = (top[2 * j] + top[2 * j + 1] + low[2 * j] + low[2 * j + 1]) / 4;
                });
              },
              el::tensor<float, 2>(side, side), between<float>(0, 1, side, 2, side, 2));
}

contest unit_vectors() {
  return race([](auto& y, auto& p) { y = p / el::sqrt(el::sum<1>(p * p, el::keepdims)); },
              [](auto on, double* y, const double* p) {
                on.each(0, n, [=](index_t i) {
                  const double* own = p + 3 * i;
                  const double length = std::sqrt(own[0] * own[0] + own[1] * own[1] + own[2] * own[2]);
                  for (index_t c = 0; c < 3; ++c) y[3 * i + c] = own[c] / length;
                });
              },
              el::tensor<double, 2>(n, 3), between<double>(1, 2, n, 3));
}

contest turn_points() {
  return race([](auto& y, auto& p, auto& m) { y = el::matmul(p, m); },
              [](auto on, float* y, const float* p, const float* matrix) {
                std::array<float, 9> m{};
                std::copy_n(matrix, 9, m.begin());
                on.each(0, n, [=](index_t i) {
                  const float a = p[3 * i], b = p[3 * i + 1], c = p[3 * i + 2];
                  for (index_t k = 0; k < 3; ++k) y[3 * i + k] = a * m[k] + b * m[3 + k] + c * m[6 + k];
                });
              },
              el::tensor<float, 2>(n, 3), between<float>(0, 1, n, 3), between<float>(0, 1, 3, 3));
}

contest join_columns() {
  return race([](auto& y, auto& a, auto& b, auto& c) { y = el::concatenate<1>(a, b, c); },
              [](auto on, float* y, const float* a, const float* b, const float* c) {
                on.each(0, n, [=](index_t i) { y[3 * i] = a[i], y[3 * i + 1] = b[i], y[3 * i + 2] = c[i]; });
              },
              el::tensor<float, 2>(n, 3), between<float>(0, 1, n, 1), between<float>(0, 1, n, 1),
              between<float>(0, 1, n, 1));
}

contest to_planes() {
  using byte = std::uint8_t;
  return race([](auto& y, auto& rgb) { y = el::transpose(rgb) * (1.F / 255); },
              [](auto on, float* y, const byte* rgb) {
                on.each(0, n, [=](index_t i) {
                  for (index_t c = 0; c < 3; ++c) y[c * n + i] = static_cast<float>(rgb[3 * i + c]) * (1.F / 255);
                });
              },
              el::tensor<float, 2>(3, n), between<byte>(0, 256, n, 3));
}

contest even_and_odd() {
  return race(
      [](auto& y, auto& x) { y = x[range{0, {}, 2}] + x[range{1, {}, 2}]; },
      [](auto on, float* y, const float* x) { on.each(0, n, [=](index_t i) { y[i] = x[2 * i] + x[2 * i + 1]; }); },
      el::tensor<float, 1>(n), between<float>(0, 1, 2 * n));
}

contest mirrored() {
  return race(
      [](auto& y, auto& x) { y = x + el::flip(x); },
      [](auto on, double* y, const double* x) { on.each(0, n, [=](index_t i) { y[i] = x[i] + x[n - 1 - i]; }); },
      el::tensor<double, 1>(n), between<double>(0, 1, n));
}

contest look_up() {
  using byte = std::uint8_t;
  return race([](auto& y, auto& table, auto& codes, auto& x) { y = el::take(table, codes) * x; },
              [](auto on, float* y, const float* table, const byte* codes, const float* x) {
                on.each(0, n, [=](index_t i) { y[i] = table[codes[i]] * x[i]; });
              },
              el::tensor<float, 1>(n), between<float>(0, 1, 256), between<byte>(0, 256, n), between<float>(0, 1, n));
}

auto five_points(const auto& x) {
  return 0.2 * (x(inner, inner) + x(inner, before) + x(inner, after) + x(before, inner) + x(after, inner));
}

void five_points(auto on, double* y, const double* x, index_t side) {
  on.each(1, side - 1, [=](index_t i) {
    for (index_t at = i * side + 1; at < (i + 1) * side - 1; ++at)
      y[at] = 0.2 * (x[at] + x[at - 1] + x[at + 1] + x[at - side] + x[at + side]);
  });
}

contest stencil(index_t side) {
  return race([](auto& y, auto& x) { y(inner, inner) = five_points(x); },
              [side](auto on, double* y, const double* x) { five_points(on, y, x, side); },
              el::tensor<double, 2>(side, side), between<double>(0, 1, side, side));
}

contest stencil_in_place(index_t side) {
  return race([](auto& x, auto& /*spare*/) { x(inner, inner) = five_points(x); },
              [side](auto on, double* x, double* spare) {
                five_points(on, spare, x, side);
                on.each(1, side - 1, [=](index_t i) { std::copy_n(spare + i * side + 1, side - 2, x + i * side + 1); });
              },
              between<double>(0, 1, side, side), el::tensor<double, 2>(side, side));
}

contest seven_points() {
  constexpr index_t side = 120, plane = side * side;
  return race(
      [](auto& y, auto& x) {
        y(inner, inner, inner) = x(before, inner, inner) + x(after, inner, inner) + x(inner, before, inner) +
                                 x(inner, after, inner) + x(inner, inner, before) + x(inner, inner, after) -
                                 6 * x(inner, inner, inner);
      },
      [](auto on, double* y, const double* x) {
        on.each(1, side - 1, [=](index_t i) {
          for (index_t row = i * plane + side; row < (i + 1) * plane - side; row += side) {
            for (index_t at = row + 1; at < row + side - 1; ++at)
              y[at] = x[at - plane] + x[at + plane] + x[at - side] + x[at + side] + x[at - 1] + x[at + 1] - 6 * x[at];
          }
        });
      },
      el::tensor<double, 3>(side, side, side), between<double>(0, 1, side, side, side));
}

const rows added("Short programs",
                 {{"`sum<1>(rgb * luma)`, [10^6, 3]", luma},
                  {"`rgb * expand_dims<1>(w)`, [10^6, 3]", weigh_pixels},
                  {"`mean<1, 3>(x)`, [1000, 2, 1000, 2]", pool},
                  {"Unit vectors, [10^6, 3] `double`", unit_vectors},
                  {"`matmul` by a 3×3, [10^6, 3]", turn_points},
                  {"`concatenate<1>(a, b, c)`, [10^6, 1]", join_columns},
                  {"Pixels to planes of `float`, [10^6, 3] bytes", to_planes},
                  {"Even plus odd elements, 2·10^6", even_and_odd},
                  {"`x + flip(x)`, 10^6 `double`", mirrored},
                  {"`take(table, codes) * x`, 10^6, of 256", look_up},
                  {"Five-point stencil, 32² `double`", [] { return stencil(32); }},
                  {"Five-point stencil, 150² `double`", [] { return stencil(150); }},
                  {"Five-point stencil, 400² `double`", [] { return stencil(400); }},
                  {"Five-point stencil in place, 32² `double`", [] { return stencil_in_place(32); }},
                  {"Five-point stencil in place, 400² `double`", [] { return stencil_in_place(400); }},
                  {"Seven-point stencil, 120³ `double`", seven_points}});

}  // namespace

}  // namespace bench
