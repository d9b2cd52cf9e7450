// Solvers on grids with fixed edges.
#include "engine/race.hpp"

namespace bench {
namespace {

using grid = el::tensor<double, 2>;
constexpr range inner{1, -1}, before{0, -2}, after{2};

struct level {
  grid u, f, residual;
};

// Points from (top, left) in steps of 2, moved by (down, right).
auto every_other(auto& x, index_t top, index_t left, index_t down = 0, index_t right = 0) {
  const index_t end = x.extent(0) - 1;
  return x(range{top + down, end + down, 2}, range{left + right, end + right, 2});
}

void smooth(grid& u, const grid& f) {
  for (const auto& [top, left] : {std::pair{1, 1}, {2, 2}, {1, 2}, {2, 1}}) {
    every_other(u, top, left) =
        0.25 * (every_other(u, top, left, -1, 0) + every_other(u, top, left, 1, 0) + every_other(u, top, left, 0, -1) +
                every_other(u, top, left, 0, 1) + every_other(f, top, left));
  }
}

void cycle(grid& u, const grid& f, grid& r, std::span<level> coarser) {
  smooth(u, f);
  if (coarser.empty()) return;
  auto& [e, g, next] = coarser.front();
  r(inner, inner) =
      f(inner, inner) + u(before, inner) + u(after, inner) + u(inner, before) + u(inner, after) - 4 * u(inner, inner);
  g(inner, inner) = 2 * every_other(r, 2, 2) + 0.5 * (every_other(r, 2, 2, -1, 0) + every_other(r, 2, 2, 1, 0) +
                                                      every_other(r, 2, 2, 0, -1) + every_other(r, 2, 2, 0, 1));
  e = 0;
  cycle(e, g, next, coarser.subspan(1));
  constexpr range low{0, -1}, high{1};
  every_other(u, 2, 2) += e(inner, inner);
  every_other(u, 2, 1) += 0.5 * (e(inner, low) + e(inner, high));
  every_other(u, 1, 2) += 0.5 * (e(low, inner) + e(high, inner));
  every_other(u, 1, 1) += 0.25 * (e(low, low) + e(low, high) + e(high, low) + e(high, high));
  smooth(u, f);
}

void smooth(auto on, index_t n, double* u, const double* f) {
  for (const index_t colour : {0, 1}) {
    on.each(1, n - 1, [=](index_t i) {
      for (index_t at = i * n + 1 + (i + 1 + colour) % 2; at < (i + 1) * n - 1; at += 2)
        u[at] = 0.25 * (u[at - n] + u[at + n] + u[at - 1] + u[at + 1] + f[at]);
    });
  }
}

void cycle(auto on, index_t n, double* u, const double* f, double* r, std::span<level> coarser) {
  smooth(on, n, u, f);
  if (coarser.empty()) return;
  const index_t m = n / 2 + 1;
  double *e = coarser.front().u.data(), *g = coarser.front().f.data();
  on.each(1, n - 1, [=](index_t i) {
    for (index_t at = i * n + 1; at < (i + 1) * n - 1; ++at)
      r[at] = f[at] + u[at - n] + u[at + n] + u[at - 1] + u[at + 1] - 4 * u[at];
  });
  on.each(1, m - 1, [=](index_t i) {
    for (index_t j = 1; j < m - 1; ++j) {
      const index_t at = 2 * (i * n + j);
      g[i * m + j] = 2 * r[at] + 0.5 * (r[at - n] + r[at + n] + r[at - 1] + r[at + 1]);
    }
  });
  std::fill_n(e, m * m, 0.0);
  cycle(on, m, e, g, coarser.front().residual.data(), coarser.subspan(1));
  on.each(1, n - 1, [=](index_t i) {
    const double *above = e + i / 2 * m, *below = e + (i + 1) / 2 * m;
    for (index_t j = 0; j < m - 1; ++j) {
      u[i * n + 2 * j] += 0.5 * (above[j] + below[j]);
      u[i * n + 2 * j + 1] += 0.25 * (above[j] + above[j + 1] + below[j] + below[j + 1]);
    }
  });
  smooth(on, n, u, f);
}

// Red-black smoothing, half weighting and bilinear prolongation, down to 5 points a side.
template <index_t N>
contest multigrid() {
  const auto coarser = std::make_shared<std::vector<level>>();
  for (index_t n = N / 2 + 1; n >= 5; n = n / 2 + 1) coarser->push_back({grid(n, n), grid(n, n), grid(n, n)});
  return race([=](auto& u, auto& f, auto& r) { cycle(u, f, r, *coarser); },
              [=](auto on, double* u, const double* f, double* r) { cycle(on, N, u, f, r, *coarser); }, grid(N, N),
              between<double>(-1, 1, N, N), grid(N, N));
}

// The edges are 0.
template <index_t N>
contest jacobi_steps() {
  constexpr int steps = 8;
  grid start = el::pad(between<double>(0, 1, N - 2, N - 2), 1, 1);
  return race(
      [](auto& y, auto& x, auto&) {
        el::formula<double, 2> u = x;
        for (int step = 0; step < steps; ++step)
          u = el::pad(0.25 * (u(before, inner) + u(after, inner) + u(inner, before) + u(inner, after)), 1, 1);
        y = u;
      },
      [](auto on, double* y, const double* x, double* other) {
        for (int step = 0; step < steps; ++step) {
          double* to = step % 2 == 0 ? other : y;
          on.each(1, N - 1, [=](index_t i) {
            for (index_t at = i * N + 1; at < (i + 1) * N - 1; ++at)
              to[at] = 0.25 * (x[at - N] + x[at + N] + x[at - 1] + x[at + 1]);
          });
          x = to;
        }
      },
      grid(N, N), std::move(start), grid(N, N));
}

template <index_t N>
contest seven_points() {
  return race(
      [](auto& y, auto& x) {
        y(inner, inner, inner) = 0.4 * x(inner, inner, inner) +
                                 0.1 * (x(before, inner, inner) + x(after, inner, inner) + x(inner, before, inner) +
                                        x(inner, after, inner) + x(inner, inner, before) + x(inner, inner, after));
      },
      [](auto on, double* y, const double* x) {
        on.each(1, N - 1, [=](index_t i) {
          for (index_t row = (i * N + 1) * N; row < (i * N + N - 1) * N; row += N) {
            for (index_t at = row + 1; at < row + N - 1; ++at)
              y[at] =
                  0.4 * x[at] + 0.1 * (x[at - N * N] + x[at + N * N] + x[at - N] + x[at + N] + x[at - 1] + x[at + 1]);
          }
        });
      },
      el::tensor<double, 3>(N, N, N), between<double>(0, 1, N, N, N));
}

const rows added("Simulations", {{"A multigrid cycle, 129²", multigrid<129>},
                                 {"A multigrid cycle, 2049²", multigrid<2049>},
                                 {"Eight Jacobi steps as one formula, 300²", jacobi_steps<300>},
                                 {"Eight Jacobi steps as one formula, 4000²", jacobi_steps<4000>},
                                 {"Seven points, 25³", seven_points<25>},
                                 {"Seven points, 250³", seven_points<250>}});

}  // namespace
}  // namespace bench
