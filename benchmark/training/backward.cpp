// Backward passes, derived and written by hand. Both start from x, so both take its statistics or its softmax again.
#include <etl_like/grad.hpp>

#include "engine/answers.hpp"

namespace bench {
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
contest both_ways(const el::shape_t<Rank>& shape, auto derive, auto by_hand) {
  const auto side = [own = std::make_shared<operands<Rank>>(shape)](const std::string& name, auto pass) {
    return giving(name, [=]() -> auto& { return pass(*own), own->dx; });
  };
  return compared({side(ours, derive), side("by hand", by_hand)});
}

constexpr el::shape_t<2> wide_rows{8192, 1024};

contest softmax() {
  return both_ways<2>(
      wide_rows, [](auto& o) { el::tie(o.dx) = el::vjp([](auto x) { return nn::softmax<1>(x); }, o.dy, o.x); },
      [](auto& o) { o.dx = nn::softmax_backward<1>(o.dy, nn::softmax<1>(o.x)); });
}

contest gelu() {
  return both_ways<2>(
      wide_rows, [](auto& o) { el::tie(o.dx) = el::vjp([](auto x) { return nn::gelu(x); }, o.dy, o.x); },
      [](auto& o) { o.dx = nn::gelu_backward(o.dy, o.x); });
}

contest layer_norm() {
  const auto forward = [](auto x, auto gamma, auto beta) { return nn::layer_norm(x, gamma, beta); };
  return both_ways<2>(
      wide_rows, [=](auto& o) { o.all() = el::vjp(forward, o.dy, o.x, o.gamma, o.beta); },
      [](auto& o) { o.all() = nn::layer_norm_backward(o.dy, o.x, o.gamma); });
}

contest batch_norm() {
  const auto forward = [](auto x, auto gamma, auto beta) {
    return nn::batch_norm(x, el::bias_batch_mean(x), el::bias_batch_var(x), gamma, beta);
  };
  return both_ways<4>(
      {64, 64, 56, 56}, [=](auto& o) { o.all() = el::vjp(forward, o.dy, o.x, o.gamma, o.beta); },
      [](auto& o) {
        o.all() = nn::batch_norm_backward(o.dy, o.x, el::bias_batch_mean(o.x), el::bias_batch_var(o.x), o.gamma);
      });
}

const rows added("Derived backward passes", {{"`softmax` 8192×1024", softmax},
                                             {"`layer_norm` 8192×1024", layer_norm},
                                             {"`batch_norm` 64×64×56×56", batch_norm},
                                             {"`gelu` 8192×1024", gelu}});

}  // namespace
}  // namespace bench
