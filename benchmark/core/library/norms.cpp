// The library's side of the normalisations and of Adam.
#include "core/library/operands.hpp"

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

void layer_norm(const problem& p) {
  const auto x = input<2>(p, 0);
  const auto centred = x - el::mean<1>(x, el::keepdims);
  const auto variance = el::mean<1>(el::square(centred), el::keepdims);
  output<2>(p, 0) = centred * el::rsqrt(variance + norm_epsilon) * input<1>(p, 1) + input<1>(p, 2);
}

template <class T>
void softmax(const problem& p) {
  const auto x = input<2, T>(p, 0);
  const auto weights = el::exp(x - el::max<1>(x, el::keepdims));
  output<2, T>(p, 0) = weights / el::sum<1>(weights, el::keepdims);
}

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

const registration registered("etl_like", {{"batch_norm_relu", batch_norm_relu<1, 0, 2, 3>},
                                           {"batch_norm_relu_nhwc", batch_norm_relu<3, 0, 1, 2>},
                                           {"layer_norm", layer_norm},
                                           {"softmax", softmax<float>},
                                           {"softmax_f64", softmax<double>},
                                           {"rms_norm", rms_norm},
                                           {"log_softmax", log_softmax},
                                           {"adam", adam}});

}  // namespace
}  // namespace bench::library
