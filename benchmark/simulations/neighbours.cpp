// Cells, pixels and masses that each depend on those next to them.
#include "engine/race.hpp"

namespace bench {
namespace {

// One generation, on a torus.
template <index_t N>
contest game_of_life() {
  using cell = std::uint8_t;
  return race(
      [](auto& next, auto& alive) {
        const auto near = [&](int down, int right) { return el::roll<0, 1>(alive, down, right); };
        const auto count =
            near(-1, -1) + near(-1, 0) + near(-1, 1) + near(0, -1) + near(0, 1) + near(1, -1) + near(1, 0) + near(1, 1);
        next = count == 3 || (alive == 1 && count == 2);
      },
      [](auto on, cell* next, const cell* alive) {
        on.each(0, N, [=](index_t i) {
          const cell *above = alive + (i + N - 1) % N * N, *row = alive + i * N, *below = alive + (i + 1) % N * N;
          cell* __restrict to = next + i * N;
          const auto fate = [=](index_t left, index_t j, index_t right) {
            const auto count = static_cast<cell>(above[left] + above[j] + above[right] + row[left] + row[right] +
                                                 below[left] + below[j] + below[right]);
            return static_cast<cell>((count == 3) | ((row[j] == 1) & (count == 2)));
          };
          to[0] = fate(N - 1, 0, 1);
          for (index_t j = 1; j < N - 1; ++j) to[j] = fate(j - 1, j, j + 1);
          to[N - 1] = fate(N - 2, N - 1, 0);
        });
      },
      el::tensor<cell, 2>(N, N), between<cell>(0, 2, N, N));
}

// Bilinear, from an RGGB mosaic to interleaved RGB. A border of two pixels is left as it is.
template <index_t N>
contest demosaic() {
  return race(
      [](auto& rgb, auto& raw) {
        const auto every_other = [](index_t from) { return range{2 + from, N - 2 + from, 2}; };
        const auto at = [&](index_t i, index_t j) { return raw(every_other(i), every_other(j)); };
        const auto sideways = [&](index_t i, index_t j) { return (at(i, j - 1) + at(i, j + 1)) / 2; };
        const auto upright = [&](index_t i, index_t j) { return (at(i - 1, j) + at(i + 1, j)) / 2; };
        const auto sides = [&](index_t i, index_t j) { return (sideways(i, j) + upright(i, j)) / 2; };
        const auto corners = [&](index_t i, index_t j) { return (sideways(i - 1, j) + sideways(i + 1, j)) / 2; };
        rgb(every_other(0), every_other(0)) = el::stack<2>(at(0, 0), sides(0, 0), corners(0, 0));
        rgb(every_other(0), every_other(1)) = el::stack<2>(sideways(0, 1), at(0, 1), upright(0, 1));
        rgb(every_other(1), every_other(0)) = el::stack<2>(upright(1, 0), at(1, 0), sideways(1, 0));
        rgb(every_other(1), every_other(1)) = el::stack<2>(corners(1, 1), sides(1, 1), at(1, 1));
      },
      [](auto on, float* rgb, const float* raw) {
        on.each(1, N / 2 - 1, [=](index_t pair) {
          const auto sideways = [=](index_t at) { return (raw[at - 1] + raw[at + 1]) / 2; };
          const auto upright = [=](index_t at) { return (raw[at - N] + raw[at + N]) / 2; };
          const auto sides = [=](index_t at) { return (sideways(at) + upright(at)) / 2; };
          const auto corners = [=](index_t at) { return (sideways(at - N) + sideways(at + N)) / 2; };
          const auto put = [=](index_t at, float red, float green, float blue) {
            rgb[3 * at] = red, rgb[3 * at + 1] = green, rgb[3 * at + 2] = blue;
          };
          for (index_t j = 2; j < N - 2; j += 2) {
            const index_t red = 2 * pair * N + j, blue = red + N + 1;
            put(red, raw[red], sides(red), corners(red));
            put(red + 1, sideways(red + 1), raw[red + 1], upright(red + 1));
            put(blue - 1, upright(blue - 1), raw[blue - 1], sideways(blue - 1));
            put(blue, corners(blue), sides(blue), raw[blue]);
          }
        });
      },
      el::tensor<float, 3>(N, N, 3), between<float>(0, 1, N, N));
}

// A stretched sheet of masses, each on four springs, whose rim is held. Nothing damps it, so it never comes to rest.
template <index_t N>
contest cloth() {
  constexpr double dt = 0.01, stiffness = 100, rest = 0.8;
  el::tensor<double, 3> start = between<double>(-0.1, 0.1, N, N, 3);
  start(range{}, range{}, 0) += el::along<0, 2>(el::arange<double>(N));
  start(range{}, range{}, 1) += el::arange<double>(N);
  return race(
      [=](auto& v, auto& x) {
        constexpr range inner{1, -1}, before{0, -2}, after{2};
        const auto pull = [&](range i, range j) {
          const auto d = x(i, j) - x(inner, inner);
          return stiffness * (1 - rest / el::norm<2>(d, el::keepdims)) * d;
        };
        v(inner, inner) += dt * (pull(before, inner) + pull(after, inner) + pull(inner, before) + pull(inner, after));
        x += dt * v;
      },
      [](auto on, double* v, double* x) {
        on.each(1, N - 1, [=](index_t i) {
          double* __restrict to = v;
          for (index_t at = 3 * (i * N + 1); at < 3 * ((i + 1) * N - 1); at += 3) {
            double fx = 0, fy = 0, fz = 0;
            const auto pull = [&](index_t other) {
              const double dx = x[other] - x[at], dy = x[other + 1] - x[at + 1], dz = x[other + 2] - x[at + 2];
              const double tension = stiffness * (1 - rest / std::sqrt(dx * dx + dy * dy + dz * dz));
              fx += tension * dx, fy += tension * dy, fz += tension * dz;
            };
            pull(at - 3 * N), pull(at + 3 * N), pull(at - 3), pull(at + 3);
            to[at] += dt * fx, to[at + 1] += dt * fy, to[at + 2] += dt * fz;
          }
        });
        on.each(0, N, [=](index_t i) {
          for (index_t at = 3 * i * N; at < 3 * (i + 1) * N; ++at) x[at] += dt * v[at];
        });
      },
      el::tensor<double, 3>(N, N, 3), start);
}

const rows added("Simulations", {{"Life, 600²", game_of_life<600>},
                                 {"Life, 6000²", game_of_life<6000>},
                                 {"Demosaicing, 256²", demosaic<256>},
                                 {"Demosaicing, 2000²", demosaic<2000>},
                                 {"Cloth, 128²", cloth<128>},
                                 {"Cloth, 1200²", cloth<1200>}});

}  // namespace
}  // namespace bench
