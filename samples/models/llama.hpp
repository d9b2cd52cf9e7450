// A Llama decoder with a key cache, such as HuggingFaceTB/SmolLM2-135M-Instruct. Its weights stay in the mapped file as
// bfloat16, and what flows between them is float.
#pragma once

#include "folder.hpp"

namespace models {

class llama {
  using weights = el::view<const el::bfloat16, 2>;
  using gains = el::view<const el::bfloat16, 1>;

  struct layer {
    gains attention_norm, mlp_norm;
    weights query, key, value, mix, gate, up, down;
    el::tensor<float, 3> keys, values;  // the cache: [key heads, places, width]
  };

 public:
  // With room for this many tokens.
  llama(const std::filesystem::path& path, index_t places)
      : llama(folder(path, {{"model_type", "llama"},
                            {"hidden_act", "silu"},
                            {"attention_bias", false},
                            {"mlp_bias", false},
                            {"rope_scaling", nullptr},
                            {"rope_interleaved", false}}),
              places) {}

  // Reads tokens that follow the first `start` of those already read, and scores each token of the vocabulary as the
  // next.
  el::tensor<float, 1> read(const el::tensor<index_t, 1>& tokens, index_t start) {
    const index_t count = tokens.size(), end = start + count, width = 2 * frequencies_.size();
    if (count == 0 || end > layers_.at(0).keys.extent(1))
      throw std::invalid_argument("the model reads at least one token, and no more than its cache holds");
    const auto angles = el::outer(el::cast<float>(el::arange<index_t>(start, end)), frequencies_);
    const auto [cos, sin] = el::eval(std::tuple{el::cos(angles), el::sin(angles)});
    const auto by_head = [&](el::tensor<float, 2>& x) {
      return el::permute<1, 0, 2>(el::reshape(x, count, -1, width));
    };
    const el::tensor<float, 2> mask =
        el::triu(el::full(-std::numeric_limits<float>::infinity(), count, end), start + 1);
    const float scale = 1 / std::sqrt(static_cast<float>(width));

    el::tensor<float, 2> h = nn::embedding(tokens, words_), x, q, k, v;
    for (layer& l : layers_) {
      x = nn::rms_norm(h, l.attention_norm, eps_);
      el::tie(q, k, v) = std::tuple{nn::dense(x, l.query), nn::dense(x, l.key), nn::dense(x, l.value)};
      el::slice<1>(l.keys, start, end) = nn::rope(by_head(k), cos, sin);
      el::slice<1>(l.values, start, end) = by_head(v);

      // The queries of all the heads that share a key head are one matrix.
      const el::tensor<float, 3> turned = nn::rope(by_head(q), cos, sin);
      const auto grouped = el::reshape(turned, l.keys.extent(0), -1, count, width);
      const auto seen = [&](const el::tensor<float, 3>& cache) {
        return el::expand_dims<1>(el::slice<1>(cache, 0, end));
      };
      const auto scores = el::matmul(grouped, el::matrix_transpose(seen(l.keys))) * scale + mask;
      el::reshape(by_head(q), grouped.shape()) = el::matmul(nn::softmax<-1>(scores), seen(l.values));
      h += nn::dense(q, l.mix);

      x = nn::rms_norm(h, l.mlp_norm, eps_);
      h += nn::dense(nn::silu(nn::dense(x, l.gate)) * nn::dense(x, l.up), l.down);
    }
    return nn::dense(nn::rms_norm(h[-1], last_norm_, eps_), output_);
  }

  bool is_end(index_t token) const { return token == end_token_; }

 private:
  llama(const folder& f, index_t places)
      : words_(f.weights().map<el::bfloat16, 2>("model.embed_tokens.weight")),
        output_(f.weights().contains("lm_head.weight") ? f.weights().map<el::bfloat16, 2>("lm_head.weight") : words_),
        last_norm_(f.weights().map<el::bfloat16, 1>("model.norm.weight")),
        eps_(f.setting<double>("rms_norm_eps")),
        end_token_(f.setting<index_t>("eos_token_id")) {
    if (const auto most = f.setting<index_t>("max_position_embeddings"); places > most)
      throw std::invalid_argument("the model takes at most " + std::to_string(most) + " tokens in all");
    const auto key_heads = f.setting<index_t>("num_key_value_heads");
    const index_t width = words_.extent(1) / std::max<index_t>(f.setting<index_t>("num_attention_heads"), 1);
    frequencies_ = el::pow(f.setting<double>("rope_theta"), el::arange<double>(width / 2) * -2 / width);
    for (int i = 0; i < f.setting<int>("num_hidden_layers"); ++i) {
      const std::string at = "model.layers." + std::to_string(i) + ".";
      const auto gain = [&](const char* name) { return f.weights().map<el::bfloat16, 1>(at + name + ".weight"); };
      const auto weight = [&](const char* name) {
        return f.weights().map<el::bfloat16, 2>(at + name + "_proj.weight");
      };
      const el::tensor<float, 3> cache(key_heads, places, width);
      layers_.push_back({gain("input_layernorm"), gain("post_attention_layernorm"), weight("self_attn.q"),
                         weight("self_attn.k"), weight("self_attn.v"), weight("self_attn.o"), weight("mlp.gate"),
                         weight("mlp.up"), weight("mlp.down"), cache, cache});
    }
  }

  weights words_, output_;
  gains last_norm_;
  double eps_;
  index_t end_token_;
  el::tensor<float, 1> frequencies_;
  std::vector<layer> layers_;
};

}  // namespace models
