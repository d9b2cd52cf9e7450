// The core rows as an expert fuses them by hand: TBB over the outer axis, and SIMD reductions. It is built with
// -ffast-math, without which the compiler would vectorise neither those nor `exp`.
#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>
#include <cmath>

#include "core/implementation.hpp"

namespace bench::fused {
namespace {

using stretch = tbb::blocked_range<index>;

void in_stretches(index count, index grain, auto body) {
  tbb::parallel_for(stretch(0, count, static_cast<std::size_t>(grain)),
                    [&](const stretch& own) { body(own.begin(), own.end()); });
}

void each(index count, auto body) {
  in_stretches(count, 1, [&](index begin, index end) {
    for (index i = begin; i < end; ++i) body(i);
  });
}

// In enough lanes to hide the additions' latency.
float sum(index begin, index end, auto term) {
  constexpr index lanes = 32;
  float total = 0;
  if (end - begin >= 8 * lanes) {
    std::array<float, lanes> totals{};
    for (; begin + lanes <= end; begin += lanes) {
#pragma omp simd
      for (index lane = 0; lane < lanes; ++lane) totals[lane] += term(begin + lane);
    }
    for (const float part : totals) total += part;
  }
  for (index i = begin; i < end; ++i) total += term(i);
  return total;
}

void weighted_sum(const problem& p) {
  constexpr index grain = 32768;
  const index size = p.dims<1>()[0];
  const auto term = [a = p.in(0), b = p.in(1)](index i) { return a[i] * scales[0] + b[i] * scales[1]; };
  const auto add = [&](const stretch& own, double total) { return total + sum(own.begin(), own.end(), term); };
  *p.out(0) = size <= grain ? sum(0, size, term)
                            : static_cast<float>(tbb::parallel_reduce(stretch(0, size, grain), 0.0, add, std::plus{}));
}

// Short rows are taken many at a time, as one long one.
void column_mean(const problem& p) {
  const index rows = p.dims<2>()[0], columns = p.dims<2>()[1];
  const index width = columns < 32 && rows % 32 == 0 ? 32 * columns : columns;
  using totals = std::vector<float>;
  const auto add = [x = p.in(0), width](const stretch& own, totals sums) {
    float* __restrict to = sums.data();
    for (index i = own.begin(); i < own.end(); ++i) {
      for (index j = 0; j < width; ++j) to[j] += x[i * width + j];
    }
    return sums;
  };
  const auto join = [](totals sums, const totals& other) {
    std::ranges::transform(sums, other, sums.begin(), std::plus{});
    return sums;
  };
  const totals all =
      tbb::parallel_reduce(stretch(0, rows * columns / width, 64), totals(width), add, join, tbb::static_partitioner());
  std::fill_n(p.out(0), columns, 0.F);
  for (index first = 0; first < width; first += columns) {
    for (index j = 0; j < columns; ++j) p.out(0)[j] += all[first + j] / static_cast<float>(rows);
  }
}

// An NCHW batch, taken in groups of channels that are worth fetching and that stay in cache.
struct planes {
  index images, channels, area;
  const float* x;

  explicit planes(const problem& p)
      : images(p.dims<4>()[0]), channels(p.dims<4>()[1]), area(p.dims<4>()[2] * p.dims<4>()[3]), x(p.in(0)) {}

  void each_group(auto body) const {
    const index group = std::max<index>(1, 1024 / area);
    each((channels + group - 1) / group, [&](index i) { body(i * group, std::min(channels, (i + 1) * group)); });
  }

  // visit(channel, the first element of a plane)
  void each_plane(index begin, index end, auto visit) const {
    for (index n = 0; n < images; ++n) {
      for (index c = begin; c < end; ++c) visit(c, (n * channels + c) * area);
    }
  }

  // means[c] = the mean of term(c, value)
  void average(index begin, index end, float* means, auto term) const {
    std::vector<float> totals(end - begin);
    each_plane(begin, end, [&](index c, index first) {
      totals[c - begin] += sum(first, first + area, [&](index i) { return term(c, x[i]); });
    });
    for (index c = begin; c < end; ++c) means[c] = totals[c - begin] / static_cast<float>(images * area);
  }

