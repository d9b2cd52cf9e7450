// Normalisations in Eigen's Tensor. Each reduction is stored before it is broadcast, or Eigen would recompute it.
#include "core/peers/eigen.hpp"

namespace bench::eigen {
namespace {

// NCHW as a matrix with a plane in each row. Reducing the rows and then the small remainder stays on Eigen's
// vectorised path, which a reduction over axes 0, 2 and 3 at once does not.
struct planes {
  index images, channels, area;
  input_map<2> x;
  Eigen::ThreadPoolDevice pool;

  explicit planes(const problem& p)
      : images(p.dims<4>()[0]),
        channels(p.dims<4>()[1]),
        area(p.dims<4>()[2] * p.dims<4>()[3]),
        x(p.in(0), images * channels, area),
        pool(device(p)) {}

  template <class Matrix>
  tensor<1> channel_mean(const Matrix& values) const {
    tensor<1> sums(images * channels);
    sums.device(pool) = values.sum(axis<1>);
    return input_map<2>(sums.data(), images, channels).sum(axis<0>) / static_cast<float>(images * area);
  }

  tensor<1> for_each_plane(const tensor<1>& per_channel) const {
    tensor<1> result(images * channels);
    output_map<2>(result.data(), images, channels) = per_column(per_channel, images);
    return result;
  }

  tensor<1> variance(const tensor<1>& mean) const {
    const tensor<1> centre = for_each_plane(mean);
    return channel_mean((x - per_row(centre, area)).square());
  }
};

void channel_mean(const problem& p) {
  const planes batch(p);
  output<1>(p, 0) = batch.channel_mean(batch.x);
}

void channel_moments(const problem& p) {
  const planes batch(p);
  const tensor<1> mean = batch.channel_mean(batch.x);
  output<1>(p, 0) = mean;
  output<1>(p, 1) = batch.variance(mean);
}

void batch_norm_relu(const problem& p) {
  const planes batch(p);
  const tensor<1> mean = batch.channel_mean(batch.x);
  const tensor<1> gain = input<1>(p, 1) * (batch.variance(mean) + norm_epsilon).rsqrt();
  const tensor<1> scale = batch.for_each_plane(gain), shift = batch.for_each_plane(input<1>(p, 2) - mean * gain);
  output_map<2>(p.out(0), batch.x.dimensions()).device(batch.pool) =
      (batch.x * per_row(scale, batch.area) + per_row(shift, batch.area)).cwiseMax(0.F);
}

void batch_norm_relu_nhwc(const problem& p) {
  const auto pool = device(p);
  const index channels = p.dims<4>()[3], pixels = p.inputs[0].size() / channels;
  const input_map<2> x(p.in(0), pixels, channels);
  tensor<1> mean(channels), variance(channels);
  mean.device(pool) = x.sum(axis<0>) / static_cast<float>(pixels);
  variance.device(pool) = (x - per_column(mean, pixels)).square().sum(axis<0>) / static_cast<float>(pixels);
  const tensor<1> scale = input<1>(p, 1) * (variance + norm_epsilon).rsqrt();
  const tensor<1> shift = input<1>(p, 2) - mean * scale;
  output_map<2>(p.out(0), pixels, channels).device(pool) =
      (x * per_column(scale, pixels) + per_column(shift, pixels)).cwiseMax(0.F);
}

template <class T>
void softmax(const problem& p) {
  const auto pool = device(p);
  const auto [rows, columns] = p.dims<2>();
  const auto x = input<2, T>(p, 0);
  auto y = output<2, T>(p, 0);
  tensor<1, T> statistic(rows);
  statistic.device(pool) = x.maximum(axis<1>);
  y.device(pool) = (x - per_row(statistic, columns)).exp();
  statistic.device(pool) = y.sum(axis<1>).inverse();
  y.device(pool) = y * per_row(statistic, columns);
}

void log_softmax(const problem& p) {
  const auto pool = device(p);
  const auto [rows, columns] = p.dims<2>();
  const auto x = input<2>(p, 0);
  tensor<1> top(rows), shift(rows);
  top.device(pool) = x.maximum(axis<1>);
  shift.device(pool) = (x - per_row(top, columns)).exp().sum(axis<1>).log() + top;
  output<2>(p, 0).device(pool) = x - per_row(shift, columns);
}

void layer_norm(const problem& p) {
  const auto pool = device(p);
  const auto [rows, columns] = p.dims<2>();
  const auto count = static_cast<float>(columns);
  const auto x = input<2>(p, 0);
  const auto gamma = input<1>(p, 1), beta = input<1>(p, 2);
  tensor<1> mean(rows), scale(rows);
  mean.device(pool) = x.sum(axis<1>) / count;
  scale.device(pool) = ((x - per_row(mean, columns)).square().sum(axis<1>) / count + norm_epsilon).rsqrt();
  output<2>(p, 0).device(pool) =
      (x - per_row(mean, columns)) * per_row(scale, columns) * per_column(gamma, rows) + per_column(beta, rows);
}

void rms_norm(const problem& p) {
  const auto pool = device(p);
  const auto [rows, columns] = p.dims<2>();
  const auto x = input<2>(p, 0);
  const auto gamma = input<1>(p, 1);
  tensor<1> scale(rows);
  scale.device(pool) = (x.square().sum(axis<1>) / static_cast<float>(columns) + norm_epsilon).rsqrt();
  output<2>(p, 0).device(pool) = x * per_row(scale, columns) * per_column(gamma, rows);
}

const registration registered("Eigen", {{"channel_mean", channel_mean},
                                        {"channel_moments", channel_moments},
                                        {"batch_norm_relu", batch_norm_relu},
                                        {"batch_norm_relu_nhwc", batch_norm_relu_nhwc},
                                        {"softmax", softmax<float>},
                                        {"softmax_f64", softmax<double>},
                                        {"log_softmax", log_softmax},
                                        {"layer_norm", layer_norm},
                                        {"rms_norm", rms_norm}});

}  // namespace
}  // namespace bench::eigen
