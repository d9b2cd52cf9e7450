// A transformer that predicts the next character. This is all of it: the backward pass is derived.
#pragma once

#include <etl_like/grad.hpp>
#include <random>

namespace characters {

namespace el = etl_like;
namespace nn = el::nn;

// Causal attention and then a two-layer network, each on the normalised input and added to it.
template <class Space = el::host>
struct block {
  using norm = nn::layer_norm_layer<float, Space>;
  using dense = nn::dense_layer<float, Space>;
  using states = el::variable<float, 3, Space>;  // [texts, length, width]

  BOOST_HANA_DEFINE_STRUCT(block, (norm, before_attention), (dense, query), (dense, key), (dense, value), (dense, mix),
                           (norm, before_network), (dense, up), (dense, down));
  el::index_t heads;

  block(el::index_t width, el::index_t head_count, std::mt19937_64& random)
      : before_attention(width),
        query(width, width, el::seed{random()}),
        key(width, width, el::seed{random()}),
        value(width, width, el::seed{random()}),
        mix(width, width, el::seed{random()}),
        before_network(width),
        up(width, 4 * width, el::seed{random()}),
        down(4 * width, width, el::seed{random()}),
        heads(head_count) {}

  states forward(states h) const {
    states x = before_attention.forward(h);
    const auto in_heads = [&](const dense& layer) {
      return el::permute<0, 2, 1, 3>(el::reshape(layer.forward(x), h.extent(0), h.extent(1), heads, -1));
    };
    const auto seen = nn::attention(in_heads(query), in_heads(key), in_heads(value), {.causal = true});
    h = h + mix.forward(el::reshape(el::permute<0, 2, 1, 3>(seen), h.shape()));
    x = before_network.forward(h);
    return h + down.forward(nn::gelu(up.forward(x)));
  }
};

struct sizes {
  el::index_t alphabet, context = 64, width = 96, heads = 4, blocks = 3;
};

template <class Space = el::host>
struct transformer {
  using table = nn::embedding_layer<float, Space>;
  using tokens = el::tensor<el::index_t, 2, Space>;  // [texts, length]

  BOOST_HANA_DEFINE_STRUCT(transformer, (table, letters), (table, places), (std::vector<block<Space>>, blocks),
                           (nn::layer_norm_layer<float, Space>, before_output),
                           (nn::dense_layer<float, Space>, output));

  transformer(const sizes& size, std::mt19937_64& random)
      : letters(size.alphabet, size.width, el::seed{random()}),
        places(size.context, size.width, el::seed{random()}),
        before_output(size.width),
        output(size.width, size.alphabet, el::seed{random()}) {
    for (el::index_t i = 0; i < size.blocks; ++i) blocks.emplace_back(size.width, size.heads, random);
  }

  // The logits of each letter's successor.
  el::variable<float, 3, Space> forward(const tokens& text) const {
    el::variable<float, 3, Space> h = letters.forward(text) + places.weight(el::range{0, text.extent(1)});
    for (const auto& next : blocks) h = next.forward(h);
    h = before_output.forward(h);
    return output.forward(h);
  }

  el::variable<float, 0, Space> loss(const tokens& text, const tokens& successors) const {
    return nn::cross_entropy(el::reshape(forward(text), text.size(), -1), el::reshape(successors, -1));
  }
};

}  // namespace characters
