// The loops that a careful programmer writes first: one thread, memory order, no temporaries, no intrinsics.
#include <algorithm>
#include <cmath>
#include <type_traits>

#include "core/implementation.hpp"

namespace bench::naive {
namespace {

template <class T>
void weighted_sum(const problem& p) {
  const index size = p.dims<1>()[0];
  const T *a = p.in<T>(0), *b = p.in<T>(1);
  T total = 0;
  for (index i = 0; i < size; ++i) total += a[i] * scales[0] + b[i] * scales[1];
  *p.out<T>(0) = total;
}

// A float total would stop growing at 2^24.
void asum(const problem& p) {
  const index size = p.dims<1>()[0];
  const float* x = p.in(0);
  double total = 0;
  for (index i = 0; i < size; ++i) total += std::abs(x[i]);
  *p.out(0) = static_cast<float>(total);
}

template <class T, class Total, class Result>
void column_mean(const problem& p) {
  const auto [rows, columns] = p.dims<2>();
  const T* x = p.in<T>(0);
  constexpr bool in_place = std::is_same_v<Total, Result>;
  std::vector<Total> scratch(in_place ? 0 : columns);
  Total* totals = in_place ? p.out<Total>(0) : scratch.data();
  std::fill_n(totals, columns, 0);
  for (index i = 0; i < rows; ++i) {
    for (index j = 0; j < columns; ++j) totals[j] += x[i * columns + j];
  }
  for (index j = 0; j < columns; ++j) p.out<Result>(0)[j] = static_cast<Result>(totals[j]) / static_cast<Result>(rows);
}

void sliced_row_mean(const problem& p) {
  const auto [rows, columns] = p.dims<2>();
  const float* x = p.in(0);
  for (index i = 0; i < rows; i += 2) {
    float total = 0;
    for (index j = slice_margin; j < columns - slice_margin; ++j) total += x[i * columns + j];
    p.out(0)[i / 2] = total / static_cast<float>(columns - 2 * slice_margin);
  }
}

void add_transposed(const problem& p) {
  const auto [rows, columns] = p.dims<2>();
  const float *a = p.in(0), *b = p.in(1);
  float* y = p.out(0);
  for (index i = 0; i < rows; ++i) {
    for (index j = 0; j < columns; ++j) y[i * columns + j] = a[i * columns + j] + b[j * rows + i];
  }
}

template <class T>
void scaled_sum(const problem& p) {
  const index size = p.dims<1>()[0];
  const T *a = p.in<T>(0), *b = p.in<T>(1), *c = p.in<T>(2), *d = p.in<T>(3);
  T* y = p.out<T>(0);
  for (index i = 0; i < size; ++i) {
    float total = a[i] * scales[0] + b[i] * scales[1] + c[i] * scales[2] + d[i] * scales[3];
    if constexpr (std::is_integral_v<T>) total = std::nearbyint(std::min(std::max(total, -128.F), 127.F));
    y[i] = static_cast<T>(total);
  }
}

void nearest_centre(const problem& p) {
  const auto [count, width] = p.dims<2>();
  const index centre_count = p.inputs[1].shape[0];
  const float *points = p.in(0), *centres = p.in(1);
  for (index i = 0; i < count; ++i) {
    float least = HUGE_VALF;
    index nearest = 0;
    for (index k = 0; k < centre_count; ++k) {
      float distance = 0;
      for (index j = 0; j < width; ++j) {
        const float difference = points[i * width + j] - centres[k * width + j];
        distance += difference * difference;
      }
      if (distance < least) {
        least = distance;
        nearest = k;
      }
    }
    p.out<index>(0)[i] = nearest;
  }
}

void adam(const problem& p) {
  const index size = p.dims<1>()[0];
  const float* g = p.in(0);
  float *w = p.out(0), *m = p.out(1), *v = p.out(2);
  for (index i = 0; i < size; ++i) {
    m[i] = adam_beta1 * m[i] + (1 - adam_beta1) * g[i];
    v[i] = adam_beta2 * v[i] + (1 - adam_beta2) * g[i] * g[i];
    w[i] -= adam_rate * m[i] / (std::sqrt(v[i]) + adam_epsilon);
  }
}

std::uint64_t add(std::uint64_t a, std::uint64_t b) { return a + b; }
std::uint8_t lesser(std::uint8_t a, std::uint8_t b) { return std::min(a, b); }
std::uint8_t greater(std::uint8_t a, std::uint8_t b) { return std::max(a, b); }

template <class T, T (*Combine)(T, T), T Identity, bool ChannelsLast>
void image_statistic(const problem& p) {
  const index images = p.dims<4>()[0], area = p.inputs[0].size() / images / 3;
  const index channel_step = ChannelsLast ? 1 : area, pixel_step = ChannelsLast ? 3 : 1;
  for (index n = 0; n < images; ++n) {
    const auto* image = p.in<std::uint8_t>(0) + n * 3 * area;
    T red = Identity, green = Identity, blue = Identity;
    for (index i = 0; i < area; ++i) {
      red = Combine(red, image[i * pixel_step]);
      green = Combine(green, image[i * pixel_step + channel_step]);
      blue = Combine(blue, image[i * pixel_step + 2 * channel_step]);
    }
    const std::array<T, 4> result{red, green, blue, Combine(Combine(red, green), blue)};
    std::copy(result.begin(), result.end(), p.out<T>(0) + n * 4);
  }
}

const registration registered("naive loop", {{"weighted_sum", weighted_sum<float>},
                                             {"weighted_sum_f64", weighted_sum<double>},
                                             {"asum", asum},
                                             {"column_mean", column_mean<float, float, float>},
                                             {"column_mean_bf16", column_mean<bf16, float, float>},
                                             {"column_mean_u8", column_mean<std::uint8_t, std::uint32_t, double>},
                                             {"sliced_row_mean", sliced_row_mean},
                                             {"add_transposed", add_transposed},
                                             {"sum_of_four", scaled_sum<float>},
                                             {"scaled_sum_f32", scaled_sum<float>},
                                             {"scaled_sum_bf16", scaled_sum<bf16>},
                                             {"scaled_sum_s8", scaled_sum<std::int8_t>},
                                             {"nearest_centre", nearest_centre},
                                             {"adam", adam},
                                             {"image_sum_nchw", image_statistic<std::uint64_t, add, 0, false>},
                                             {"image_sum_nhwc", image_statistic<std::uint64_t, add, 0, true>},
                                             {"image_min_nchw", image_statistic<std::uint8_t, lesser, 255, false>},
                                             {"image_min_nhwc", image_statistic<std::uint8_t, lesser, 255, true>},
                                             {"image_max_nchw", image_statistic<std::uint8_t, greater, 0, false>},
                                             {"image_max_nhwc", image_statistic<std::uint8_t, greater, 0, true>}});

}  // namespace
}  // namespace bench::naive
