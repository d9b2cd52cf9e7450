// An LSTM's forward and backward passes, as a plain loop and as the library's layer.
#include <etl_like/grad.hpp>

#include "rows.hpp"

namespace training_bench {
namespace {

using sequence = el::variable<float, 3>;
using state = el::variable<float, 2>;

sequence plain_loop(const el::nn::lstm_layer<float>& cell, const sequence& x) {
  const el::index_t width = cell.weight_hh.extent(1);
  state h = el::zeros<float>(x.extent(1), width), c = h;
  std::vector<state> outputs;
  for (el::index_t t = 0; t < x.extent(0); ++t) {
    const state z = el::nn::dense(x[t], cell.weight_ih, cell.bias_ih) + el::nn::dense(h, cell.weight_hh, cell.bias_hh);
    const auto gate = [&](el::index_t number) { return el::slice<1>(z, number * width, (number + 1) * width); };
    c = el::sigmoid(gate(1)) * c + el::sigmoid(gate(0)) * el::tanh(gate(2));
    h = el::sigmoid(gate(3)) * el::tanh(c);
    outputs.push_back(h);
  }
  return el::stack(outputs);
}

}  // namespace

std::function<el::view<float, 3>()> lstm_pass(const el::shape_t<3>& shape, el::index_t width, bool as_loop,
                                              const visitor& fill) {
  const el::nn::lstm_layer<float> cell(shape[2], width, el::seed{0});
  const sequence x = el::tensor<float, 3>(shape);
  auto parameters = cell.parameters();
  parameters.emplace_back(x);
  const std::array names{"weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0", "x"};
  for (std::size_t i = 0; i < names.size(); ++i) fill(names[i], parameters[i].value);

  return [=] {
    for (const auto& p : parameters) p.grad = 0;
    el::sum(el::square(as_loop ? plain_loop(cell, x) : std::get<0>(cell.forward(x)))).backward();
    return x.grad();
  };
}

}  // namespace training_bench
