// The two networks, as their forward formulas.
#pragma once

#include <etl_like/grad.hpp>

#include "fashion_mnist/data.hpp"

namespace fashion {

namespace nn = el::nn;

inline constexpr el::index_t batch_size = 128;

template <int Rank>
using tensor = el::tensor<float, Rank>;
template <int Rank>
using variable = el::variable<float, Rank>;

template <int Rank>
struct weights {
  variable<Rank> weight;
  variable<1> bias;

  // Takes the values that one of the library's layers starts from.
  explicit weights(const auto& layer) : weight(layer.weight), bias(layer.bias) {}

  std::vector<nn::parameter<float>> parameters() const { return {weight, bias}; }
};

// Batch norm, and then ReLU.
struct norm : weights<1> {
  static constexpr double momentum = 0.1;

  tensor<1> running_mean, running_var;
  bool training = true;

  explicit norm(el::index_t channels)
      : weights(nn::batch_norm_layer<float>(channels)),
        running_mean(channels),
        running_var(el::ones<float>(channels)) {}

  template <int Rank>
  variable<Rank> operator()(const variable<Rank>& x) {
    if (!training) return nn::relu(nn::batch_norm(x, running_mean, running_var, weight, bias));
    const auto mean = el::bias_batch_mean(x);
    const auto var = el::bias_batch_var(x);
    const double count = static_cast<double>(x.size()) / static_cast<double>(weight.size());
    el::tie(running_mean, running_var) +=
        std::tuple{momentum * (mean - running_mean), momentum * (var * (count / (count - 1)) - running_var)};
    return nn::relu(nn::batch_norm(x, mean, var, weight, bias));
  }
};

// 784 -> 256, batch norm, ReLU -> 10
class mlp {
 public:
  explicit mlp(std::mt19937_64& random)
      : hidden_(nn::dense_layer<float>(side * side, 256, el::seed{random()})),
        norm_(256),
        output_(nn::dense_layer<float>(256, classes, el::seed{random()})) {}

  variable<2> operator()(const tensor<4>& images) {
    const variable<2> sums = nn::dense(el::reshape(images, -1, side * side), hidden_.weight, hidden_.bias);
    return nn::dense(norm_(sums), output_.weight, output_.bias);
  }

  void each_layer(const auto& visit) {
    visit("hidden", hidden_);
    visit("norm", norm_);
    visit("output", output_);
  }

 private:
  weights<2> hidden_;
  norm norm_;
  weights<2> output_;
};

// A 3 x 3 convolution, batch norm, ReLU and 2 x 2 max pooling.
class conv_block {
 public:
  conv_block(el::index_t inputs, el::index_t outputs, el::seed stream)
      : conv_(nn::conv2d_layer<float>(inputs, outputs, {3, 3}, stream)), norm_(outputs) {}

  variable<4> operator()(const auto& x) {
    const variable<4> sums = nn::conv2d(x, conv_.weight, conv_.bias, {.padding = 1});
    return nn::max_pool2d(norm_(sums));
  }

  void each_layer(const std::string& name, const auto& visit) {
    visit(name + ".conv", conv_);
    visit(name + ".norm", norm_);
  }

 private:
  weights<4> conv_;
  norm norm_;
};

// Blocks of 16 and 32 channels -> 10
class cnn {
 public:
  explicit cnn(std::mt19937_64& random)
      : first_(1, 16, el::seed{random()}),
        second_(16, 32, el::seed{random()}),
        output_(nn::dense_layer<float>(features, classes, el::seed{random()})) {}

  variable<2> operator()(const tensor<4>& images) {
    return nn::dense(el::reshape(second_(first_(images)), -1, features), output_.weight, output_.bias);
  }

  void each_layer(const auto& visit) {
    first_.each_layer("first", visit);
    second_.each_layer("second", visit);
    visit("output", output_);
  }

 private:
  static constexpr el::index_t features = 32 * (side / 4) * (side / 4);

  conv_block first_, second_;
  weights<2> output_;
};

template <class Model>
std::vector<nn::parameter<float>> parameters(Model& model) {
  std::vector<nn::parameter<float>> all;
  model.each_layer([&](const std::string&, auto& layer) {
    for (const auto& parameter : layer.parameters()) all.push_back(parameter);
  });
  return all;
}

// Calls visit(name, array) on all that a saved model holds, under the names of PyTorch's state_dict.
template <class Model>
void each_array(Model& model, const auto& visit) {
  model.each_layer([&](const std::string& name, auto& layer) {
    visit(name + ".weight", layer.weight);
    visit(name + ".bias", layer.bias);
    if constexpr (requires { layer.running_mean; }) {
      visit(name + ".running_mean", layer.running_mean);
      visit(name + ".running_var", layer.running_var);
    }
  });
}

template <class Model>
void set_training(Model& model, bool training) {
  model.each_layer([&](const std::string&, auto& layer) {
    if constexpr (requires { layer.training; }) layer.training = training;
  });
}

// Adam's usual rate, falling to 0 over the last quarter of the run. At a constant rate the last few batches move the
// accuracy by a point either way.
inline double learning_rate(double share_done) { return 1e-3 * std::min(1.0, 4 * (1 - share_done)); }

// Adds to the parameters' gradients, and returns the loss.
template <class Model>
float backpropagate(Model& model, const batch& examples) {
  set_training(model, true);
  const variable<0> loss = nn::cross_entropy(model(examples.images), examples.labels);
  loss.backward();
  return loss.item();
}

// In percent.
template <class Model>
double accuracy(Model& model, const dataset& data) {
  set_training(model, false);
  const el::no_grad scope;
  const auto order = data.in_order();
  batch examples;
  el::index_t right = 0;
  for (el::index_t number = 0; number * batch_size < data.size(); ++number) {
    data.load(piece(order, batch_size, number), examples);
    right += el::count_nonzero(el::argmax<1>(model(examples.images)) == examples.labels).item();
  }
  return 100.0 * static_cast<double>(right) / static_cast<double>(data.size());
}

}  // namespace fashion
