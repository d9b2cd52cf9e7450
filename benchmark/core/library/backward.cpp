// The library's side of the layers' backward passes.
#include <etl_like/nn.hpp>

#include "core/library/operands.hpp"

namespace bench::library {
namespace {

void batch_norm(const problem& p) {
  const auto x = input<4>(p, 0), dy = input<4>(p, 1);
  const auto gamma = input<1>(p, 2), mean = input<1>(p, 3), variance = input<1>(p, 4);
  el::tie(output<4>(p, 0), output<1>(p, 1), output<1>(p, 2)) =
      el::nn::batch_norm_backward(dy, x, mean, variance, gamma, norm_epsilon);
}

void layer_norm(const problem& p) {
  const auto x = input<2>(p, 0), dy = input<2>(p, 1);
  const auto gamma = input<1>(p, 2), mean = input<1>(p, 3), variance = input<1>(p, 4);
  el::tie(output<2>(p, 0), output<1>(p, 1), output<1>(p, 2)) =
      el::nn::layer_norm_backward(dy, x, mean, variance, gamma, norm_epsilon);
}

void softmax(const problem& p) { output<2>(p, 0) = el::nn::softmax_backward<1>(input<2>(p, 1), input<2>(p, 0)); }

const registration registered("etl_like", {{"batch_norm_backward", batch_norm},
                                           {"layer_norm_backward", layer_norm},
                                           {"softmax_backward", softmax}});

}  // namespace
}  // namespace bench::library
