// Rows about reductions and scans.
#include "engine/race.hpp"

namespace bench {
namespace {

constexpr index_t n = 1'000'000;
using complex = std::complex<float>;

template <class T>
contest running_sums(index_t rows, index_t columns) {
  return race([](auto& y, auto& x) { y = el::cumsum<1>(x); },
              [=](auto on, T* y, const T* x) {
                on.each(0, rows, [=](index_t i) {
                  T total = 0;
                  for (index_t at = i * columns; at < (i + 1) * columns; ++at) y[at] = total += x[at];
                });
              },
              el::tensor<T, 2>(rows, columns), between<T>(0, 9, rows, columns));
}

contest running_sums_down() {
  constexpr index_t side = 1000, strip = 250;
  return race([](auto& y, auto& x) { y = el::cumsum<0>(x); },
              [](auto on, float* y, const float* x) {
                on.each(0, side / strip, [=](index_t part) {
                  std::copy_n(x + part * strip, strip, y + part * strip);
                  for (index_t row = side + part * strip; row < n; row += side) {
                    for (index_t at = row; at < row + strip; ++at) y[at] = y[at - side] + x[at];
                  }
                });
              },
              el::tensor<float, 2>(side, side), between<float>(0, 1, side, side));
}

contest complex_dot() {
  return race([](auto& y, auto& a, auto& b) { y = el::dot(a, b); },
              [](auto on, complex* y, const complex* a, const complex* b) {
                const auto add = [=](complex& total, index_t i) { total += a[i] * b[i]; };
                *y = on.fold(n, complex{}, add, add_to);
              },
              el::tensor<complex, 1>(1), between<complex>(0, 1, n), between<complex>(0, 1, n));
}

struct root_mean_square {
  double identity() const { return 0; }
  double step(double s, float v) const { return s + double{v} * v; }
  double merge(double s, double t) const { return s + t; }
  float finish(double s, index_t count) const { return static_cast<float>(std::sqrt(s / static_cast<double>(count))); }
};

struct parity {
  unsigned identity() const { return 0; }
  unsigned step(unsigned s, unsigned v) const { return s ^ v; }
  unsigned merge(unsigned s, unsigned t) const { return s ^ t; }
  unsigned finish(unsigned s, index_t) const { return s; }
};

template <class T, class Reducer>
contest own_reducer() {
  return race([](auto& y, auto& x) { y = el::reduce(x, Reducer{}); },
              [](auto on, T* y, const T* x) {
                static constexpr Reducer r;
                const auto add = [=](auto& total, index_t i) { total = r.step(total, x[i]); };
                *y = r.finish(
                    on.fold(n, r.identity(), add, [](auto& total, auto other) { total = r.merge(total, other); }), n);
              },
              el::tensor<T, 1>(1), between<T>(0, 1e6, n));
}

contest least_distances(index_t count, index_t centres, index_t width) {
  return race([](auto& y, auto& p, auto& c) { y = el::min<1>(el::sum<2>(el::square(el::expand_dims<1>(p) - c))); },
              [=](auto on, float* y, const float* p, const float* c) {
                on.each(0, count, [=](index_t i) {
                  float least = std::numeric_limits<float>::infinity();
                  for (index_t j = 0; j < centres; ++j) {
                    float total = 0;
                    for (index_t k = 0; k < width; ++k) total += el::square(p[i * width + k] - c[j * width + k]);
                    least = std::min(least, total);
                  }
                  y[i] = least;
                });
              },
              el::tensor<float, 1>(count), between<float>(0, 1, count, width), between<float>(0, 1, centres, width));
}

const rows added("Short programs",
                 {{"`cumsum`, 10^6 `double`", [] { return running_sums<double>(1, n); }},
                  {"`cumsum`, 10^6 `int64`", [] { return running_sums<std::int64_t>(1, n); }},
                  {"`cumsum<1>`, [10^6, 3]", [] { return running_sums<float>(n, 3); }},
                  {"`cumsum<1>`, [1000, 1000]", [] { return running_sums<float>(1000, 1000); }},
                  {"`cumsum<0>`, [1000, 1000]", running_sums_down},
                  {"`dot`, 10^6 complex `float`", complex_dot},
                  {"A user's root mean square, 10^6", own_reducer<float, root_mean_square>},
                  {"A user's exclusive or, 10^6 `uint32`", own_reducer<unsigned, parity>},
                  {"Least distance to 64 centres, [20000, 64]", [] { return least_distances(20000, 64, 64); }},
                  {"Least distance to 500 centres, [20000, 3]", [] { return least_distances(20000, 500, 3); }}});

}  // namespace

}  // namespace bench
