// A Llama decoder with a key cache, such as HuggingFaceTB/SmolLM2-135M-Instruct. Its weights stay in the mapped file as
// bfloat16, half or float, and what flows between them is float.
#pragma once

#include <numbers>
#include <variant>

#include "greedy.hpp"

namespace models {

// The angle by which each pair of a head's elements turns from one position to the next.
inline el::tensor<float, 1> rope_frequencies(const settings& config, index_t width) {
  // As in transformers, the older key wins if there are both.
  const std::string rope = config.has("rope_scaling") ? "rope_scaling/" : "rope_parameters/";
  const std::string type_name = rope + (config.has(rope + "rope_type") ? "rope_type" : "type");
  const auto type = config.get<std::string>(type_name, "default");
  if (type != "default" && type != "linear" && type != "llama3")
    config.refuse_value(type_name, "default, linear and llama3");
  config.require({{"partial_rotary_factor", 1}, {rope + "partial_rotary_factor", 1}});
  const double theta = config.get(rope + "rope_theta", config.get("rope_theta", 1e4));
  const double factor = type == "default" ? 1 : config.get<double>(rope + "factor");

  el::tensor<float, 1> frequencies(width / 2);
  for (index_t pair = 0; pair < width / 2; ++pair) {
    const double plain = std::pow(theta, -2 * static_cast<double>(pair) / static_cast<double>(width));
    double unscaled = 0;  // Llama 3 leaves alone the pairs that turned many times in its first context.
    if (type == "llama3") {
      const std::string first = "original_max_position_embeddings";
      const double context = config.get(first, config.get(rope + first, config.get<double>("max_position_embeddings")));
      const auto low = config.get<double>(rope + "low_freq_factor"),
                 high = config.get<double>(rope + "high_freq_factor");
      unscaled = std::clamp((context * plain / (2 * std::numbers::pi) - low) / (high - low), 0., 1.);
    }
    frequencies(pair) = static_cast<float>(std::lerp(plain / factor, plain, unscaled));
  }
  return frequencies;
}

// The model, for matrices of one type.
template <class T>
class decoder {
  using weights = el::view<const T, 2>;
  using gains = el::view<const float, 1>;

  struct layer {
    gains attention_norm, mlp_norm;
    weights query, key, value, mix, gate, up, down;
    el::tensor<float, 3> keys, values;  // the cache: [key heads, places, width]
  };

 public:
  decoder(const folder& f, index_t places)
      : words_(shared_matrix(f, "embed_tokens.weight", "lm_head.weight")),
        output_(shared_matrix(f, "lm_head.weight", "embed_tokens.weight")),
        last_norm_(f.array<float, 1>("norm.weight")),
        eps_(f.config().get("rms_norm_eps", 1e-6)) {
    const settings& config = f.config();
    for (const std::string limit : {"max_position_embeddings", "sliding_window"}) {
      if (const index_t most = config.get(limit, places); places > most)
        throw std::invalid_argument("the model takes at most " + std::to_string(most) + " tokens in all, by its " +
                                    limit);
    }
    const auto heads = config.get<index_t>("num_attention_heads");
    const index_t width = config.get("head_dim", words_.extent(1) / std::max<index_t>(heads, 1));
    frequencies_ = rope_frequencies(config, width);
    for (int i = 0; i < config.get<int>("num_hidden_layers"); ++i) {
      const std::string at = "layers." + std::to_string(i) + ".";
      const auto gain = [&](const char* name) { return f.array<float, 1>(at + name + ".weight"); };
      const auto weight = [&](const char* name) { return f.array<T, 2>(at + name + "_proj.weight"); };
      const el::tensor<float, 3> cache(config.get("num_key_value_heads", heads), places, width);
      layers_.push_back({gain("input_layernorm"), gain("post_attention_layernorm"), weight("self_attn.q"),
                         weight("self_attn.k"), weight("self_attn.v"), weight("self_attn.o"), weight("mlp.gate"),
                         weight("mlp.up"), weight("mlp.down"), cache, cache});
    }
  }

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

 private:
  // Tied matrices are saved once, under either name.
  static weights shared_matrix(const folder& f, const std::string& name, const std::string& twin) {
    if (f.contains(name) || !f.contains(twin)) return f.array<T, 2>(name);
    if (!f.config().get("tie_word_embeddings", false))
      f.config().refuse("tie_word_embeddings is not true, but the weights lack " + name);
    return f.array<T, 2>(twin);
  }

  weights words_, output_;
  gains last_norm_;
  double eps_;
  el::tensor<float, 1> frequencies_;
  std::vector<layer> layers_;
};

class llama : public greedy {
 public:
  // With room for this many tokens.
  llama(const std::filesystem::path& path, index_t places)
      : llama(path,
              folder(path,
                     {{"model_type", "llama"},
                      {"hidden_act", "silu"},
                      {"attention_bias", false},
                      {"mlp_bias", false},
                      {"is_causal", true},
                      {"rope_interleaved", false}},
                     "model."),
              places) {}

  // Reads tokens that follow the first `start` of those already read, and scores each token of the vocabulary as the
  // next.
  el::tensor<float, 1> read(const el::tensor<index_t, 1>& tokens, index_t start) {
    return std::visit([&](auto& model) { return model.read(tokens, start); }, decoder_);
  }

 private:
  using any_decoder = std::variant<decoder<el::bfloat16>, decoder<el::half>, decoder<float>>;

  llama(const std::filesystem::path& path, const folder& f, index_t places) : greedy(path), decoder_(open(f, places)) {}

  // Matrices of mixed types are widened to float.
  static any_decoder open(const folder& f, index_t places) {
    const auto all_are = [arrays = f.weights().list()](el::dtype type) {
      return std::ranges::all_of(arrays,
                                 [&](const el::array_info& a) { return a.shape.size() != 2 || a.type == type; });
    };
    if (all_are(el::dtype::bfloat16)) return decoder<el::bfloat16>(f, places);
    if (all_are(el::dtype::float16)) return decoder<el::half>(f, places);
    return decoder<float>(f, places);
  }

  any_decoder decoder_;
};

}  // namespace models
