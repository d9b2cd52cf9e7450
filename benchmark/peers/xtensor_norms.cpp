// Normalisations in xtensor. Its fast reducers read stored data only, so the output doubles as their scratch space.
#include "peers/xtensor.hpp"

namespace bench::xtensor {
namespace {

template <class Matrix, class T = typename Matrix::value_type>
xt::xtensor<T, 2> row_sums(const Matrix& x) {
  return xt::sum<T>(x, {1}, xt::keep_dims | immediate);
}

template <class Matrix, class T = typename Matrix::value_type>
xt::xtensor<T, 2> row_maxima(const Matrix& x) {
  return xt::amax(x, {1}, xt::keep_dims | immediate);
}

// NCHW as [N, C, H * W], and NHWC as [N * H * W, C].
std::array<index, 3> planes(const problem& p) {
  const auto [images, channels, height, width] = p.dims<4>();
  return {images, channels, height * width};
}

template <class Planes>
xt::xtensor<float, 3> mean_of_planes(const Planes& x) {
  return xt::sum<float>(x, {0, 2}, xt::keep_dims | immediate) / static_cast<float>(x.shape(0) * x.shape(2));
}

void channel_mean(const problem& p) {
  auto mean = adapt(p.out(0), std::array<index, 3>{1, p.dims<4>()[1], 1});
  xt::noalias(mean) = mean_of_planes(adapt(p.in(0), planes(p)));
}

void channel_moments(const problem& p) {
  const std::array<index, 3> per_channel{1, p.dims<4>()[1], 1};
  const auto x = adapt(p.in(0), planes(p));
  auto mean = adapt(p.out(0), per_channel), variance = adapt(p.out(1), per_channel);
  xt::noalias(mean) = mean_of_planes(x);
  xt::noalias(variance) = mean_of_planes(xt::xtensor<float, 3>(xt::square(x - mean)));
}

void batch_norm_relu(const problem& p) {
  const std::array<index, 3> per_channel{1, p.dims<4>()[1], 1};
  const auto x = adapt(p.in(0), planes(p));
  auto y = adapt(p.out(0), planes(p));
  const auto mean = mean_of_planes(x);
  xt::noalias(y) = xt::square(x - mean);
  const xt::xtensor<float, 3> scale = adapt(p.in(1), per_channel) / xt::sqrt(mean_of_planes(y) + norm_epsilon);
  const xt::xtensor<float, 3> shift = adapt(p.in(2), per_channel) - mean * scale;
  xt::noalias(y) = xt::maximum(x * scale + shift, 0.F);
}

void batch_norm_relu_nhwc(const problem& p) {
  const index channels = p.dims<4>()[3], pixels = p.inputs[0].size() / channels;
  const auto count = static_cast<float>(pixels);
  const auto x = matrix(p.in(0), pixels, channels);
  auto y = matrix(p.out(0), pixels, channels);
  const xt::xtensor<float, 1> mean = xt::sum<float>(x, {0}, immediate) / count;
  xt::noalias(y) = xt::square(x - mean);
  const xt::xtensor<float, 1> scale =
      input<1>(p, 1) / xt::sqrt(xt::sum<float>(y, {0}, immediate) / count + norm_epsilon);
  const xt::xtensor<float, 1> shift = input<1>(p, 2) - mean * scale;
  xt::noalias(y) = xt::maximum(x * scale + shift, 0.F);
}

template <class T>
void softmax(const problem& p) {
  const auto x = input<2, T>(p, 0);
  auto y = output<2, T>(p, 0);
  xt::noalias(y) = xt::exp(x - row_maxima(x));
  const xt::xtensor<T, 2> scale = T{1} / row_sums(y);
  xt::noalias(y) = y * scale;
}

void log_softmax(const problem& p) {
  const auto x = input<2>(p, 0);
  auto y = output<2>(p, 0);
  const auto top = row_maxima(x);
  xt::noalias(y) = xt::exp(x - top);
  const xt::xtensor<float, 2> shift = xt::log(row_sums(y)) + top;
  xt::noalias(y) = x - shift;
}

void layer_norm(const problem& p) {
  const auto count = static_cast<float>(p.dims<2>()[1]);
  const auto x = input<2>(p, 0);
  auto y = output<2>(p, 0);
  const xt::xtensor<float, 2> mean = row_sums(x) / count;
  xt::noalias(y) = xt::square(x - mean);
  const xt::xtensor<float, 2> scale = 1.F / xt::sqrt(row_sums(y) / count + norm_epsilon);
  xt::noalias(y) = (x - mean) * scale * input<1>(p, 1) + input<1>(p, 2);
}

void rms_norm(const problem& p) {
  const auto count = static_cast<float>(p.dims<2>()[1]);
  const auto x = input<2>(p, 0);
  auto y = output<2>(p, 0);
  xt::noalias(y) = x * x;
  const xt::xtensor<float, 2> scale = 1.F / xt::sqrt(row_sums(y) / count + norm_epsilon);
  xt::noalias(y) = x * scale * input<1>(p, 1);
}

const registration registered("xtensor", {{"channel_mean", channel_mean},
                                          {"channel_moments", channel_moments},
                                          {"batch_norm_relu", batch_norm_relu},
                                          {"batch_norm_relu_nhwc", batch_norm_relu_nhwc},
                                          {"softmax", softmax<float>},
                                          {"softmax_f64", softmax<double>},
                                          {"log_softmax", log_softmax},
                                          {"layer_norm", layer_norm},
                                          {"rms_norm", rms_norm}});

}  // namespace
}  // namespace bench::xtensor
