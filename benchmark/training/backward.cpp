// Backward passes, derived and written by hand. Both start from x, so both take its statistics or its softmax again.
#include <etl_like/grad.hpp>

#include "rows.hpp"

namespace training_bench {
namespace {

namespace nn = el::nn;

template <int Rank>
struct operands {
  el::tensor<float, Rank> x, dy, dx;
  el::tensor<float, 1> gamma, beta, d_gamma, d_beta;

  explicit operands(const el::shape_t<Rank>& shape)
      : x(el::normal<float>(el::seed{1}, shape)),
        dy(el::normal<float>(el::seed{2}, shape)),
        dx(shape),
        gamma(el::normal<float>(el::seed{3}, shape[1])),
        beta(gamma) {}

  auto all() { return el::tie(dx, d_gamma, d_beta); }
};

template <int Rank>
std::function<el::view<float, 1>()> pass(const el::shape_t<Rank>& shape, bool derived, auto derive, auto by_hand) {
  return [=, own = operands<Rank>(shape)]() mutable {
    derived ? derive(own) : by_hand(own);
    return el::reshape(own.dx, -1);
  };
}

}  // namespace

std::function<el::view<float, 1>()> backward_pass(const std::string& layer, bool derived) {
  constexpr el::shape_t<2> rows{8192, 1024};
  if (layer == "softmax") {
    return pass<2>(
        rows, derived, [](auto& o) { el::tie(o.dx) = el::vjp([](auto x) { return nn::softmax<1>(x); }, o.dy, o.x); },
        [](auto& o) { o.dx = nn::softmax_backward<1>(o.dy, nn::softmax<1>(o.x)); });
  }
  if (layer == "gelu") {
    return pass<2>(
        rows, derived, [](auto& o) { el::tie(o.dx) = el::vjp([](auto x) { return nn::gelu(x); }, o.dy, o.x); },
        [](auto& o) { o.dx = nn::gelu_backward(o.dy, o.x); });
  }
  if (layer == "layer_norm") {
    const auto forward = [](auto x, auto gamma, auto beta) { return nn::layer_norm(x, gamma, beta); };
    return pass<2>(
        rows, derived, [=](auto& o) { o.all() = el::vjp(forward, o.dy, o.x, o.gamma, o.beta); },
        [](auto& o) { o.all() = nn::layer_norm_backward(o.dy, o.x, o.gamma); });
  }
  if (layer != "batch_norm") throw std::invalid_argument("there is no layer " + layer);
  const auto forward = [](auto x, auto gamma, auto beta) {
    return nn::batch_norm(x, el::bias_batch_mean(x), el::bias_batch_var(x), gamma, beta);
  };
  return pass<4>(
      {64, 64, 56, 56}, derived, [=](auto& o) { o.all() = el::vjp(forward, o.dy, o.x, o.gamma, o.beta); },
      [](auto& o) {
        o.all() = nn::batch_norm_backward(o.dy, o.x, el::bias_batch_mean(o.x), el::bias_batch_var(o.x), o.gamma);
      });
}

}  // namespace training_bench
