// Many small independent problems, each stepped through time: tracks, prices and hidden states.
#include "engine/race.hpp"

namespace bench {
namespace {

// Each filter follows a position, a velocity and an acceleration, and measures the position. All three decay, so a
// repeated measurement settles them away from zero.
template <index_t N>
contest kalman_filters() {
  static constexpr float motion[3][3]{{0.9F, 0.1F, 0.005F}, {0, 0.9F, 0.1F}, {0, 0, 0.9F}};
  constexpr float drift = 0.1F, noise = 0.5F;
  const el::tensor<float, 2> f = el::borrow(&motion[0][0], 3, 3), q = drift * el::eye<float>(3);
  return race(
      [=](auto& x, auto& p, auto& z) {
        constexpr range all{}, first{0, 1};
        x = el::matmul(x, el::transpose(f));
        p = el::matmul(el::matmul(f, p), el::transpose(f)) + q;
        const el::tensor<float, 2> gain = p(all, all, 0) / (p(all, first, 0) + noise);
        x += gain * (el::expand_dims<1>(z) - x(all, first));
        p -= el::expand_dims<2>(gain) * p(all, first);
      },
      [](auto on, float* states, float* covariances, const float* z) {
        on.each(0, N, [=](index_t n) {
          float *x = states + 3 * n, *p = covariances + 9 * n;
          float guess[3]{}, half[3][3]{}, spread[3][3]{};
          for (int i = 0; i < 3; ++i)
            for (int k = 0; k < 3; ++k) {
              guess[i] += motion[i][k] * x[k];
              for (int j = 0; j < 3; ++j) half[i][j] += motion[i][k] * p[3 * k + j];
            }
          for (int i = 0; i < 3; ++i) {
            for (int j = 0; j < 3; ++j)
              for (int k = 0; k < 3; ++k) spread[i][j] += half[i][k] * motion[j][k];
            spread[i][i] += drift;
          }
          const float surprise = z[n] - guess[0], trust = 1 / (spread[0][0] + noise);
          for (int i = 0; i < 3; ++i) {
            const float gain = spread[i][0] * trust;
            x[i] = guess[i] + gain * surprise;
            for (int j = 0; j < 3; ++j) p[3 * i + j] = spread[i][j] - gain * spread[0][j];
          }
        });
      },
      between<float>(-1, 1, N, 3), el::eval(between<float>(1, 2, N, 1, 1) * el::eye<float>(3)),
      between<float>(1, 2, N));
}

// Eight explicit steps back from expiry, on a grid that is even in the logarithm of the price.
template <index_t N>
contest american_puts() {
  constexpr index_t prices = 256, steps = 8;
  constexpr double dx = 0.01, dt = 5e-4, rate = 0.05;
  return race(
      [=](auto& value, auto& spot, auto& strike, auto& volatility) {
        constexpr range all{}, inner{1, -1}, below{0, -2}, above{2};
        const auto payoff = el::maximum(strike - spot, 0);
        const auto variance = volatility * volatility;
        const auto spread = 0.5 * dt / (dx * dx) * variance;
        const auto trend = 0.5 * dt / dx * (rate - 0.5 * variance);
        value = payoff;
        for (index_t step = 0; step < steps; ++step) {
          const auto held = (spread - trend) * value(all, below) + (1 - 2 * spread - rate * dt) * value(all, inner) +
                            (spread + trend) * value(all, above);
          value(all, inner) = el::maximum(held, payoff(all, inner));
        }
      },
      [](auto on, double* value, const double* spot, const double* strike, const double* volatility) {
        on.each(0, N, [=](index_t n) {
          const double variance = volatility[n] * volatility[n];
          const double spread = 0.5 * dt / (dx * dx) * variance;
          const auto trend = 0.5 * dt / dx * (rate - 0.5 * variance);
          const double down = spread - trend, stay = 1 - 2 * spread - rate * dt, up = spread + trend;
          std::array<double, prices> payoff;
          for (index_t j = 0; j < prices; ++j) payoff[j] = std::max(strike[n] - spot[j], 0.0);
          std::array<double, prices> even = payoff, odd = payoff;
          const auto step_back = [&](auto& to, const auto& from) {
            for (index_t j = 1; j < prices - 1; ++j)
              to[j] = std::max(down * from[j - 1] + stay * from[j] + up * from[j + 1], payoff[j]);
          };
          for (index_t step = 0; step < steps; step += 2) step_back(odd, even), step_back(even, odd);
          std::ranges::copy(even, value + n * prices);
        });
      },
      el::tensor<double, 2>(N, prices), el::eval(100 * el::exp(dx * (el::arange<double>(prices) - prices / 2))),
      between<double>(80, 120, N, 1), between<double>(0.1, 0.4, N, 1));
}

// The log-probability of the best path that ends in each state of a hidden Markov model.
template <index_t N>
contest viterbi_scores() {
  constexpr index_t states = 16, length = 16;
  return race(
      [=](auto& score, auto& transition, auto& emission) {
        score = emission[0];
        for (index_t t = 1; t < length; ++t) score = el::max<1>(el::expand_dims<2>(score) + transition) + emission[t];
      },
      [](auto on, float* scores, const float* transition, const float* emission) {
        on.each(0, N, [=](index_t n) { std::copy_n(emission + n * states, states, scores + n * states); });
        for (index_t t = 1; t < length; ++t)
          on.each(0, N, [=](index_t n) {
            float* score = scores + n * states;
            std::array<float, states> best;
            for (index_t to = 0; to < states; ++to) {
              float most = score[0] + transition[to];
              for (index_t from = 1; from < states; ++from)
                most = std::max(most, score[from] + transition[from * states + to]);
              best[to] = most + emission[(t * N + n) * states + to];
            }
            std::ranges::copy(best, score);
          });
      },
      el::tensor<float, 2>(N, states), between<float>(-5, -1, states, states),
      between<float>(-5, -1, length, N, states));
}

const rows added("Simulations", {{"Kalman filters of 3 states, 10^4", kalman_filters<10'000>},
                                 {"Kalman filters of 3 states, 1.2·10^6", kalman_filters<1'200'000>},
                                 {"American puts, 400 options", american_puts<400>},
                                 {"American puts, 32,000 options", american_puts<32'000>},
                                 {"Viterbi's scores, 1000 sequences", viterbi_scores<1000>},
                                 {"Viterbi's scores, 60,000 sequences", viterbi_scores<60'000>}});

}  // namespace
}  // namespace bench
