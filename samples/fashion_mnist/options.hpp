// The sample's command line.
#pragma once

#include <limits>
#include <span>
#include <string>

#include "support/command_line.hpp"
#include "support/idx.hpp"

namespace fashion {

using samples::parse_number;
using samples::usage_error;

inline constexpr const char* usage = R"(Usage: fashion_mnist [OPTION...]
Trains a network on Fashion-MNIST with Adam, and prints its test accuracy, in percent, as the last line.

  --model mlp|cnn  the network (mlp)
  --epochs N       passes over the training set; 0 only tests (2)
  --steps N        end each epoch after at most N batches of 128
  --seed N         picks the first weights and the order of the images (0)
  --load FILE      start from these weights
  --save FILE      write the weights, as safetensors
  --data FOLDER    holds the four gzipped IDX files (where Debian's dataset-fashion-mnist puts them)
  --help           show this
)";

struct options {
  std::string model = "mlp";
  std::int64_t epochs = 2, steps = std::numeric_limits<std::int64_t>::max(), seed = 0;
  std::filesystem::path load, save, data = samples::fashion_mnist_folder;
  bool help = false;
};

// Takes all of argv.
inline options parse_options(std::span<char*> arguments) {
  options chosen;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const std::string option = arguments[i];
    const auto value = [&]() -> std::string {
      if (++i == arguments.size()) throw usage_error(option + " needs a value");
      return arguments[i];
    };
    if (option == "--help" || option == "-h") {
      chosen.help = true;
    } else if (option == "--model") {
      chosen.model = value();
    } else if (option == "--epochs") {
      chosen.epochs = parse_number(option, value(), 0);
    } else if (option == "--steps") {
      chosen.steps = parse_number(option, value(), 1);
    } else if (option == "--seed") {
      chosen.seed = parse_number(option, value(), 0);
    } else if (option == "--load") {
      chosen.load = value();
    } else if (option == "--save") {
      chosen.save = value();
    } else if (option == "--data") {
      chosen.data = value();
    } else {
      throw usage_error("there is no option '" + option + "'");
    }
  }
  if (chosen.model != "mlp" && chosen.model != "cnn")
    throw usage_error("--model is mlp or cnn, not '" + chosen.model + "'");
  return chosen;
}

}  // namespace fashion
