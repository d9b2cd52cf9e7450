// A transformer that predicts the next character. This is all of it: the backward pass is derived.
#pragma once

#include <etl_like/grad.hpp>
#include <random>
#include <string>

namespace characters {

namespace el = etl_like;
namespace nn = el::nn;

template <class Space>
struct linear {
  el::variable<float, 2, Space> weight;
  el::variable<float, 1, Space> bias;

  linear(el::index_t inputs, el::index_t outputs, std::mt19937_64& random)
      : weight(random_weight(outputs, inputs, random)), bias(el::tensor<float, 1, Space>(outputs)) {}

  auto operator()(const auto& x) const { return nn::dense(x, weight, bias); }

  static el::tensor<float, 2, Space> random_weight(el::index_t rows, el::index_t columns, std::mt19937_64& random) {
    return (el::uniform<float>(el::seed{random()}, rows, columns) - 0.5) *
           (2 / std::sqrt(static_cast<double>(columns)));
  }
};

template <class Space>
struct norm {
  el::variable<float, 1, Space> weight, bias;

  explicit norm(el::index_t width) : weight(el::ones<float>(width)), bias(el::tensor<float, 1, Space>(width)) {}

  auto operator()(const auto& x) const { return nn::layer_norm(x, weight, bias); }
};

// Causal attention and then a two-layer network, each on the normalised input and added to it.
template <class Space = el::host>
class block {
 public:
  using states = el::variable<float, 3, Space>;  // [texts, length, width]

  block(el::index_t width, el::index_t heads, std::mt19937_64& random)
      : heads_(heads),
        before_attention_(width),
        before_network_(width),
        query_(width, width, random),
        key_(width, width, random),
        value_(width, width, random),
        mix_(width, width, random),
        up_(width, 4 * width, random),
        down_(4 * width, width, random) {}

  states operator()(states h) const {
    const auto in_heads = [&](const auto& x) {
      return el::permute<0, 2, 1, 3>(el::reshape(x, h.extent(0), h.extent(1), heads_, -1));
    };
    states x = before_attention_(h);
    const auto seen = nn::attention(in_heads(query_(x)), in_heads(key_(x)), in_heads(value_(x)), {.causal = true});
    h = h + mix_(el::reshape(el::permute<0, 2, 1, 3>(seen), h.shape()));
    x = before_network_(h);
    return h + down_(nn::gelu(up_(x)));
  }

  // Calls visit(name, layer), where each layer has a weight and a bias.
  void each_layer(const auto& visit) const {
    visit("before_attention", before_attention_);
    visit("query", query_);
    visit("key", key_);
    visit("value", value_);
    visit("mix", mix_);
    visit("before_network", before_network_);
    visit("up", up_);
    visit("down", down_);
  }

 private:
  el::index_t heads_;
  norm<Space> before_attention_, before_network_;
  linear<Space> query_, key_, value_, mix_, up_, down_;
};

struct sizes {
  el::index_t alphabet, context = 64, width = 96, heads = 4, blocks = 3;
};

template <class Space = el::host>
class transformer {
 public:
  transformer(const sizes& size, std::mt19937_64& random)
      : letters_(linear<Space>::random_weight(size.alphabet, size.width, random)),
        places_(linear<Space>::random_weight(size.context, size.width, random)),
        before_output_(size.width),
        output_(size.width, size.alphabet, random) {
    for (el::index_t i = 0; i < size.blocks; ++i) blocks_.emplace_back(size.width, size.heads, random);
  }

  // From letters [texts, length] to the logits of each one's successor.
  el::variable<float, 3, Space> operator()(const el::tensor<el::index_t, 2, Space>& letters) const {
    el::variable<float, 3, Space> h = nn::embedding(letters, letters_) + places_(el::range{0, letters.extent(1)});
    for (const auto& next : blocks_) h = next(h);
    h = before_output_(h);
    return output_(h);
  }

  el::variable<float, 0, Space> loss(const el::tensor<el::index_t, 2, Space>& letters,
                                     const el::tensor<el::index_t, 2, Space>& successors) const {
    return nn::cross_entropy(el::reshape((*this)(letters), letters.size(), -1), el::reshape(successors, -1));
  }

  // Calls visit(name, variable).
  void each_parameter(const auto& visit) const {
    const auto both = [&](const std::string& name, const auto& layer) {
      visit(name + ".weight", layer.weight);
      visit(name + ".bias", layer.bias);
    };
    visit("letters", letters_);
    visit("places", places_);
    for (std::size_t i = 0; i < blocks_.size(); ++i)
      blocks_[i].each_layer(
          [&](const char* name, const auto& layer) { both("blocks." + std::to_string(i) + "." + name, layer); });
    both("before_output", before_output_);
    both("output", output_);
  }

 private:
  el::variable<float, 2, Space> letters_, places_;
  std::vector<block<Space>> blocks_;
  norm<Space> before_output_;
  linear<Space> output_;
};

}  // namespace characters
