// Short windows on images and fields, and short rows.
#include "engine/race.hpp"

namespace bench {
namespace {

using image = el::tensor<float, 2>;
constexpr range inner{1, -1}, before{0, -2}, after{2};

template <index_t N>
contest sobel() {
  return race(
      [](auto& y, auto& bytes) {
        const auto x = el::cast<float>(bytes);
        const auto across = x(before, after) + 2 * x(inner, after) + x(after, after) - x(before, before) -
                            2 * x(inner, before) - x(after, before);
        const auto down = x(after, before) + 2 * x(after, inner) + x(after, after) - x(before, before) -
                          2 * x(before, inner) - x(before, after);
        y(inner, inner) = el::sqrt(across * across + down * down);
      },
      [](auto on, float* y, const std::uint8_t* x) {
        on.each(1, N - 1, [=](index_t i) {
          for (index_t at = i * N + 1; at < (i + 1) * N - 1; ++at) {
            const auto side = [&](index_t middle, index_t step) {
              return x[at + middle - step] + 2 * x[at + middle] + x[at + middle + step];
            };
            const int across = side(1, N) - side(-1, N), down = side(N, 1) - side(-N, 1);
            y[at] = std::sqrt(static_cast<float>(across * across + down * down));
          }
        });
      },
      image(N, N), between<std::uint8_t>(0, 256, N, N));
}

// Along the rows, and then down the columns.
template <index_t N>
contest blur() {
  constexpr index_t size = 7, m = N - size + 1;
  return race(
      [=](auto& y, auto& x, auto& taps, auto&) {
        const auto across = el::sum<2>(el::sliding_window<1>(x, size) * taps);
        y = el::sum<2>(el::sliding_window<0>(across, size) * taps);
      },
      [](auto on, float* y, const float* x, const float* given, float* across) {
        std::array<float, size> taps{};
        std::copy_n(given, size, taps.begin());
        const auto filter_row = [=](float* to, const float* from, index_t step) {
          for (index_t j = 0; j < m; ++j) {
            float total = 0;
            for (index_t k = 0; k < size; ++k) total += taps[k] * from[j + k * step];
            to[j] = total;
          }
        };
        on.each(0, N, [=](index_t i) { filter_row(across + i * m, x + i * N, 1); });
        on.each(0, m, [=](index_t i) { filter_row(y + i * m, across + i * m, m); });
      },
      image(m, m), between<float>(0, 1, N, N), between<float>(0, 0.3, size), image(N, m));
}

// Of the eighth order in space.
template <index_t N>
contest wave_step() {
  constexpr index_t reach = 4;
  static constexpr std::array<float, 9> bend{-1.F / 560, 8.F / 315, -0.2F,     1.6F,      -205.F / 72,
                                             1.6F,       -0.2F,     8.F / 315, -1.F / 560};
  el::tensor<float, 1> taps(9);
  std::ranges::copy(bend, taps.data());
  return race(
      [=](auto& next, auto& u, auto& last) {
        constexpr range in{reach, -reach}, all{};
        next(in, in) = 2 * u(in, in) - last(in, in) +
                       0.1 * (el::sum<2>(el::sliding_window<0>(u(all, in), 9) * taps) +
                              el::sum<2>(el::sliding_window<1>(u(in, all), 9) * taps));
      },
      [](auto on, float* next, const float* u, const float* last) {
        on.each(reach, N - reach, [=](index_t i) {
          float* __restrict to = next;
          for (index_t at = i * N + reach; at < (i + 1) * N - reach; ++at) {
            float total = 0;
            for (index_t k = -reach; k <= reach; ++k) total += bend[k + reach] * (u[at + k * N] + u[at + k]);
            to[at] = 2 * u[at] - last[at] + 0.1F * total;
          }
        });
      },
      image(N, N), between<float>(0, 1, N, N), between<float>(0, 1, N, N));
}

template <index_t N>
contest cross_products() {
  return race([](auto& c, auto& a, auto& b) { c = el::cross(a, b); },
              [](auto on, float* c, const float* a, const float* b) {
                on.each(0, N, [=](index_t i) {
                  const float *p = a + 3 * i, *q = b + 3 * i;
                  const std::array both{p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2],
                                        p[0] * q[1] - p[1] * q[0]};
                  std::ranges::copy(both, c + 3 * i);
                });
              },
              image(N, 3), between<float>(-1, 1, N, 3), between<float>(-1, 1, N, 3));
}

template <index_t N>
contest pool() {
  constexpr index_t m = N / 2;
  return race([=](auto& y, auto& x) { y = el::mean<1, 3>(el::reshape(x, m, 2, m, 2)); },
              [](auto on, float* y, const float* x) {
                on.each(0, m, [=](index_t i) {
                  const float *top = x + 2 * i * N, *bottom = top + N;
                  for (index_t j = 0; j < m; ++j)
                    y[i * m + j] = 0.25F * (top[2 * j] + top[2 * j + 1] + bottom[2 * j] + bottom[2 * j + 1]);
                });
              },
              image(m, m), between<float>(0, 1, N, N));
}

const rows added("Simulations", {{"Sobel's magnitude, 400² bytes", sobel<400>},
                                 {"Sobel's magnitude, 4000² bytes", sobel<4000>},
                                 {"A 7-tap blur, 300²", blur<300>},
                                 {"A 7-tap blur, 4000²", blur<4000>},
                                 {"An eighth-order wave step, 300²", wave_step<300>},
                                 {"An eighth-order wave step, 4000²", wave_step<4000>},
                                 {"`cross`, [10^4, 3]", cross_products<10'000>},
                                 {"`cross`, [4·10^6, 3]", cross_products<4'000'000>},
                                 {"A 2×2 pool by `reshape`, 400²", pool<400>},
                                 {"A 2×2 pool by `reshape`, 4000²", pool<4000>}});

}  // namespace
}  // namespace bench
