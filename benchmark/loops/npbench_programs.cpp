// NPBench's other kernels.
#include "engine/race.hpp"

namespace bench {
namespace {

contest arc_distance() {
  constexpr index_t n = 100'000;
  return race(
      [](auto& y, auto& a) {
        const auto h = el::square(el::sin((a[2] - a[0]) / 2)) +
                       el::cos(a[0]) * el::cos(a[2]) * el::square(el::sin((a[3] - a[1]) / 2));
        y = 2 * el::atan2(el::sqrt(h), el::sqrt(1 - h));
      },
      [](auto on, double* y, const double* a) {
        on.each(0, n, [=](index_t i) {
          const double north = std::sin((a[2 * n + i] - a[i]) / 2), east = std::sin((a[3 * n + i] - a[n + i]) / 2);
          const double h = north * north + std::cos(a[i]) * std::cos(a[2 * n + i]) * east * east;
          y[i] = 2 * std::atan2(std::sqrt(h), std::sqrt(1 - h));
        });
      },
      el::tensor<double, 1>(n), between<double>(0, 1, 4, n));
}

contest compute() {
  constexpr index_t n = 2000;
  using whole = std::int64_t;
  return race([](auto& y, auto& a, auto& b) { y = el::clip(a, 2, 10) * 4 + b * 3 + 9; },
              [](auto on, whole* y, const whole* a, const whole* b) {
                on.each(0, n * n, [=](index_t i) { y[i] = std::clamp<whole>(a[i], 2, 10) * 4 + b[i] * 3 + 9; });
              },
              el::tensor<whole, 2>(n, n), between<whole>(0, 1000, n, n), between<whole>(0, 1000, n, n));
}

contest go_fast() {
  constexpr index_t n = 2000;
  return race([](auto& y, auto& a) { y = a + el::sum(el::tanh(el::diagonal(a))); },
              [](auto on, double* y, const double* a) {
                double trace = 0;
                for (index_t i = 0; i < n; ++i) trace += std::tanh(a[i * n + i]);
                on.each(0, n * n, [=](index_t i) { y[i] = a[i] + trace; });
              },
              el::tensor<double, 2>(n, n), between<double>(0, 1, n, n));
}

contest softmax() {
  constexpr index_t n = 128;
  return race(
      [](auto& y, auto& x) {
        const auto e = el::exp(x - el::max<-1>(x, el::keepdims));
        y = e / el::sum<-1>(e, el::keepdims);
      },
      [](auto on, float* y, const float* x) {
        on.each(0, 16 * 16 * n, [=](index_t i) {
          const float top = *std::max_element(x + i * n, x + (i + 1) * n);
          float total = 0;
          for (index_t at = i * n; at < (i + 1) * n; ++at) total += y[at] = std::exp(x[at] - top);
          for (index_t at = i * n; at < (i + 1) * n; ++at) y[at] /= total;
        });
      },
      el::tensor<float, 4>(16, 16, n, n), between<float>(0, 1, 16, 16, n, n));
}

contest floyd_warshall() {
  constexpr index_t n = 200;
  return race(
      [](auto& path, auto& roads) {
        path = roads;
        for (index_t k = 0; k < n; ++k) path = el::minimum(path, el::expand_dims<1>(path(range{}, k)) + path[k]);
      },
      [](auto on, int* path, const int* roads) {
        std::copy_n(roads, n * n, path);
        for (index_t k = 0; k < n; ++k) {
          on.each(0, n, [=](index_t i) {
            if (i == k) return;
            const int first_leg = path[i * n + k];
            for (index_t j = 0; j < n; ++j) path[i * n + j] = std::min(path[i * n + j], first_leg + path[k * n + j]);
          });
        }
      },
      el::tensor<int, 2>(n, n), between<int>(1, 999, n, n));
}

// The loop goes through the whole picture in each step, as the formula does.
contest mandelbrot() {
  constexpr index_t n = 250, steps = 30;
  using complex = std::complex<double>;
  return race(
      [](auto& counts, auto& c, auto& z) {
        z = complex{};
        for (int step = 0; step < steps; ++step) {
          const auto inside = el::abs(z) < 2;
          el::tie(counts, z) = std::tuple{el::where(inside, step, counts), el::where(inside, z * z + c, z)};
        }
      },
      [](auto on, int* counts, const complex* c, complex* z) {
        std::fill_n(z, n * n, 0);
        for (int step = 0; step < steps; ++step) {
          on.each(0, n * n, [=](index_t i) {
            if (std::norm(z[i]) < 4) counts[i] = step, z[i] = z[i] * z[i] + c[i];
          });
        }
      },
      el::tensor<int, 2>(n, n), between<complex>(-1.5, 1, n, n), el::tensor<complex, 2>(n, n));
}

// The accelerations of nbody.
contest nbody() {
  constexpr index_t n = 1000;
  return race(
      [](auto& y, auto& p, auto& mass) {
        const auto apart = p - el::expand_dims<1>(p);
        y = el::sum<1>(apart * (el::pow(el::sum<2>(apart * apart, el::keepdims) + 0.01, -1.5) * mass));
      },
      [](auto on, double* y, const double* p, const double* mass) {
        on.each(0, n, [=](index_t i) {
          std::array<double, 3> total{};
          for (index_t j = 0; j < n; ++j) {
            const std::array d{p[3 * j] - p[3 * i], p[3 * j + 1] - p[3 * i + 1], p[3 * j + 2] - p[3 * i + 2]};
            const double r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.01, pull = mass[j] / (r2 * std::sqrt(r2));
            for (index_t k = 0; k < 3; ++k) total[k] += pull * d[k];
          }
          std::ranges::copy(total, y + 3 * i);
        });
      },
      el::tensor<double, 2>(n, 3), between<double>(0, 1, n, 3), between<double>(0, 1, n, 1));
}

// The mean of the data in each ring, one ring at a time.
contest azimint_naive() {
  constexpr index_t n = 400'000, rings = 20;
  return race(
      [](auto& y, auto& data, auto& radius) {
        for (index_t i = 0; i < rings; ++i) {
          const auto inside = radius >= static_cast<double>(i) && radius < static_cast<double>(i + 1);
          y[range{i, i + 1}] = el::sum(el::where(inside, data, 0)) / el::sum(inside);
        }
      },
      [](auto on, double* y, const double* data, const double* radius) {
        for (index_t i = 0; i < rings; ++i) {
          const auto add = [=](std::array<double, 2>& totals, index_t at) {
            if (radius[at] >= static_cast<double>(i) && radius[at] < static_cast<double>(i + 1))
              totals[0] += data[at], ++totals[1];
          };
          const auto totals = on.fold(index_t{n}, std::array<double, 2>{}, add, add_each);
          y[i] = totals[0] / totals[1];
        }
      },
      el::tensor<double, 1>(rings), between<double>(0, 1, n), between<double>(0, rings, n));
}

const rows added("NPBench", {{"arc_distance, 10^5", arc_distance},
                             {"compute, 2000² `int64`", compute},
                             {"go_fast, 2000²", go_fast},
                             {"softmax, 16×16×128×128 `float`", softmax},
                             {"floyd_warshall, 200² `int32`", floyd_warshall},
                             {"mandelbrot, 250², 30 steps", mandelbrot},
                             {"nbody's accelerations, 1000", nbody},
                             {"azimint_naive, 400,000 in 20 rings", azimint_naive}});

}  // namespace

}  // namespace bench
