// The examples of docs/gradients.md and docs/training.md.
#include "etl_like/checkpoint.hpp"
#include "grad/support.hpp"
#include "io/support.hpp"

namespace nn_test {
namespace {

TEST_CASE("the manual's formula") {
  const el::tensor<float, 2> input{{0, 0}};
  const el::tensor<float, 1> alpha{1, 2};
  el::tensor<float, 2> dx;
  el::tensor<float, 1> da;
  {
    const el::tensor<float, 2> dy{{1, 3}};
    const auto f = [](auto x, auto a) { return x + el::square(el::sin(a * x)) / a; };
    el::tie(dx, da) = el::vjp(f, dy, input, alpha);
  }
  check_values(dx, {1, 3});
  check_values(da, {0, 0});

  const auto straight_through =
      el::custom_vjp([](auto x) { return el::round(x); }, [](auto dy, auto) { return std::tuple{dy}; });
  check_values(std::get<0>(el::vjp(straight_through, 2, alpha)), {2, 2});
}

TEST_CASE("the manual's model") {
  const el::tensor<float, 2> input = patterned<float>(0, 3, 4) / 8;
  const el::tensor<float, 2> target = input + 1;

  el::variable<float, 2> w = el::normal<float>(el::seed{1}, 4, 4) / 2;  // a leaf: it collects a gradient
  el::variable<float, 1> b = el::zeros<float>(4);
  el::nn::adamw<float> optimizer({w, b}, {.lr = 0.05});
  for (int step = 0; step < 200; ++step) {
    el::variable<float, 2> h = input;
    for (int layer = 0; layer < 2; ++layer) h = h + el::nn::gelu(el::nn::dense(h, w, b));
    const el::variable<float, 0> loss = el::nn::mse_loss(h, target);
    loss.backward();
    optimizer.step();
    optimizer.zero_grad();
  }
  const el::no_grad scope;
  el::variable<float, 2> h = input;
  for (int layer = 0; layer < 2; ++layer) h = h + el::nn::gelu(el::nn::dense(h, w, b));
  CHECK(el::nn::mse_loss(h, target).item() < 0.1);
}

TEST_CASE("the manual's conversions, assignments and recomputed block") {
  const el::variable<float, 2> w{{1, 2}, {3, 4}};
  const el::tensor<int, 1> labels{0, 0};
  el::variable<float, 2> h = w;
  const auto loss = el::sum(w);

  const el::tensor<float, 2> t = el::stop_gradient(h * 2);  // the value alone, as h.value() is
  const float number = loss.item() + float(loss);           // either gives the number alone
  const el::tensor<bool, 2> mask = h > 0;                   // no gradient flows to conditions or integers
  const auto y = el::eval(h * 2);                           // a variable
  CHECK((number == 20 && el::all(mask && t == y).item() && !y.is_leaf()));

  h(el::range{0, 1}) = 0;
  h[1] += w[0];
  h[h > 4] = 0;
  el::scatter_add<0>(h, labels, w);
  check_values(h, {4, 6, 4, 0});

  const auto block = [w](const el::variable<float, 2>& x) { return el::tanh(el::matmul(x, w)); };
  h = el::recompute(block, h);
  CHECK(h(1, 0).item() == doctest::Approx(std::tanh(4)));
}

struct net {
  BOOST_HANA_DEFINE_STRUCT(net, (nn::embedding_layer<float>, words), (nn::lstm_layer<float>, cell),
                           (nn::dense_layer<float>, output));

  el::variable<float, 2> forward(const el::tensor<int, 2>& tokens) const {
    const auto [outputs, last_h, last_c] = cell.forward(words.forward(tokens));
    return output.forward(last_h);
  }
};

TEST_CASE("the manual's struct of layers") {
  // Only the first token tells the label. The batch is large enough to be cut into parts.
  const el::tensor<int, 1> labels = el::arange<int>(35) % 2;
  const el::tensor<int, 2> tokens = el::stack(labels, el::full(5, 35), el::full(9, 35));

  net model{{10, 8, el::seed{1}}, {8, 16, el::seed{2}}, {16, 2, el::seed{3}}};
  nn::adamw<float> optimizer(nn::parameters(model), {.lr = 0.01});
  for (int step = 0; step < 50; ++step) {
    nn::cross_entropy(model.forward(tokens), labels).backward();
    optimizer.step();
    optimizer.zero_grad();
  }
  CHECK(nn::cross_entropy(model.forward(tokens), labels).item() < 0.05);
}

TEST_CASE("the manual's groups and checkpoint") {
  const io_test::scratch_folder folder;
  const auto path = folder / "run.safetensors";
  const net model{{10, 8, el::seed{1}}, {8, 16, el::seed{2}}, {16, 2, el::seed{3}}};
  el::tensor<float, 1> average{3};

  nn::adamw<float> optimizer({model.output.weight}, {.lr = 0.01, .weight_decay = 0.1});
  optimizer.add_group({model.output.bias}, {.weight_decay = 0});  // its other settings start as the first group's
  optimizer.options.lr = 0.005;                                   // the first group's
  optimizer.group(1).options.lr = 0.005;

  nn::state_dict<float> state;
  state.add("net", model);            // "net.words.weight", "net.cell.weight_ih_l0", ...
  state.add("average", average);      // a tensor, which is only saved
  state.add("optimizer", optimizer);  // its settings, groups and history
  state.save(path, {{"epoch", "3"}});
  const el::file_metadata about = state.load(path);
  CHECK(about.at("epoch") == "3");
  const el::safetensors_file file(path);
  CHECK(el::allclose(file.load<float, 2>("net.cell.weight_ih_l0"), model.cell.weight_ih));
  CHECK(file.load<double, 0>("optimizer.param_groups.1.lr").item() == 0.005);
}

}  // namespace
}  // namespace nn_test
