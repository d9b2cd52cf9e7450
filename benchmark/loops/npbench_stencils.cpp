// NPBench's stencils, one time step of each.
#include "engine/race.hpp"

namespace bench {
namespace {

constexpr range inner{1, -1}, before{0, -2}, after{2}, rest{1}, most{0, -1}, whole{};

contest jacobi_1d() {
  constexpr index_t n = 12000;
  const auto relax = [](auto& to, auto& from) { to[inner] = 0.33333 * (from[before] + from[inner] + from[after]); };
  const auto loop = [](auto on, double* to, const double* from) {
    on.each(1, n - 1, [=](index_t i) { to[i] = 0.33333 * (from[i - 1] + from[i] + from[i + 1]); });
  };
  return race([=](auto& a, auto& b) { relax(b, a), relax(a, b); },
              [=](auto on, double* a, double* b) { loop(on, b, a), loop(on, a, b); }, between<double>(1, 2, n),
              between<double>(1, 2, n));
}

contest jacobi_2d() {
  constexpr index_t n = 350;
  const auto relax = [](auto& to, auto& x) {
    to(inner, inner) =
        0.2 * (x(inner, inner) + x(inner, before) + x(inner, after) + x(after, inner) + x(before, inner));
  };
  const auto loop = [](auto on, double* to, const double* x) {
    on.each(1, n - 1, [=](index_t i) {
      for (index_t at = i * n + 1; at < (i + 1) * n - 1; ++at)
        to[at] = 0.2 * (x[at] + x[at - 1] + x[at + 1] + x[at + n] + x[at - n]);
    });
  };
  return race([=](auto& a, auto& b) { relax(b, a), relax(a, b); },
              [=](auto on, double* a, double* b) { loop(on, b, a), loop(on, a, b); }, between<double>(1, 2, n, n),
              between<double>(1, 2, n, n));
}

contest heat_3d() {
  constexpr index_t n = 40;
  const auto spread = [](auto& to, auto& x) {
    const auto here = x(inner, inner, inner);
    to(inner, inner, inner) = 0.125 * (x(after, inner, inner) - 2 * here + x(before, inner, inner)) +
                              0.125 * (x(inner, after, inner) - 2 * here + x(inner, before, inner)) +
                              0.125 * (x(inner, inner, after) - 2 * here + x(inner, inner, before)) + here;
  };
  const auto loop = [](auto on, double* to, const double* x) {
    on.each(1, n - 1, [=](index_t i) {
      for (index_t row = (i * n + 1) * n; row < (i * n + n - 1) * n; row += n) {
        for (index_t at = row + 1; at < row + n - 1; ++at) {
          const auto bend = [&](index_t step) { return 0.125 * (x[at + step] - 2 * x[at] + x[at - step]); };
          to[at] = bend(n * n) + bend(n) + bend(1) + x[at];
        }
      }
    });
  };
  return race([=](auto& a, auto& b) { spread(b, a), spread(a, b); },
              [=](auto on, double* a, double* b) { loop(on, b, a), loop(on, a, b); }, between<double>(1, 2, n, n, n),
              between<double>(1, 2, n, n, n));
}

contest fdtd_2d() {
  constexpr index_t rows = 400, n = 450;
  return race(
      [](auto& fields) {
        const auto ex = fields[0], ey = fields[1], hz = fields[2];
        ey[0] = 1;
        ey[rest] -= 0.5 * (hz[rest] - hz[most]);
        ex(whole, rest) -= 0.5 * (hz(whole, rest) - hz(whole, most));
        hz(most, most) -= 0.7 * (ex(most, rest) - ex(most, most) + ey(rest, most) - ey(most, most));
      },
      [](auto on, double* ex) {
        double *ey = ex + rows * n, *hz = ey + rows * n;
        std::fill_n(ey, n, 1);
        on.each(1, rows, [=](index_t i) {
          for (index_t at = i * n; at < (i + 1) * n; ++at) ey[at] -= 0.5 * (hz[at] - hz[at - n]);
        });
        on.each(0, rows, [=](index_t i) {
          for (index_t at = i * n + 1; at < (i + 1) * n; ++at) ex[at] -= 0.5 * (hz[at] - hz[at - 1]);
        });
        on.each(0, rows - 1, [=](index_t i) {
          for (index_t at = i * n; at < (i + 1) * n - 1; ++at)
            hz[at] -= 0.7 * (ex[at + 1] - ex[at] + ey[at + n] - ey[at]);
        });
      },
      between<double>(0, 1, 3, rows, n));
}

// Horizontal diffusion: fluxes of a Laplacian, each dropped where it runs up the gradient.
contest hdiff() {
  constexpr index_t n = 64, depth = 60, wide = n + 4, narrow = n + 2;
  return race(
      [](auto& y, auto& x, auto& rate, auto& curve) {
        curve = 4 * x(inner, inner) - (x(after, inner) + x(before, inner) + x(inner, after) + x(inner, before));
        const auto field = x(inner, inner);
        const auto flux = [&](range a, range b, range c, range d) {
          const auto step = curve(a, b) - curve(c, d);
          return el::where(step * (field(a, b) - field(c, d)) > 0, 0, step);
        };
        y = field(inner, inner) - rate * (flux(after, inner, inner, inner) - flux(inner, inner, before, inner) +
                                          flux(inner, after, inner, inner) - flux(inner, inner, inner, before));
      },
      [](auto on, double* y, const double* x, const double* rate, double* curve) {
        on.each(0, narrow, [=](index_t i) {
          const double* row = x + ((i + 1) * wide + 1) * depth;
          for (index_t k = 0; k < narrow * depth; ++k) {
            curve[i * narrow * depth + k] =
                4 * row[k] - (row[k + wide * depth] + row[k - wide * depth] + row[k + depth] + row[k - depth]);
          }
        });
        on.each(0, n, [=](index_t i) {
          const double *field = x + ((i + 2) * wide + 2) * depth, *own = curve + ((i + 1) * narrow + 1) * depth;
          const auto flux = [&](index_t in_curve, index_t curve_step, index_t in_field, index_t field_step) {
            const double step = own[in_curve + curve_step] - own[in_curve];
            return step * (field[in_field + field_step] - field[in_field]) > 0 ? 0 : step;
          };
          for (index_t k = 0; k < n * depth; ++k) {
            const double net = flux(k, narrow * depth, k, wide * depth) -
                               flux(k - narrow * depth, narrow * depth, k - wide * depth, wide * depth) +
                               flux(k, depth, k, depth) - flux(k - depth, depth, k - depth, depth);
            y[i * n * depth + k] = field[k] - rate[i * n * depth + k] * net;
          }
        });
      },
      el::tensor<double, 3>(n, n, depth), between<double>(0, 1, wide, wide, depth), between<double>(0, 1, n, n, depth),
      el::tensor<double, 3>(narrow, narrow, depth));
}

// The pressure step of cavity_flow, with its walls.
contest cavity_pressure() {
  constexpr index_t n = 121;
  return race(
      [](auto& p, auto& source, auto& /*old*/) {
        p(inner, inner) =
            0.25 * (p(inner, after) + p(inner, before) + p(after, inner) + p(before, inner)) - source(inner, inner);
        p(whole, -1) = p(whole, -2);
        p[0] = p[1];
        p(whole, 0) = p(whole, 1);
        p[-1] = 0;
      },
      [](auto on, double* p, const double* source, double* old) {
        std::copy_n(p, n * n, old);
        on.each(1, n - 1, [=](index_t i) {
          for (index_t at = i * n + 1; at < (i + 1) * n - 1; ++at)
            p[at] = 0.25 * (old[at + 1] + old[at - 1] + old[at + n] + old[at - n]) - source[at];
        });
        for (index_t i = 1; i <= n; ++i) p[i * n - 1] = p[i * n - 2];
        std::copy_n(p + n, n, p);
        for (index_t i = 0; i < n; ++i) p[i * n] = p[i * n + 1];
        std::fill_n(p + (n - 1) * n, n, 0);
      },
      between<double>(0, 1, n, n), between<double>(0, 1e-3, n, n), el::tensor<double, 2>(n, n));
}

const rows added("NPBench", {{"jacobi_1d, 12,000", jacobi_1d},
                             {"jacobi_2d, 350²", jacobi_2d},
                             {"heat_3d, 40³", heat_3d},
                             {"fdtd_2d, 400×450", fdtd_2d},
                             {"hdiff, 64×64×60", hdiff},
                             {"cavity_flow's pressure, 121²", cavity_pressure}});

}  // namespace

}  // namespace bench
