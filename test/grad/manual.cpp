// The examples of docs/gradients.md.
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
  el::tensor<float, 2> h = input;
  for (int layer = 0; layer < 2; ++layer) h = h + el::nn::gelu(el::nn::dense(h, w, b));
  CHECK(el::nn::mse_loss(h, target).item() < 0.1);
}

TEST_CASE("the manual's checkpoint") {
  const io_test::scratch_folder folder;
  const auto path = folder / "run.safetensors";
  const el::variable<float, 1> w{1, 2};
  el::tensor<float, 1> average{3};

  el::nn::state_dict<float> state;
  state.add("w", w);              // a variable, which is a parameter
  state.add("average", average);  // a tensor, which is only saved
  el::nn::adamw<float> optimizer(state.parameters());
  state.add("optimizer", optimizer);  // "optimizer.step", "optimizer.w.exp_avg", ...
  state.save(path, {{"epoch", "3"}});
  const el::file_metadata about = state.load(path);
  CHECK(about.at("epoch") == "3");
  check_values(el::safetensors_file(path).load<float, 1>("w"), {1, 2});
}

}  // namespace
}  // namespace nn_test
