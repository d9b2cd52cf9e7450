// A training step of the sample's transformer block. The benchmark also times the compiler on this file.
#include <etl_like/checkpoint.hpp>

#include "char_transformer/model.hpp"
#include "rows.hpp"

namespace training_bench {

std::function<el::view<float, 3>()> block_step(const el::shape_t<3>& shape, el::index_t heads, const visitor& fill) {
  std::mt19937_64 random;
  const characters::block<> block(shape[2], heads, random);
  const el::variable<float, 3> x = el::tensor<float, 3>(shape), target = el::tensor<float, 3>(shape);
  el::nn::state_dict<float> state;
  state.add(block);
  const auto names = state.list();
  for (std::size_t i = 0; i < names.size(); ++i) fill(names[i].name, state.parameters()[i].value);
  fill("x", el::reshape(x.value(), -1));
  fill("target", el::reshape(target.value(), -1));

  return [=, optimizer = el::nn::adam<float>(el::nn::parameters(block))]() mutable {
    optimizer.zero_grad();
    x.zero_grad();
    const el::variable<float, 0> loss = el::nn::mse_loss(block.forward(x), el::stop_gradient(target));
    loss.backward();
    optimizer.step();
    return x.grad();
  };
}

}  // namespace training_bench
