// A step of Adam on the sample's transformer block, which also gives the gradient of its input.
#include "char_transformer/model.hpp"
#include "engine/python.hpp"

namespace bench {
namespace {

contest block_step() {
  constexpr index_t width = 384, heads = 12;  // as in peers.py
  std::mt19937_64 random;                     // NOLINT(cert-msc32-c, cert-msc51-cpp)
  const characters::block<> block(width, heads, random);
  const el::variable<float, 3> x = el::normal<float>(el::seed{1}, 8, 128, width);
  const el::tensor<float, 3> target = el::normal<float>(el::seed{2}, x.shape());
  share(x.value(), target);
  for (const auto& parameter : el::nn::parameters(block)) share(parameter.value);

  const auto step = [=, optimizer = el::nn::adam<float>(el::nn::parameters(block))]() mutable {
    optimizer.zero_grad();
    x.zero_grad();
    const el::variable<float, 0> loss = el::nn::mse_loss(block.forward(x), target);
    loss.backward();
    optimizer.step();
    return x.grad();
  };
  return compared({giving(ours, step), in_python("PyTorch", "training.peers.block eager"),
                   in_python("torch.compile", "training.peers.block compiled")});
}

const rows added("A training step", {{"Transformer block, 8×128 tokens of width 384", block_step}});

}  // namespace
}  // namespace bench
