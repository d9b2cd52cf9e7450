// An LSTM's forward and backward passes, as a plain loop and as the library's layer.
#include <etl_like/grad.hpp>

#include "engine/python.hpp"

namespace bench {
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

template <index_t Length, bool AsLoop>
contest lstm() {
  constexpr index_t batch = 32, inputs = 128, width = 256;
  const el::nn::lstm_layer<float> cell(inputs, width, el::seed{0});
  const sequence x = el::normal<float>(el::seed{1}, Length, batch, inputs);
  share(x.value(), cell.weight_ih.value(), cell.weight_hh.value(), cell.bias_ih.value(), cell.bias_hh.value());
  const auto both_ways = [=, parameters = cell.parameters()] {
    for (const auto& p : parameters) p.grad = 0;
    x.zero_grad();
    el::sum(el::square(AsLoop ? plain_loop(cell, x) : std::get<0>(cell.forward(x)))).backward();
    return x.grad();
  };
  return compared({giving(ours, both_ways), in_python("PyTorch", "training.peers.lstm layer"),
                   in_python("PyTorch's loop", "training.peers.lstm loop")});
}

const rows added("LSTM, both passes", {{"100 steps, as a plain loop", lstm<100, true>},
                                       {"100 steps, as `lstm_layer`", lstm<100, false>},
                                       {"400 steps, as a plain loop", lstm<400, true>},
                                       {"400 steps, as `lstm_layer`", lstm<400, false>}});

}  // namespace
}  // namespace bench
