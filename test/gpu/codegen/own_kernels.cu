// The image statistics and layers that have kernels of their own, and a variable's backward pass. CI gives the vendors'
// compilers this in place of their tests, to save time.
#include <etl_like/gpu.hpp>
#include <etl_like/grad.hpp>
#include <etl_like/image.hpp>
#include <etl_like/nn.hpp>

namespace el = etl_like;
using el::gpu::tensor;

auto image_sum(const tensor<std::uint8_t, 4>& batch) { return el::image::sum(batch, el::image::nhwc); }

auto image_stddev(const tensor<el::half, 4>& batch) { return el::image::stddev(batch, el::image::nchw); }

void convolution(tensor<float, 4>& y, tensor<float, 4>& x, tensor<float, 4>& weight) {
  y = el::nn::conv2d(x, weight);
  const auto gradients = el::nn::conv2d_backward(y, x, weight);
  x = std::get<0>(gradients);
  weight = std::get<1>(gradients);
}

void pooling(tensor<float, 4>& y, tensor<float, 4>& x) {
  y = el::nn::max_pool2d(x);
  x = el::nn::max_pool2d_backward(y, x);
  y = el::nn::avg_pool2d(x);
  x = el::nn::avg_pool2d_backward(y, x);
}

void embedding(tensor<float, 2>& weight, const tensor<float, 2>& dy, const tensor<std::int64_t, 1>& indices) {
  weight = el::nn::embedding_backward(dy, indices, weight);
}

void backward(const el::variable<float, 1, el::gpu::device>& w) {
  const el::variable<float, 0, el::gpu::device> loss = el::sum(el::tanh(w) * w);
  loss.backward();
}
