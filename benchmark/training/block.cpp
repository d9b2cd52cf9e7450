// A training step of the sample's transformer block. The benchmark also times the compiler on this file.
#include "char_transformer/model.hpp"
#include "rows.hpp"

namespace training_bench {

std::function<el::view<float, 3>()> block_step(const el::shape_t<3>& shape, el::index_t heads, const visitor& fill) {
  std::mt19937_64 random;
  const characters::block<> block(shape[2], heads, random);
  const el::variable<float, 3> x = el::tensor<float, 3>(shape), target = el::tensor<float, 3>(shape);
  std::vector<el::nn::parameter<float>> parameters;
  block.each_layer([&](const std::string& name, const auto& layer) {
    fill(name + ".weight", parameters.emplace_back(layer.weight).value);
    fill(name + ".bias", parameters.emplace_back(layer.bias).value);
  });
  fill("x", el::reshape(x.value(), -1));
  fill("target", el::reshape(target.value(), -1));

  return [=, optimizer = el::nn::adam<float>(parameters)]() mutable {
    optimizer.zero_grad();
    x.zero_grad();
    const el::variable<float, 0> loss = el::nn::mse_loss(block(x), el::stop_gradient(target));
    loss.backward();
    optimizer.step();
    return x.grad();
  };
}

}  // namespace training_bench
