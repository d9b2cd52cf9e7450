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

using dense = nn::dense_layer<float>;
using batch_norm = nn::batch_norm_layer<float>;

// 784 -> 256, batch norm, ReLU -> 10
struct mlp {
  BOOST_HANA_DEFINE_STRUCT(mlp, (dense, hidden), (batch_norm, norm), (dense, output));

  explicit mlp(std::mt19937_64& random)
      : hidden(side * side, 256, el::seed{random()}), norm(256), output(256, classes, el::seed{random()}) {}

  variable<2> forward(const tensor<4>& images) {
    const variable<2> features = nn::relu(norm.forward(hidden.forward(el::reshape(images, -1, side * side))));
    return output.forward(features);
  }
};

// A 3 x 3 convolution, batch norm, ReLU and 2 x 2 max pooling.
struct conv_block {
  BOOST_HANA_DEFINE_STRUCT(conv_block, (nn::conv2d_layer<float>, conv), (batch_norm, norm));

  conv_block(el::index_t inputs, el::index_t outputs, el::seed stream)
      : conv(inputs, outputs, {3, 3}, stream, {.padding = 1}), norm(outputs) {}

  variable<4> forward(const auto& x) {
    const variable<4> features = nn::relu(norm.forward(conv.forward(x)));
    return nn::max_pool2d(features);
  }
};

// Blocks of 16 and 32 channels -> 10
struct cnn {
  static constexpr el::index_t features = 32 * (side / 4) * (side / 4);

  BOOST_HANA_DEFINE_STRUCT(cnn, (conv_block, first), (conv_block, second), (dense, output));

  explicit cnn(std::mt19937_64& random)
      : first(1, 16, el::seed{random()}),
        second(16, 32, el::seed{random()}),
        output(features, classes, el::seed{random()}) {}

  variable<2> forward(const tensor<4>& images) {
    return output.forward(el::reshape(second.forward(first.forward(images)), -1, features));
  }
};

// Adam's usual rate, falling to 0 over the last quarter of the run. At a constant rate the last few batches move the
// accuracy by a point either way.
inline double learning_rate(double share_done) { return 1e-3 * std::min(1.0, 4 * (1 - share_done)); }

// Adds to the parameters' gradients, and returns the loss.
template <class Model>
float backpropagate(Model& model, const batch& examples) {
  nn::set_training(model, true);
  const variable<0> loss = nn::cross_entropy(model.forward(examples.images), examples.labels);
  loss.backward();
  return loss.item();
}

// In percent.
template <class Model>
double accuracy(Model& model, const dataset& data) {
  nn::set_training(model, false);
  const el::no_grad scope;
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
