// A Llama decoder with a key cache, such as HuggingFaceTB/SmolLM2-135M-Instruct. Its matrices stay as they are
// stored, unless a narrow format is asked for, and what flows between them is float.
#pragma once

#include <numbers>
#include <variant>

#include "gguf_llama.hpp"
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

// The model, for one type of matrix in its layers and one for its vocabulary.
template <class Matrix, class Vocabulary = Matrix>
class decoder {
  using gains = el::view<const float, 1>;

  struct layer {
    gains attention_norm, mlp_norm;
    Matrix query, key, value, mix, gate, up, down;
    el::tensor<float, 3> keys, values;  // the cache: [key heads, places, width]
  };

 public:
  // From a folder or a gguf_llama.
  template <class Source>
  decoder(const Source& f, index_t places)
      : words_(f.template weight<Vocabulary>(name_of_words(f))),
        output_(f.contains("lm_head.weight") && f.contains("embed_tokens.weight")
                    ? f.template weight<Vocabulary>("lm_head.weight")
                    : words_),
        last_norm_(f.template array<float, 1>("norm.weight")),
        eps_(f.config().get("rms_norm_eps", 1e-6)),
        pairs_neighbours_(Source::pairs_neighbours) {
    const settings& config = f.config();
    for (const std::string limit : {"max_position_embeddings", "sliding_window"}) {
      if (const index_t most = config.get(limit, places); places > most)
        throw std::invalid_argument("the model takes at most " + std::to_string(most) + " tokens in all, by its " +
                                    limit);
    }
    const auto heads = config.get<index_t>("num_attention_heads");
    const index_t width = config.get("head_dim", words_.extent(1) / std::max<index_t>(heads, 1));
    frequencies_ = rope_frequencies(config, width);
    if (f.contains("rope_freqs.weight")) frequencies_ /= f.template array<float, 1>("rope_freqs.weight");
    for (int i = 0; i < config.get<int>("num_hidden_layers"); ++i) {
      const std::string at = "layers." + std::to_string(i) + ".";
      const auto gain = [&](const char* name) { return f.template array<float, 1>(at + name + ".weight"); };
      const auto weight = [&](const char* name) { return f.template weight<Matrix>(at + name + "_proj.weight"); };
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
    const auto in_halves = [&](const el::tensor<float, 2>& x) {
      return el::reshape(el::matrix_transpose(el::reshape(x, -1, width / 2, 2)), x.shape());
    };

    el::tensor<float, 2> h = nn::embedding(tokens, words_), x, q, k, v;
    for (layer& l : layers_) {
      x = nn::rms_norm(h, l.attention_norm, eps_);
      el::tie(q, k, v) = std::tuple{nn::dense(x, l.query), nn::dense(x, l.key), nn::dense(x, l.value)};
      if (pairs_neighbours_) q = in_halves(q), k = in_halves(k);
      el::slice<1>(l.keys, start, end) = nn::rope(by_head(k), cos, sin);
      el::slice<1>(l.values, start, end) = by_head(v);
      by_head(q) = nn::attention(nn::rope(by_head(q), cos, sin), el::slice<1>(l.keys, 0, end),
                                 el::slice<1>(l.values, 0, end), {.causal = true});
      h += nn::dense(q, l.mix);

      x = nn::rms_norm(h, l.mlp_norm, eps_);
      h += nn::dense(nn::silu(nn::dense(x, l.gate)) * nn::dense(x, l.up), l.down);
    }
    return nn::dense(nn::rms_norm(h[-1], last_norm_, eps_), output_);
  }

 private:
  // Tied matrices are saved once, under either name.
  static std::string name_of_words(const auto& f) {
    const std::string words = "embed_tokens.weight", output = "lm_head.weight";
    if (f.contains(words) != f.contains(output) && !f.config().get("tie_word_embeddings", false))
      f.config().refuse("tie_word_embeddings is not true, but the weights lack " +
                        (f.contains(words) ? output : words));
    return f.contains(output) && !f.contains(words) ? output : words;
  }

  Vocabulary words_, output_;
  gains last_norm_;
  double eps_;
  bool pairs_neighbours_;
  el::tensor<float, 1> frequencies_;
  std::vector<layer> layers_;
};

class llama : public greedy {
 public:
  // From a folder or a GGUF file, with room for this many tokens. `format` is "q8", "q4" or "bf16", if it is not empty.
  llama(const std::filesystem::path& path, index_t places, const std::string& format = "")
      : llama(std::filesystem::is_regular_file(path) ? from_file(path, places, format)
                                                     : from_folder(path, places, format)) {}

  // Reads tokens that follow the first `start` of those already read, and scores each token of the vocabulary as the
  // next.
  el::tensor<float, 1> read(const el::tensor<index_t, 1>& tokens, index_t start) {
    return std::visit([&](auto& model) { return model.read(tokens, start); }, decoder_);
  }

 private:
  template <class T>
  using as_stored = decoder<el::view<const T, 2>>;
  // In 4 bits the vocabulary would cost more accuracy than any other matrix.
  template <class Format>
  using narrow = decoder<el::quantized<Format, 2>,
                         el::quantized<std::conditional_t<std::same_as<Format, el::q4>, el::q8, Format>, 2>>;
  using any_decoder = std::variant<as_stored<el::bfloat16>, as_stored<el::half>, as_stored<float>, narrow<el::q8>,
                                   narrow<el::q4>, narrow<el::bfloat16>>;

  llama(greedy chooser, any_decoder model) : greedy(std::move(chooser)), decoder_(std::move(model)) {}

  static llama from_folder(const std::filesystem::path& path, index_t places, const std::string& format) {
    const folder f(path,
                   {{"model_type", "llama"},
                    {"hidden_act", "silu"},
                    {"attention_bias", false},
                    {"mlp_bias", false},
                    {"is_causal", true},
                    {"rope_interleaved", false}},
                   "model.");
    return {greedy(path), open(f, places, format)};
  }

  static llama from_file(const std::filesystem::path& path, index_t places, const std::string& format) {
    const gguf_llama f(path);
    return {greedy(f.config()), open(f, places, format)};
  }

  // Matrices of mixed types become float, or q8 if some are quantised.
  static any_decoder open(const auto& f, index_t places, std::string format) {
    std::set<std::string> types, in_layers;
    for (const el::array_info& array : f.weights().list()) {
      if (array.shape.size() == 2) types.insert(array.stored_type);
      if (array.shape.size() == 2 && array.name.starts_with("blk.")) in_layers.insert(array.stored_type);
    }
    if (format.empty() && std::ranges::any_of(types, [](const std::string& type) { return type.starts_with('Q'); }))
      format = in_layers == std::set<std::string>{"Q4_0"} ? "q4" : "q8";
    return with_format(format, [&]<class Format>(std::type_identity<Format>) -> any_decoder {
      if constexpr (el::weight_format<Format>) {
        return narrow<Format>(f, places);
      } else {
        if (types == std::set<std::string>{"BF16"}) return as_stored<el::bfloat16>(f, places);
        if (types == std::set<std::string>{"F16"}) return as_stored<el::half>(f, places);
        return as_stored<float>(f, places);
      }
    });
  }

  any_decoder decoder_;
};

}  // namespace models
