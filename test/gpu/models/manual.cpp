// The training loop of docs/gpu.md.
#include <etl_like/grad.hpp>

#include "gpu/support/mirror.hpp"

namespace training_manual_test {

namespace nn = el::nn;

TEST_CASE("the manual's classifier learns on the GPU") {
  const el::tensor<float, 2> features = el::normal<float>(el::seed{3}, 24, 4);
  const el::tensor<el::index_t, 1> labels = el::argmax<1>(el::slice<1>(features, 0, 3));

  using el::gpu::device;
  const nn::dense_layer<float, device> hidden(4, 16, el::seed{1}), output(16, 3, el::seed{2});
  const std::vector<nn::parameter<float, device>> parameters{hidden.weight, hidden.bias, output.weight, output.bias};
  nn::adamw<float, device> optimizer(parameters, {.lr = 0.03});

  const auto x = el::gpu::to_device(features);  // [examples, 4]
  const auto y = el::gpu::to_device(labels);    // [examples], of integers
  el::variable<float, 0, device> loss;
  for (int step = 0; step < 40; ++step) {
    loss = nn::cross_entropy(output.forward(nn::gelu(hidden.forward(x))), y);
    loss.backward();
    nn::clip_grad_norm(parameters, 1);  // gives the norm as a GPU tensor, so it does not wait
    optimizer.step();
    optimizer.zero_grad();
  }
  const float last = loss.item();  // waits

  CHECK(last < 0.1);
}

}  // namespace training_manual_test
