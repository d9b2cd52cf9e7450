// The library's side of batch norm with the batch's own statistics.
#include "library/operands.hpp"

namespace bench::library {
namespace {

template <int Channel, int... Others>
void batch_norm_relu(const problem& p) {
  const auto x = input<4>(p, 0);
  const auto gamma = el::along<Channel, 4>(input<1>(p, 1)), beta = el::along<Channel, 4>(input<1>(p, 2));
  const auto centred = x - el::mean<Others...>(x, el::keepdims);
  const auto variance = el::mean<Others...>(el::square(centred), el::keepdims);
  output<4>(p, 0) = el::maximum(centred * el::rsqrt(variance + norm_epsilon) * gamma + beta, 0.F);
}

const registration registered("library", {{"batch_norm_relu", batch_norm_relu<1, 0, 2, 3>},
                                          {"batch_norm_relu_nhwc", batch_norm_relu<3, 0, 1, 2>}});

}  // namespace
}  // namespace bench::library
