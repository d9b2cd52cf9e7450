// The two networks. Each keeps what `backward` needs of the last `forward`, in tensors that are reused.
#pragma once

#include <etl_like/nn.hpp>

#include "fashion_mnist/data.hpp"

namespace fashion {

namespace nn = el::nn;

inline constexpr el::index_t batch_size = 128;

template <int Rank>
using tensor = el::tensor<float, Rank>;

// 784 -> 256, batch norm, ReLU -> 10
class mlp {
 public:
  explicit mlp(std::mt19937_64& random)
      : hidden_(side * side, 256, el::seed{random()}), norm_(256), output_(256, classes, el::seed{random()}) {}

  const tensor<2>& forward(const tensor<4>& images) {
    sums_ = hidden_.forward(el::reshape(images, -1, side * side));
    features_ = nn::relu(norm_.forward(sums_));
    return logits_ = output_.forward(features_);
  }

  void backward(const tensor<2>& d_logits, const tensor<4>& images) {
    d_ = nn::relu_backward(output_.backward(d_logits, features_), features_);
    d_ = norm_.backward(d_, sums_);
    hidden_.backward(d_, el::reshape(images, -1, side * side));
  }

  void each_layer(const auto& visit) {
    visit("hidden", hidden_);
    visit("norm", norm_);
    visit("output", output_);
  }

 private:
  nn::dense_layer<float> hidden_;
  nn::batch_norm_layer<float> norm_;
  nn::dense_layer<float> output_;
  tensor<2> sums_, features_, logits_, d_;
};

// A 3 x 3 convolution, batch norm, ReLU and 2 x 2 max pooling.
class conv_block {
 public:
  conv_block(el::index_t inputs, el::index_t outputs, el::seed stream)
      : conv_(inputs, outputs, {3, 3}, stream, {.padding = {1, 1}}), norm_(outputs) {}

  const tensor<4>& forward(const tensor<4>& x) {
    sums_ = conv_.forward(x);
    features_ = nn::relu(norm_.forward(sums_));
    return pooled_ = nn::max_pool2d(features_);
  }

  const tensor<4>& result() const { return pooled_; }

  auto backward(const el::view<const float, 4>& dy, const tensor<4>& x) {
    // Only a window's greatest feature gets a gradient, so ReLU's mask can be applied before the windows are spread.
    d_ = nn::max_pool2d_backward(nn::relu_backward(dy, pooled_), features_);
    d_ = norm_.backward(d_, sums_);
    return conv_.backward(d_, x);
  }

  void each_layer(const std::string& name, const auto& visit) {
    visit(name + ".conv", conv_);
    visit(name + ".norm", norm_);
  }

 private:
  nn::conv2d_layer<float> conv_;
  nn::batch_norm_layer<float> norm_;
  tensor<4> sums_, features_, pooled_, d_;
};

// Blocks of 16 and 32 channels -> 10
class cnn {
 public:
  explicit cnn(std::mt19937_64& random)
      : first_(1, 16, el::seed{random()}),
        second_(16, 32, el::seed{random()}),
        output_(features, classes, el::seed{random()}) {}

  const tensor<2>& forward(const tensor<4>& images) {
    return logits_ = output_.forward(el::reshape(second_.forward(first_.forward(images)), -1, features));
  }

  void backward(const tensor<2>& d_logits, const tensor<4>& images) {
    d_flat_ = output_.backward(d_logits, el::reshape(second_.result(), -1, features));
    d_first_ = second_.backward(el::reshape(d_flat_, second_.result().shape()), first_.result());
    first_.backward(d_first_, images);
  }

  void each_layer(const auto& visit) {
    first_.each_layer("first", visit);
    second_.each_layer("second", visit);
    visit("output", output_);
  }

 private:
  static constexpr el::index_t features = 32 * (side / 4) * (side / 4);

  conv_block first_, second_;
  nn::dense_layer<float> output_;
  tensor<2> logits_, d_flat_;
  tensor<4> d_first_;
};

template <class Model>
std::vector<nn::parameter<float>> parameters(Model& model) {
  std::vector<nn::parameter<float>> all;
  model.each_layer([&](const std::string&, auto& layer) {
    for (const auto& parameter : layer.parameters()) all.push_back(parameter);
  });
  return all;
}

// Calls visit(name, tensor) on all that a saved model holds, under the names of PyTorch's state_dict.
template <class Model>
void each_tensor(Model& model, const auto& visit) {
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

// Sets the parameters' gradients, and returns the loss.
template <class Model>
float backpropagate(Model& model, const batch& examples) {
  set_training(model, true);
  const auto& logits = model.forward(examples.images);
  model.backward(nn::cross_entropy_backward(logits, examples.labels), examples.images);
  return nn::cross_entropy(logits, examples.labels);
}

// In percent.
template <class Model>
double accuracy(Model& model, const dataset& data) {
  set_training(model, false);
  const auto order = data.in_order();
  batch examples;
  el::index_t right = 0;
  for (el::index_t number = 0; number * batch_size < data.size(); ++number) {
    data.load(piece(order, batch_size, number), examples);
    right += el::count_nonzero(el::argmax<1>(model.forward(examples.images)) == examples.labels).item();
  }
  return 100.0 * static_cast<double>(right) / static_cast<double>(data.size());
}

}  // namespace fashion