  void moments(index begin, index end, float* mean, float* variance) const {
    average(begin, end, mean, [](index, float v) { return v; });
    average(begin, end, variance, [=](index c, float v) { return (v - mean[c]) * (v - mean[c]); });
  }
};

void channel_mean(const problem& p) {
  const planes batch(p);
  batch.each_group(
      [&](index begin, index end) { batch.average(begin, end, p.out(0), [](index, float v) { return v; }); });
}

void channel_moments(const problem& p) {
  const planes batch(p);
  batch.each_group([&](index begin, index end) { batch.moments(begin, end, p.out(0), p.out(1)); });
}

void batch_norm_relu(const problem& p) {
  const planes batch(p);
  std::vector<float> mean(batch.channels), variance(batch.channels);
  batch.each_group([&, x = p.in(0), y = p.out(0)](index begin, index end) {
    batch.moments(begin, end, mean.data(), variance.data());
    batch.each_plane(begin, end, [&](index c, index first) {
      const float scale = p.in(1)[c] / std::sqrt(variance[c] + norm_epsilon), shift = p.in(2)[c] - mean[c] * scale;
      for (index i = first, last = first + batch.area; i < last; ++i) y[i] = std::max(x[i] * scale + shift, 0.F);
    });
  });
}

void softmax(const problem& p) {
  const index columns = p.dims<2>()[1];
  each(p.dims<2>()[0], [&](index row) {
    const float* x = p.in(0) + row * columns;
    float *y = p.out(0) + row * columns, top = x[0], total = 0;
    for (index j = 0; j < columns; ++j) top = std::max(top, x[j]);
    for (index j = 0; j < columns; ++j) total += y[j] = std::exp(x[j] - top);
    for (index j = 0; j < columns; ++j) y[j] /= total;
  });
}

void layer_norm(const problem& p) {
  const index columns = p.dims<2>()[1];
  each(p.dims<2>()[0], [&, gamma = p.in(1), beta = p.in(2)](index row) {
    const float* x = p.in(0) + row * columns;
    float* y = p.out(0) + row * columns;
    const float mean = sum(0, columns, [=](index j) { return x[j]; }) / static_cast<float>(columns);
    const float squares = sum(0, columns, [=](index j) { return (x[j] - mean) * (x[j] - mean); });
    const float scale = 1 / std::sqrt(squares / static_cast<float>(columns) + norm_epsilon);
    for (index j = 0; j < columns; ++j) y[j] = (x[j] - mean) * scale * gamma[j] + beta[j];
  });
}

void nearest_centre(const problem& p) {
  const index width = p.dims<2>()[1], centres = p.inputs[1].shape[0];
  each(p.dims<2>()[0], [&](index i) {
    const float* point = p.in(0) + i * width;
    float least = std::numeric_limits<float>::max();
    index nearest = 0;
    for (index k = 0; k < centres; ++k) {
      const float* centre = p.in(1) + k * width;
      const float distance = sum(0, width, [=](index j) { return (point[j] - centre[j]) * (point[j] - centre[j]); });
      if (distance < least) least = distance, nearest = k;
    }
    p.out<index>(0)[i] = nearest;
  });
}

void sum_of_four(const problem& p) {
  const float *a = p.in(0), *b = p.in(1), *c = p.in(2), *d = p.in(3);
  in_stretches(p.dims<1>()[0], 32768, [=, y = p.out(0)](index begin, index end) {
    for (index i = begin; i < end; ++i)
      y[i] = a[i] * scales[0] + b[i] * scales[1] + c[i] * scales[2] + d[i] * scales[3];
  });
}

const registration registered("hand-fused loop", {{"weighted_sum", weighted_sum},
                                                  {"column_mean", column_mean},
                                                  {"channel_mean", channel_mean},
                                                  {"channel_moments", channel_moments},
                                                  {"batch_norm_relu", batch_norm_relu},
                                                  {"softmax", softmax},
                                                  {"layer_norm", layer_norm},
                                                  {"nearest_centre", nearest_centre},
                                                  {"sum_of_four", sum_of_four}});

}  // namespace
}  // namespace bench::fused
