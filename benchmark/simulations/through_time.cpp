// Gradients through 100 time steps, beside adjoints that are written by hand.
#include <etl_like/grad.hpp>

#include "engine/race.hpp"

namespace bench {
namespace {

constexpr int steps = 100;

// The gradient of the last field's energy by the squared wave speed at each inner point. The edges are 0.
template <index_t N>
contest wave_adjoint() {
  using field = el::variable<float, 2>;
  constexpr index_t m = N - 2;
  constexpr range inner{1, -1}, before{0, -2}, after{2};
  const auto fields = std::make_shared<std::vector<float>>((steps + 2) * N * N);
  return race(
      [=](auto& slopes, auto& speeds, auto& start) {
        const field c = speeds;
        field u = start;
        u.set_requires_grad(false);
        field last = u;
        for (int step = 0; step < steps; ++step) {
          const auto bend =
              u(before, inner) + u(after, inner) + u(inner, before) + u(inner, after) - 4 * u(inner, inner);
          const field next = el::pad(2 * u(inner, inner) - last(inner, inner) + c * bend, 1, 1);
          last = u;
          u = next;
        }
        el::sum(u * u).backward();
        slopes = c.grad();
      },
      [=](auto on, float* slopes, const float* c, const float* start) {
        const auto bend = [](const float* u) { return u[-N] + u[N] + u[-1] + u[1] - 4 * u[0]; };
        const auto each_point = [&](auto body) {
          on.each(0, m, [=](index_t i) {
            for (index_t j = 0; j < m; ++j) body((i + 1) * N + j + 1, i * m + j);
          });
        };
        float* u = fields->data() + N * N;
        std::copy_n(start, N * N, u - N * N);
        std::copy_n(start, N * N, u);
        for (int step = 0; step < steps; ++step, u += N * N)
          each_point([=](index_t at, index_t k) { u[at + N * N] = 2 * u[at] - u[at - N * N] + c[k] * bend(u + at); });
        std::vector<float> room(3 * N * N);
        float *back = room.data(), *later = back + N * N, *scaled = later + N * N;
        each_point([=](index_t at, index_t k) { back[at] = 2 * u[at], slopes[k] = 0; });
        for (int step = 0; step < steps; ++step, std::swap(back, later)) {
          u -= N * N;
          each_point(
              [=](index_t at, index_t k) { slopes[k] += back[at] * bend(u + at), scaled[at] = c[k] * back[at]; });
          each_point([=](index_t at, index_t) { later[at] = 2 * back[at] - later[at] + bend(scaled + at); });
        }
      },
      el::tensor<float, 2>(m, m), between<float>(0.1, 0.2, m, m), el::eval(el::pad(between<float>(-1, 1, m, m), 1, 1)));
}

// Lotka and Volterra's equations by Euler's steps: the gradient of the last number of prey by their rate of birth.
contest predators_and_prey() {
  using number = el::variable<double, 0>;
  constexpr double dt = 0.02;
  return race(
      [=](auto& slope, auto& rate) {
        const number birth = rate[0];
        number prey = el::full<double>(2.0), predators = el::full<double>(1.0);
        for (int step = 0; step < steps; ++step) {
          prey = prey + dt * prey * (birth - predators);
          predators = predators + dt * predators * (prey - 1);
        }
        prey.backward();
        slope(0) = birth.grad().item();
      },
      [](double* slope, const double* birth) {
        std::array<double, steps + 1> prey{2}, predators{1};
        for (int t = 0; t < steps; ++t) {
          prey[t + 1] = prey[t] + dt * prey[t] * (*birth - predators[t]);
          predators[t + 1] = predators[t] + dt * predators[t] * (prey[t + 1] - 1);
        }
        double by_prey = 1, by_predators = 0, by_birth = 0;
        for (int t = steps; t-- > 0;) {
          by_prey += by_predators * dt * predators[t];
          by_predators = by_predators * (1 + dt * (prey[t + 1] - 1)) - by_prey * dt * prey[t];
          by_birth += by_prey * dt * prey[t];
          by_prey *= 1 + dt * (*birth - predators[t]);
        }
        *slope = by_birth;
      },
      el::tensor<double, 1>(1), between<double>(1, 1.5, 1));
}

const rows waves("Simulations", {{"The gradient through 100 wave steps, 64²", wave_adjoint<64>},
                                 {"The gradient through 100 wave steps, 400²", wave_adjoint<400>}});
const rows scalars("Variables of rank 0", {{"The gradient through 100 steps of an ODE", predators_and_prey}});

}  // namespace
}  // namespace bench
