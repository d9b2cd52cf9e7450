// The program of docs/tutorial.md.
#include <etl_like/grad.hpp>
#include <iostream>

namespace el = etl_like;

auto standardise(const auto& x, const auto& gain) {
  const auto centred = x - el::mean<1>(x, el::keepdims);
  return gain * centred / el::sqrt(el::mean<1>(el::square(centred), el::keepdims) + 1e-5);
}

int main() {
  const el::tensor<float, 2> x{{1, 2, 3}, {2, 6, 7}};
  const auto centred = x - el::mean<1>(x, el::keepdims);  // nothing runs yet
  const el::tensor<float, 1> lengths = el::sqrt(el::sum<1>(centred * centred));
  std::cout << lengths << '\n';

  const el::tensor<float, 2> large(4096, 1024);
  std::cout << el::explain(large - el::mean<1>(large, el::keepdims));

  const el::tensor<float, 1> wanted_gain{2, 3, 4};
  const el::tensor<float, 2> target = standardise(x, wanted_gain);

  const el::variable<float, 1> gain{1, 1, 1};
  el::nn::mse_loss(standardise(x, gain), target).backward();
  std::cout << gain.grad() << '\n';

  el::nn::adam<float> optimizer({gain}, {.lr = 0.1});
  for (int step = 0; step < 300; ++step) {
    optimizer.zero_grad();
    el::nn::mse_loss(standardise(x, gain), target).backward();
    optimizer.step();
  }
  std::cout << gain << '\n';
  return el::allclose(gain, wanted_gain, 1e-3) ? 0 : 1;
}
