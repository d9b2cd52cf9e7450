// Fluids on periodic grids, one time step of each.
#include "engine/race.hpp"

namespace bench {
namespace {

constexpr std::array<int, 9> rightward{0, 1, 0, -1, 0, 1, -1, -1, 1}, downward{0, 0, 1, 0, -1, 1, 1, -1, -1};
constexpr std::array<float, 9> weights{4.F / 9,  1.F / 9,  1.F / 9,  1.F / 9, 1.F / 9,
                                       1.F / 36, 1.F / 36, 1.F / 36, 1.F / 36};
constexpr float omega = 1.2F;

el::tensor<float, 3> for_each_direction(const auto& values) {
  el::tensor<float, 3> x(9, 1, 1);
  std::ranges::copy(values, x.data());
  return x;
}

// D2Q9: collision, then streaming.
template <index_t Width, index_t Height>
contest lattice_boltzmann() {
  constexpr index_t plane = Width * Height;
  const auto cx = for_each_direction(rightward), cy = for_each_direction(downward), w = for_each_direction(weights);
  return race(
      [=](auto& f, auto& collided) {
        const auto density = el::sum<0>(f, el::keepdims);
        const auto ux = el::sum<0>(f * cx, el::keepdims) / density, uy = el::sum<0>(f * cy, el::keepdims) / density;
        const auto along = cx * ux + cy * uy;
        collided = f + omega * (w * density * (1 + 3 * along + 4.5 * along * along - 1.5 * (ux * ux + uy * uy)) - f);
        for (int k = 0; k < 9; ++k) f[k] = el::roll<0, 1>(collided[k], downward[k], rightward[k]);
      },
      [](auto on, float* f, float* collided) {
        on.each(0, Height, [=](index_t i) {
          const float* __restrict from = f + i * Width;
          float* __restrict to = collided + i * Width;
          for (index_t j = 0; j < Width; ++j) {
            float density = 0, ux = 0, uy = 0;
            for (int k = 0; k < 9; ++k) {
              density += from[k * plane + j];
              ux += from[k * plane + j] * static_cast<float>(rightward[k]);
              uy += from[k * plane + j] * static_cast<float>(downward[k]);
            }
            ux /= density, uy /= density;
            for (int k = 0; k < 9; ++k) {
              const float along = static_cast<float>(rightward[k]) * ux + static_cast<float>(downward[k]) * uy;
              const float settled =
                  weights[k] * density * (1 + 3 * along + 4.5F * along * along - 1.5F * (ux * ux + uy * uy));
              to[k * plane + j] = from[k * plane + j] + omega * (settled - from[k * plane + j]);
            }
          }
        });
        on.each(0, Height, [=](index_t i) {
          for (int k = 0; k < 9; ++k) {
            const float* from = collided + k * plane + (i - downward[k] + Height) % Height * Width;
            std::rotate_copy(from, from + (Width - rightward[k]) % Width, from + Width, f + k * plane + i * Width);
          }
        });
      },
      el::eval(w * between<float>(0.99, 1.01, 9, Height, Width)), el::tensor<float, 3>(9, Height, Width));
}

// Calls body(j, left, right) for each column of a ring, the inner ones in a loop that vectorises.
template <index_t N>
void around(auto body) {
  body(0, N - 1, 1);
  for (index_t j = 1; j < N - 1; ++j) body(j, j - 1, j + 1);
  body(N - 1, N - 2, 0);
}

// Height and two velocities, on a staggered grid.
template <index_t N>
contest shallow_water() {
  constexpr double dt = 0.01, gravity = 9.8;
  using grid = el::tensor<double, 2>;
  return race(
      [=](auto& next, auto& h, auto& u, auto& v) {
        u -= dt * gravity * (el::roll<1>(h, -1) - h);
        v -= dt * gravity * (el::roll<0>(h, -1) - h);
        const auto across = 0.5 * u * (h + el::roll<1>(h, -1));
        const auto down = 0.5 * v * (h + el::roll<0>(h, -1));
        next = h - dt * (across - el::roll<1>(across, 1) + down - el::roll<0>(down, 1));
      },
      [](auto on, double* next, const double* h, double* u, double* v) {
        on.each(0, N, [=](index_t i) {
          const index_t row = i * N, below = (i + 1) % N * N;
          around<N>([=](index_t j, index_t, index_t right) {
            u[row + j] -= dt * gravity * (h[row + right] - h[row + j]);
            v[row + j] -= dt * gravity * (h[below + j] - h[row + j]);
          });
        });
        on.each(0, N, [=](index_t i) {
          const index_t row = i * N, above = (i + N - 1) % N * N, below = (i + 1) % N * N;
          double* __restrict to = next + row;
          around<N>([=](index_t j, index_t left, index_t right) {
            const double here = h[row + j];
            to[j] = here - dt * 0.5 *
                               (u[row + j] * (here + h[row + right]) - u[row + left] * (h[row + left] + here) +
                                v[row + j] * (here + h[below + j]) - v[above + j] * (h[above + j] + here));
          });
        });
      },
      grid(N, N), between<double>(1, 1.01, N, N), grid(N, N), grid(N, N));
}

const rows added("Simulations", {{"Lattice Boltzmann, 400×100", lattice_boltzmann<400, 100>},
                                 {"Lattice Boltzmann, 2000×500", lattice_boltzmann<2000, 500>},
                                 {"Shallow water, 100²", shallow_water<100>},
                                 {"Shallow water, 2000²", shallow_water<2000>}});

}  // namespace
}  // namespace bench
