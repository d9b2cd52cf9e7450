// Naive loops for the normalisations and their gradients.
#include <algorithm>
#include <cmath>

#include "core/implementation.hpp"

namespace bench::naive {
namespace {

// An NCHW batch, walked in memory order.
struct planes {
  index images, channels, area;

  explicit planes(const problem& p)
      : images(p.dims<4>()[0]), channels(p.dims<4>()[1]), area(p.dims<4>()[2] * p.dims<4>()[3]) {}

  float count() const { return static_cast<float>(images * area); }

  template <class Term>
  void sum(float* totals, float divisor, const Term& term) const {
    std::fill_n(totals, channels, 0.F);
    for (index n = 0; n < images; ++n) {
      for (index c = 0; c < channels; ++c) {
        float total = 0;
        for (index j = 0; j < area; ++j) total += term(c, (n * channels + c) * area + j);
        totals[c] += total;
      }
    }
    for (index c = 0; c < channels; ++c) totals[c] /= divisor;
  }

  void moments(const float* x, float* mean, float* variance) const {
    sum(mean, count(), [=](index, index i) { return x[i]; });
    sum(variance, count(), [=](index c, index i) { return (x[i] - mean[c]) * (x[i] - mean[c]); });
  }
};

float inverse_deviation(float variance) { return 1 / std::sqrt(variance + norm_epsilon); }

void channel_mean(const problem& p) {
  const planes batch(p);
  batch.sum(p.out(0), batch.count(), [x = p.in(0)](index, index i) { return x[i]; });
}

void channel_moments(const problem& p) { planes(p).moments(p.in(0), p.out(0), p.out(1)); }

void batch_norm_relu(const problem& p) {
  const planes batch(p);
  const float *x = p.in(0), *gamma = p.in(1), *beta = p.in(2);
  float* y = p.out(0);
  std::vector<float> mean(batch.channels), variance(batch.channels);
  batch.moments(x, mean.data(), variance.data());
  for (index plane = 0; plane < batch.images * batch.channels; ++plane) {
    const index c = plane % batch.channels;
    const float scale = gamma[c] * inverse_deviation(variance[c]), shift = beta[c] - mean[c] * scale;
    for (index i = plane * batch.area; i < (plane + 1) * batch.area; ++i) y[i] = std::max(x[i] * scale + shift, 0.F);
  }
}

void batch_norm_relu_nhwc(const problem& p) {
  const index channels = p.dims<4>()[3], size = p.inputs[0].size(), pixels = size / channels;
  const float *x = p.in(0), *gamma = p.in(1), *beta = p.in(2);
  float* y = p.out(0);
  std::vector<float> mean(channels), scale(channels);
  for (index i = 0; i < size; i += channels) {
    for (index c = 0; c < channels; ++c) mean[c] += x[i + c];
  }
  for (float& total : mean) total /= static_cast<float>(pixels);
  for (index i = 0; i < size; i += channels) {
    for (index c = 0; c < channels; ++c) scale[c] += (x[i + c] - mean[c]) * (x[i + c] - mean[c]);
  }
  for (index c = 0; c < channels; ++c) scale[c] = gamma[c] * inverse_deviation(scale[c] / static_cast<float>(pixels));
  for (index i = 0; i < size; i += channels) {
    for (index c = 0; c < channels; ++c) y[i + c] = std::max((x[i + c] - mean[c]) * scale[c] + beta[c], 0.F);
  }
}

template <class T, bool Log>
void softmax(const problem& p) {
  const auto [rows, columns] = p.dims<2>();
  for (index row = 0; row < rows; ++row) {
    const T* x = p.in<T>(0) + row * columns;
    T* y = p.out<T>(0) + row * columns;
    T top = x[0], total = 0;
    for (index j = 1; j < columns; ++j) top = std::max(top, x[j]);
    if constexpr (Log) {
      for (index j = 0; j < columns; ++j) total += std::exp(x[j] - top);
      const T shift = top + std::log(total);
      for (index j = 0; j < columns; ++j) y[j] = x[j] - shift;
    } else {
      for (index j = 0; j < columns; ++j) total += y[j] = std::exp(x[j] - top);
      for (index j = 0; j < columns; ++j) y[j] /= total;
    }
  }
}

void layer_norm(const problem& p) {
  const auto [rows, columns] = p.dims<2>();
  const float *gamma = p.in(1), *beta = p.in(2);
  for (index row = 0; row < rows; ++row) {
    const float* x = p.in(0) + row * columns;
    float* y = p.out(0) + row * columns;
    float mean = 0, squares = 0;
    for (index j = 0; j < columns; ++j) mean += x[j];
    mean /= static_cast<float>(columns);
    for (index j = 0; j < columns; ++j) squares += (x[j] - mean) * (x[j] - mean);
    const float scale = inverse_deviation(squares / static_cast<float>(columns));
    for (index j = 0; j < columns; ++j) y[j] = (x[j] - mean) * scale * gamma[j] + beta[j];
  }
}

void rms_norm(const problem& p) {
  const auto [rows, columns] = p.dims<2>();
  const float* gamma = p.in(1);
  for (index row = 0; row < rows; ++row) {
    const float* x = p.in(0) + row * columns;
    float* y = p.out(0) + row * columns;
    float squares = 0;
    for (index j = 0; j < columns; ++j) squares += x[j] * x[j];
    const float scale = inverse_deviation(squares / static_cast<float>(columns));
    for (index j = 0; j < columns; ++j) y[j] = x[j] * scale * gamma[j];
  }
}

void softmax_backward(const problem& p) {
  const auto [rows, columns] = p.dims<2>();
  for (index row = 0; row < rows; ++row) {
    const float *y = p.in(0) + row * columns, *dy = p.in(1) + row * columns;
    float* dx = p.out(0) + row * columns;
    float dot = 0;
    for (index j = 0; j < columns; ++j) dot += y[j] * dy[j];
    for (index j = 0; j < columns; ++j) dx[j] = y[j] * (dy[j] - dot);
  }
}

void batch_norm_backward(const problem& p) {
  const planes batch(p);
  const float *x = p.in(0), *dy = p.in(1), *gamma = p.in(2), *mean = p.in(3), *variance = p.in(4);
  float *dx = p.out(0), *dgamma = p.out(1), *dbeta = p.out(2);
  for (index c = 0; c < batch.channels; ++c) {
    const float centre = mean[c], scale = inverse_deviation(variance[c]);
    float total = 0, moment = 0;
    for (index n = 0; n < batch.images; ++n) {
      const index begin = (n * batch.channels + c) * batch.area;
      for (index i = begin; i < begin + batch.area; ++i) {
        total += dy[i];
        moment += dy[i] * (x[i] - centre);
      }
    }
    dgamma[c] = moment * scale;
    dbeta[c] = total;
    const float gain = gamma[c] * scale, shift = total / batch.count(), slope = moment * scale * scale / batch.count();
    for (index n = 0; n < batch.images; ++n) {
      const index begin = (n * batch.channels + c) * batch.area;
      for (index i = begin; i < begin + batch.area; ++i) dx[i] = (dy[i] - shift - (x[i] - centre) * slope) * gain;
    }
  }
}

void layer_norm_backward(const problem& p) {
  const auto [rows, columns] = p.dims<2>();
  const float* gamma = p.in(2);
  float *dgamma = p.out(1), *dbeta = p.out(2);
  std::fill_n(dgamma, columns, 0.F);
  std::fill_n(dbeta, columns, 0.F);
  for (index row = 0; row < rows; ++row) {
    const float *x = p.in(0) + row * columns, *dy = p.in(1) + row * columns;
    float* dx = p.out(0) + row * columns;
    const float centre = p.in(3)[row], scale = inverse_deviation(p.in(4)[row]);
    float shift = 0, slope = 0;
    for (index j = 0; j < columns; ++j) {
      const float weighted = dy[j] * (x[j] - centre) * scale;
      dgamma[j] += weighted;
      dbeta[j] += dy[j];
      shift += dy[j] * gamma[j];
      slope += weighted * gamma[j];
    }
    shift /= static_cast<float>(columns);
    slope *= scale / static_cast<float>(columns);
    for (index j = 0; j < columns; ++j) dx[j] = (dy[j] * gamma[j] - shift - (x[j] - centre) * slope) * scale;
  }
}

const registration registered("naive loop", {{"channel_mean", channel_mean},
                                             {"channel_moments", channel_moments},
                                             {"batch_norm_relu", batch_norm_relu},
                                             {"batch_norm_relu_nhwc", batch_norm_relu_nhwc},
                                             {"softmax", softmax<float, false>},
                                             {"softmax_f64", softmax<double, false>},
                                             {"log_softmax", softmax<float, true>},
                                             {"layer_norm", layer_norm},
                                             {"rms_norm", rms_norm},
                                             {"softmax_backward", softmax_backward},
                                             {"batch_norm_backward", batch_norm_backward},
                                             {"layer_norm_backward", layer_norm_backward}});

}  // namespace
}  // namespace bench::naive
