// LSTM and GRU layers.
#include "nn/support.hpp"

namespace nn_test {
namespace {

template <template <class, class> class Layer>
Layer<double, suite::space> holding(const auto& of_input, const auto& of_state, const auto& first, const auto& second) {
  Layer<double, suite::space> cell;
  cell.weight_ih = of_input;
  cell.weight_hh = of_state;
  cell.bias_ih = first;
  cell.bias_hh = second;
  return cell;
}

template <int... Ranks>
void check_cell(const std::string& name, const std::vector<extents>& shapes, const auto& run) {
  const layer tested = erased<double, Ranks...>(run, recorded(run), std::make_index_sequence<sizeof...(Ranks)>{});
  check_against_pytorch(name, tested, shapes, tolerance<double>);
}

TEST_CASE("recurrent layers give PyTorch's values and gradients") {
  check_cell<3, 2, 2, 2, 2, 1, 1>("lstm", {{4, 2, 3}, {2, 2}, {2, 2}, {8, 3}, {8, 2}, {8}, {8}},
                                  [](const auto& x, const auto& h, const auto& c, const auto&... weights) {
                                    const auto [all, last, kept] = holding<nn::lstm_layer>(weights...).forward(x, h, c);
                                    return el::concatenate(all, el::stack(last, kept));
                                  });
  check_cell<3, 2, 2, 2, 1, 1>("gru", {{4, 2, 3}, {2, 2}, {6, 3}, {6, 2}, {6}, {6}},
                               [](const auto& x, const auto& h, const auto&... weights) {
                                 const auto [all, last] = holding<nn::gru_layer>(weights...).forward(x, h);
                                 return el::concatenate(all, el::expand_dims<0>(last));
                               });
}

TEST_CASE("a batch that is cut into parts gives each sequence what it gets alone") {
  const auto check = [](const auto& cell) {
    const el::variable x(patterned<double>(0, 3, 35, 2)), alone(x.value()(el::range{}, el::range{33, 34}));
    const auto together = std::get<0>(cell.forward(x)), apart = std::get<0>(cell.forward(alone));
    (el::sum(together * together) + el::sum(apart * apart)).backward();
    check_close(to_array(together(el::range{}, el::range{33, 34})), to_array(apart), tolerance<double>);
    check_close(to_array(x.grad()(el::range{}, el::range{33, 34})), to_array(alone.grad()), tolerance<double>);
  };
  check(nn::lstm_layer<double, suite::space>(2, 3, el::seed{1}));
  check(nn::gru_layer<double, suite::space>(2, 3, el::seed{1}));
}

TEST_CASE("a sequence may be empty or come in pieces, and must fit") {
  const nn::lstm_layer<double, suite::space> cell(3, 2, el::seed{1});
  const auto x = patterned<double>(0, 4, 2, 3);
  const auto [whole, last_h, last_c] = cell.forward(x);
  const auto [start, h, c] = cell.forward(x(el::range{0, 1}));
  const auto [none, same_h, same_c] = cell.forward(x(el::range{0, 0}), h, c);
  CHECK(none.shape() == el::shape_t<3>{0, 2, 2});
  check_close(to_array(std::get<2>(cell.forward(x(el::range{1}), same_h, same_c))), to_array(last_c),
              tolerance<double>);
  CHECK_THROWS_WITH_AS(cell.forward(patterned<double>(0, 4, 2, 5)),
                       "lstm_layer: x has the shape [4, 2, 5], but needs [4, 2, 3]", el::shape_error);
  CHECK_THROWS_AS(cell.forward(x, h, patterned<double>(0, 1, 2)), el::shape_error);
  nn::set_requires_grad(cell, false);
  CHECK(!std::get<0>(cell.forward(x)).requires_grad());
}

}  // namespace
}  // namespace nn_test
