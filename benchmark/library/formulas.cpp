// The library's side of the further formulas.
#include "library/operands.hpp"

namespace bench::library {
namespace {

void rms_norm(const problem& p) {
  const auto x = input<2>(p, 0);
  output<2>(p, 0) = x * el::rsqrt(el::mean<1>(el::square(x), el::keepdims) + norm_epsilon) * input<1>(p, 1);
}

void log_softmax(const problem& p) {
  const auto x = input<2>(p, 0);
  const auto shifted = x - el::max<1>(x, el::keepdims);
  output<2>(p, 0) = shifted - el::log(el::sum<1>(el::exp(shifted), el::keepdims));
}

void adam(const problem& p) {
  const auto g = input<1>(p, 0);
  auto w = output<1>(p, 0), m = output<1>(p, 1), v = output<1>(p, 2);
  const auto new_m = m * adam_beta1 + g * (1 - adam_beta1);
  const auto new_v = v * adam_beta2 + el::square(g) * (1 - adam_beta2);
  el::tie(w, m, v) = std::tuple{w - new_m * adam_rate / (el::sqrt(new_v) + adam_epsilon), new_m, new_v};
}

const registration registered("library", {{"rms_norm", rms_norm}, {"log_softmax", log_softmax}, {"adam", adam}});

}  // namespace
}  // namespace bench::library
