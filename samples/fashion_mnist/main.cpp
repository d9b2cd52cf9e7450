// Trains a network on Fashion-MNIST.
#include <cstdio>
#include <etl_like/checkpoint.hpp>

#include "fashion_mnist/models.hpp"
#include "fashion_mnist/options.hpp"
#include "support/progress.hpp"

namespace fashion {
namespace {

template <class Model>
void train(Model& model, const options& chosen, std::mt19937_64& random) {
  const dataset data(chosen.data, "train");
  const el::index_t steps = std::min(chosen.steps, (data.size() + batch_size - 1) / batch_size);
  nn::adam<float> optimizer(nn::parameters(model));
  batch examples;
  for (std::int64_t epoch = 1; epoch <= chosen.epochs; ++epoch) {
    samples::progress_bar bar("epoch " + std::to_string(epoch), steps);
    const auto order = data.shuffled(random);
    for (el::index_t step = 0; step < steps; ++step) {
      data.load(piece(order, batch_size, step), examples);
      const float loss = backpropagate(model, examples);
      const double epochs_done = static_cast<double>((epoch - 1) * steps + step) / static_cast<double>(steps);
      optimizer.options.lr = learning_rate(epochs_done / static_cast<double>(chosen.epochs));
      optimizer.step();
      optimizer.zero_grad();
      bar.advance(loss);
    }
  }
}

template <class Model>
void run(const options& chosen) {
  const dataset test(chosen.data, "t10k");
  std::mt19937_64 random(static_cast<std::uint64_t>(chosen.seed));
  Model model(random);
  nn::state_dict<float> state;
  state.add(model);
  // PyTorch also saves a count of batches for each batch norm.
  if (!chosen.load.empty()) state.load(chosen.load, {.skip_extra = true});
  if (chosen.epochs > 0) train(model, chosen, random);
  if (!chosen.save.empty()) state.save(chosen.save);
  std::printf("test accuracy (%%):\n%.2f\n", accuracy(model, test));
}

}  // namespace
}  // namespace fashion

int main(int argc, char** argv) {
  return samples::exit_status_of("fashion_mnist", [&] {
    const auto chosen = fashion::parse_options({argv, argv + argc});
    if (chosen.help) {
      std::fputs(fashion::usage, stdout);
    } else if (chosen.model == "mlp") {
      fashion::run<fashion::mlp>(chosen);
    } else {
      fashion::run<fashion::cnn>(chosen);
    }
  });
}
