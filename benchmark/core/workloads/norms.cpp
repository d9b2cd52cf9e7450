// Operands and answers of the normalisations and their gradients. Each comment reads: inputs -> outputs.
#include "core/dataset.hpp"

namespace bench {
namespace {

// A tensor seen as [outer, count, inner], with one set of statistics for each index of the middle axis.
struct groups {
  index outer, count, inner;

  static groups rows(const extents& shape) { return {1, shape[0], shape[1]}; }
  static groups nchw(const extents& shape) { return {shape[0], shape[1], shape[2] * shape[3]}; }
  static groups nhwc(const extents& shape) { return {shape[0] * shape[1] * shape[2], shape[3], 1}; }

  // Calls visit(group, flat index) for every element, each group on one thread.
  template <class Visit>
  void for_each(const Visit& visit) const {
    const index together = std::max<index>(1, 16 / inner);  // Groups that share cache lines are walked together.
    for_each_index((count + together - 1) / together, [&](index block) {
      for (index n = 0; n < outer; ++n) {
        for (index group = block * together; group < std::min(count, (block + 1) * together); ++group) {
          for (index j = 0; j < inner; ++j) visit(group, (n * count + group) * inner + j);
        }
      }
    });
  }

  template <class Term>
  std::vector<double> mean(const Term& term) const {
    std::vector<double> result(count);
    for_each([&](index group, index i) { result[group] += term(group, i); });
    for (double& value : result) value /= static_cast<double>(outer * inner);
    return result;
  }
};

struct moments {
  const float* x;
  std::vector<double> mean, variance;

  moments(const float* values, const groups& layout) : x(values) {
    mean = layout.mean([&](index, index i) { return x[i]; });
    variance = layout.mean([&](index group, index i) { return (x[i] - mean[group]) * (x[i] - mean[group]); });
  }

