// NPBench's linear algebra.
#include <numeric>

#include "engine/race.hpp"

namespace bench {
namespace {

constexpr index_t n = 2000;

double dot(const double* a, const double* b, index_t count) { return std::inner_product(a, a + count, b, 0.0); }

// y = the sum of the rows of `a`, each times weight(its number).
void weigh_rows(auto on, double* y, const double* a, auto weight) {
  const auto add = [=](std::vector<double>& totals, index_t i) {
    const double own = weight(i);
    for (index_t j = 0; j < n; ++j) totals[j] += own * a[i * n + j];
  };
  std::ranges::copy(on.fold(n, std::vector<double>(n), add, add_each), y);
}

contest atax() {
  return race([](auto& y, auto& a, auto& x) { y = el::matmul(el::matmul(a, x), a); },
              [](auto on, double* y, const double* a, const double* x) {
                weigh_rows(on, y, a, [=](index_t i) { return dot(a + i * n, x, n); });
              },
              el::tensor<double, 1>(n), between<double>(0, 1, n, n), between<double>(0, 1, n));
}

contest bicg() {
  return race(
      [](auto& y, auto& a, auto& p, auto& r) { el::tie(y[0], y[1]) = std::tuple{el::matmul(r, a), el::matmul(a, p)}; },
      [](auto on, double* y, const double* a, const double* p, const double* r) {
        weigh_rows(on, y, a, [=](index_t i) {
          y[n + i] = dot(a + i * n, p, n);
          return r[i];
        });
      },
      el::tensor<double, 2>(2, n), between<double>(0, 1, n, n), between<double>(0, 1, n), between<double>(0, 1, n));
}

contest gesummv() {
  return race([](auto& y, auto& a, auto& b, auto& x) { y = 1.5 * el::matmul(a, x) + 1.2 * el::matmul(b, x); },
              [](auto on, double* y, const double* a, const double* b, const double* x) {
                on.each(0, n, [=](index_t i) {
                  double first = 0, second = 0;
                  for (index_t j = 0; j < n; ++j) first += a[i * n + j] * x[j], second += b[i * n + j] * x[j];
                  y[i] = 1.5 * first + 1.2 * second;
                });
              },
              el::tensor<double, 1>(n), between<double>(0, 1, n, n), between<double>(0, 1, n, n),
              between<double>(0, 1, n));
}

contest gemver() {
  return race(
      [](auto& w, auto& a, auto& updated, auto& v, auto& x) {
        updated = a + el::outer(v[0], v[1]) + el::outer(v[2], v[3]);
        x = 1.2 * el::matmul(v[4], updated) + v[5];
        w = 1.5 * el::matmul(updated, x);
      },
      [](auto on, double* w, const double* a, double* updated, const double* v, double* x) {
        weigh_rows(on, x, updated, [=](index_t i) {
          const double first = v[i], second = v[2 * n + i];
          for (index_t j = 0; j < n; ++j) updated[i * n + j] = a[i * n + j] + first * v[n + j] + second * v[3 * n + j];
          return 1.2 * v[4 * n + i];
        });
        for (index_t j = 0; j < n; ++j) x[j] += v[5 * n + j];
        on.each(0, n, [=](index_t i) { w[i] = 1.5 * dot(updated + i * n, x, n); });
      },
      el::tensor<double, 1>(n), between<double>(0, 1, n, n), el::tensor<double, 2>(n, n), between<double>(0, 1, 6, n),
      el::tensor<double, 1>(n));
}

contest trisolv() {
  return race(
      [](auto& x, auto& lower, auto& b) {
        for (index_t i = 0; i < n; ++i)
          x(i) = (b(i) - el::dot(lower(i, range{0, i}), x[range{0, i}]).item()) / (n + lower(i, i));
      },
      [](auto, double* x, const double* lower, const double* b) {
        for (index_t i = 0; i < n; ++i) x[i] = (b[i] - dot(lower + i * n, x, i)) / (n + lower[i * n + i]);
      },
      el::tensor<double, 1>(n), between<double>(0, 1, n, n), between<double>(0, 1, n));
}

// Levinson and Durbin's recursion for a Toeplitz system.
contest durbin() {
  return race(
      [](auto& y, auto& r, auto& /*spare*/) {
        double scale = 1, reflection = y(0) = -r(0);
        for (index_t k = 1; k < n; ++k) {
          const range known{0, k};
          scale *= 1 - reflection * reflection;
          reflection = -(r(k) + el::dot(el::flip(r[known]), y[known]).item()) / scale;
          y[known] += reflection * el::flip(y[known]);
          y(k) = reflection;
        }
      },
      [](auto, double* y, const double* r, double* spare) {
        double scale = 1, reflection = y[0] = -r[0];
        for (index_t k = 1; k < n; ++k) {
          scale *= 1 - reflection * reflection;
          reflection = -std::inner_product(y, y + k, std::reverse_iterator(r + k), r[k]) / scale;
          for (index_t i = 0; i < k; ++i) spare[i] = y[i] + reflection * y[k - 1 - i];
          std::copy_n(spare, k, y);
          y[k] = reflection;
        }
      },
      el::tensor<double, 1>(n), between<double>(0, 1e-4, n), el::tensor<double, 1>(n));
}

contest covariance() {
  constexpr index_t samples = 600, width = 500;
  return race(
      [](auto& y, auto& x, auto& centred) {
        centred = x - el::mean<0>(x);
        y = el::matmul(el::transpose(centred), centred) / (samples - 1);
      },
      [](auto on, double* y, const double* x, double* centred) {
        std::vector<double> mean(width);
        for (index_t k = 0; k < samples; ++k) {
          for (index_t j = 0; j < width; ++j) mean[j] += x[k * width + j] * (1.0 / samples);
        }
        on.each(0, samples, [&](index_t k) {
          for (index_t j = 0; j < width; ++j) centred[k * width + j] = x[k * width + j] - mean[j];
        });
        on.each(0, width, [=](index_t i) {
          std::array<double, width> totals{};
          for (const double* row = centred; row < centred + samples * width; row += width) {
            for (index_t j = i; j < width; ++j) totals[j] += row[i] * row[j];
          }
          for (index_t j = i; j < width; ++j) y[i * width + j] = y[j * width + i] = totals[j] / (samples - 1);
        });
      },
      el::tensor<double, 2>(width, width), between<double>(0, 1, samples, width),
      el::tensor<double, 2>(samples, width));
}

const rows added("NPBench", {{"atax, 2000²", atax},
                             {"bicg, 2000²", bicg},
                             {"gesummv, 2000²", gesummv},
                             {"gemver, 2000²", gemver},
                             {"trisolv, 2000²", trisolv},
                             {"durbin, 2000", durbin},
                             {"covariance, 600×500", covariance}});

}  // namespace

}  // namespace bench
