// The library's side of layer norm.
#include "library/operands.hpp"

namespace bench::library {
namespace {

void layer_norm(const problem& p) {
  const auto x = input<2>(p, 0);
  const auto centred = x - el::mean<1>(x, el::keepdims);
  const auto variance = el::mean<1>(el::square(centred), el::keepdims);
  output<2>(p, 0) = centred * el::rsqrt(variance + norm_epsilon) * input<1>(p, 1) + input<1>(p, 2);
}

const registration registered("library", {{"layer_norm", layer_norm}});

}  // namespace
}  // namespace bench::library