  double scale(index group) const { return 1 / std::sqrt(variance[group] + norm_epsilon); }
  double standardised(index group, index i) const { return (x[i] - mean[group]) * scale(group); }
};

// x[N, C, H, W] -> mean[C]
void channel_mean(dataset& data, const extents& shape) {
  const float* x = data.input(shape);
  const auto mean = groups::nchw(shape).mean([=](index, index i) { return x[i]; });
  std::copy(mean.begin(), mean.end(), data.output({shape[1]}, 0.5));
}

// x[N, C, H, W] -> mean[C], variance[C]
void channel_moments(dataset& data, const extents& shape) {
  const moments x(data.input(shape), groups::nchw(shape));
  std::copy(x.mean.begin(), x.mean.end(), data.output({shape[1]}, 0.5));
  std::copy(x.variance.begin(), x.variance.end(), data.output({shape[1]}, 0.5));
}

// x, gamma[C], beta[C] -> y, with the batch's own statistics
template <groups (*Layout)(const extents&)>
void batch_norm_relu(dataset& data, const extents& shape) {
  const groups layout = Layout(shape);
  const moments x(data.input(shape), layout);
  const float *gamma = data.input({layout.count}, 0.5, 1.5), *beta = data.input({layout.count});
  double* y = data.output(shape, 1);
  layout.for_each([&](index c, index i) { y[i] = std::max(0.0, x.standardised(c, i) * gamma[c] + beta[c]); });
}

// x[N, C], gamma[C], beta[C] -> y
void layer_norm(dataset& data, const extents& shape) {
  const groups layout = groups::rows(shape);
  const moments x(data.input(shape), layout);
  const float *gamma = data.input({shape[1]}, 0.5, 1.5), *beta = data.input({shape[1]});
  double* y = data.output(shape, 1);
  layout.for_each([&](index row, index i) {
    const index column = i - row * layout.inner;
    y[i] = x.standardised(row, i) * gamma[column] + beta[column];
  });
}

// x[N, C], gamma[C] -> y
void rms_norm(dataset& data, const extents& shape) {
  const groups layout = groups::rows(shape);
  const float *x = data.input(shape), *gamma = data.input({shape[1]}, 0.5, 1.5);
  const auto power = layout.mean([=](index, index i) { return double{x[i]} * x[i]; });
  double* y = data.output(shape, 1);
  layout.for_each(
      [&](index row, index i) { y[i] = x[i] / std::sqrt(power[row] + norm_epsilon) * gamma[i - row * layout.inner]; });
}

// x[N, C] -> y
template <class T, bool Log>
void softmax(dataset& data, const extents& shape) {
  const index columns = shape[1];
  const T* x = data.input<T>(shape, -4, 4);
  double* y = data.output<T>(shape, Log ? 1 : 0);
  for_each_index(shape[0], [=](index row) {
    const index begin = row * columns, end = begin + columns;
    const double total = exact_sum(begin, end, [=](index i) { return y[i] = std::exp(double{x[i]}); });
    const double shift = std::log(total);
    for (index i = begin; i < end; ++i) y[i] = Log ? x[i] - shift : y[i] / total;
  });
}

// y[N, C], dy -> dx
void softmax_backward(dataset& data, const extents& shape) {
  const groups layout = groups::rows(shape);
  const auto columns = static_cast<double>(shape[1]);
  const float *y = data.input(shape, 0, 2 / columns), *dy = data.input(shape);
  const auto mean = layout.mean([=](index, index i) { return double{y[i]} * dy[i]; });
  double* dx = data.output(shape, 1 / columns);
  layout.for_each([&](index row, index i) { dx[i] = y[i] * (dy[i] - mean[row] * columns); });
}

// x, dy, gamma[C], and the forward pass's mean and variance (of each channel or row) -> dx, dgamma[C], dbeta[C]
template <bool OverRows>
void norm_backward(dataset& data, const extents& shape) {
  const groups layout = OverRows ? groups::rows(shape) : groups::nchw(shape);
  const index parameters = shape[1];
  const moments x(data.input(shape), layout);
  const float *dy = data.input(shape), *gamma = data.input({parameters}, 0.5, 1.5);
  std::copy(x.mean.begin(), x.mean.end(), data.input({layout.count}));
  std::copy(x.variance.begin(), x.variance.end(), data.input({layout.count}));

  const auto scaled = [&](index group, index i) {
    return double{dy[i]} * gamma[OverRows ? i - group * parameters : group];
  };
  const auto shift = layout.mean(scaled);
  const auto slope = layout.mean([&](index group, index i) { return scaled(group, i) * x.standardised(group, i); });
  double* dx = data.output(shape, 1);
  layout.for_each([&](index group, index i) {
    dx[i] = (scaled(group, i) - shift[group] - x.standardised(group, i) * slope[group]) * x.scale(group);
  });

  const groups shared = OverRows ? groups{shape[0], parameters, 1} : layout;
  const auto terms = static_cast<double>(shared.outer * shared.inner);
  for (const auto& mean :
       {shared.mean([&](index c, index i) { return dy[i] * x.standardised(OverRows ? i / parameters : c, i); }),
        shared.mean([&](index, index i) { return dy[i]; })}) {
    std::transform(mean.begin(), mean.end(), data.output({parameters}, terms / 2), [=](double m) { return m * terms; });
  }
}

const definitions defined_here{{"channel_mean", channel_mean},
                               {"channel_moments", channel_moments},
                               {"batch_norm_relu", batch_norm_relu<groups::nchw>},
                               {"batch_norm_relu_nhwc", batch_norm_relu<groups::nhwc>},
                               {"layer_norm", layer_norm},
                               {"rms_norm", rms_norm},
                               {"softmax", softmax<float, false>},
                               {"softmax_f64", softmax<double, false>},
                               {"log_softmax", softmax<float, true>},
                               {"softmax_backward", softmax_backward},
                               {"batch_norm_backward", norm_backward<false>},
                               {"layer_norm_backward", norm_backward<true>}};

}  // namespace
}  // namespace bench
