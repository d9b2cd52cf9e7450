// GPT-2 with low-rank adapters (LoRA) on its attention. Members have the names of the published weights.
#pragma once

#include <etl_like/checkpoint.hpp>
#include <etl_like/grad.hpp>

#include "folder.hpp"

namespace models {

using states = el::variable<float, 2>;  // [texts * length, width]

// A frozen dense layer, whose weight GPT-2 stores as [inputs, outputs].
struct projection {
  BOOST_HANA_DEFINE_STRUCT(projection, (el::variable<float, 2>, weight), (el::variable<float, 1>, bias));

  projection(index_t inputs, index_t outputs)
      : weight(el::tensor<float, 2>(inputs, outputs)), bias(el::tensor<float, 1>(outputs)) {}

  // With stop_gradient, no kernel is compiled for a gradient that is never wanted.
  auto forward(const auto& x) const { return el::matmul(x, el::stop_gradient(weight)) + el::stop_gradient(bias); }
};

// What is trained. B starts at zero, so the model starts as it was published.
struct adapter {
  static constexpr index_t rank = 8;

  BOOST_HANA_DEFINE_STRUCT(adapter, (nn::dense_layer<float>, lora_A), (nn::dense_layer<float>, lora_B));

  adapter(index_t inputs, index_t outputs, el::seed stream)
      : lora_A(inputs, rank, stream, {.bias = false}), lora_B(rank, outputs, stream, {.bias = false}) {
    lora_B.weight.value() = 0;
  }

  states forward(const states& x) const { return lora_B.forward(states(lora_A.forward(x))); }
};

struct gpt2_block {
  struct attention {
    BOOST_HANA_DEFINE_STRUCT(attention, (projection, c_attn), (projection, c_proj));
  };
  struct network {
    BOOST_HANA_DEFINE_STRUCT(network, (projection, c_fc), (projection, c_proj));
  };
  using norm = nn::layer_norm_layer<float>;

  BOOST_HANA_DEFINE_STRUCT(gpt2_block, (norm, ln_1), (attention, attn), (norm, ln_2), (network, mlp));

  states forward(states h, const adapter& lora, index_t texts, index_t heads) const {
    states x = ln_1.forward(h);
    x = lora.forward(x) + attn.c_attn.forward(x);
    const auto in_heads = [&](index_t part) {
      const auto all = el::reshape(x, texts, h.extent(0) / texts, 3 * heads, -1);
      return el::permute<0, 2, 1, 3>(el::slice<2>(all, part * heads, (part + 1) * heads));
    };
    const auto seen = nn::attention(in_heads(0), in_heads(1), in_heads(2), {.causal = true});
    x = el::reshape(el::permute<0, 2, 1, 3>(seen), h.shape());
    h = h + attn.c_proj.forward(x);
    x = ln_2.forward(h);
    x = nn::gelu_tanh(mlp.c_fc.forward(x));
    return h + mlp.c_proj.forward(x);
  }
};

struct gpt2 {
  using table = nn::embedding_layer<float>;

  BOOST_HANA_DEFINE_STRUCT(gpt2, (table, wte), (table, wpe), (std::vector<gpt2_block>, h), (gpt2_block::norm, ln_f));
  std::vector<adapter> adapters;
  index_t heads;

  explicit gpt2(const std::filesystem::path& path) {
    const folder model(path, {{"model_type", "gpt2"},
                              {"activation_function", "gelu_new"},
                              {"scale_attn_weights", true},
                              {"scale_attn_by_inverse_layer_idx", false},
                              {"add_cross_attention", false},
                              {"tie_word_embeddings", true}});
    const settings& config = model.config();
    const auto width = config.get<index_t>("n_embd"), inner = config.get("n_inner", 4 * width);
    const auto norm = [&] { return gpt2_block::norm(width, config.get("layer_norm_epsilon", 1e-5)); };
    heads = config.get<index_t>("n_head");
    wte = {config.get<index_t>("vocab_size"), width, el::seed{0}};
    wpe = {config.get<index_t>("n_positions"), width, el::seed{0}};
    ln_f = norm();
    for (index_t i = 0; i < config.get<index_t>("n_layer"); ++i) {
      h.push_back({norm(), {{width, 3 * width}, {width, width}}, norm(), {{width, inner}, {inner, width}}});
      adapters.emplace_back(width, 3 * width, el::seed{i});
    }
    nn::set_requires_grad(*this, false);
    nn::state_dict<float> published;
    published.add(model.weights().contains("wte.weight") ? "" : "transformer", *this);
    // Some files hold the causal mask too.
    published.load(path, {.skip_extra = true, .convert = true});
  }

  // The logits of each token's successor, from tokens [texts, length].
  states forward(const el::tensor<index_t, 2>& tokens) const {
    if (tokens.extent(1) > wpe.weight.extent(0)) throw std::invalid_argument("the text is longer than n_positions");
    const auto places = wpe.weight(el::range{0, tokens.extent(1)});
    states x = el::stop_gradient(el::reshape(wte.forward(tokens) + places, tokens.size(), -1));
    x.set_requires_grad(false);
    for (std::size_t i = 0; i < h.size(); ++i) x = h[i].forward(x, adapters[i], tokens.extent(0), heads);
    x = ln_f.forward(x);
    return nn::dense(x, el::stop_gradient(wte.weight));
  }
};

}  // namespace models
