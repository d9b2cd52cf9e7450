// A Llama's GGUF file, under the names that its folder would have.
#pragma once

#include <regex>
#include <set>

#include "folder.hpp"

namespace models {

class gguf_llama {
 public:
  explicit gguf_llama(const std::filesystem::path& path) : file_(path), config_(path, translate(path)) {
    static const std::regex known(
        R"((token_embd|output|output_norm|rope_freqs|blk\.\d+\.(attn_(norm|q|k|v|output)|ffn_(norm|gate|up|down)))\.weight)");
    for (const std::string& name : file_.names()) {
      if (!std::regex_match(name, known)) config_.refuse("it holds " + name + ", which this program's Llama lacks");
    }
  }

  // The file pairs each element of a query or key with the next, and a folder with one half a head further on.
  static constexpr bool pairs_neighbours = true;

  const settings& config() const { return config_; }
  const el::gguf_file& weights() const { return file_; }
  bool contains(const std::string& name) const { return file_.contains(stored_name(name)); }

  template <class T, int Rank>
  el::view<const T, Rank> array(const std::string& name) const {
    const auto values = file_.load<T, Rank>(stored_name(name));
    return values;
  }

  template <class Weight>
  Weight weight(const std::string& name) const {
    return load_weight<Weight>(*this, file_, stored_name(name), name);
  }

 private:
  static std::string stored_name(std::string name) {
    static constexpr std::pair<std::string_view, std::string_view> spellings[] = {
        {"embed_tokens", "token_embd"},
        {"lm_head", "output"},
        {"layers.", "blk."},
        {"input_layernorm", "attn_norm"},
        {"post_attention_layernorm", "ffn_norm"},
        {"self_attn.o", "attn_output"},
        {"self_attn.", "attn_"},
        {"mlp.", "ffn_"},
        {"_proj", ""}};
    for (const auto& spelling : spellings) {
      if (const std::size_t at = name.find(spelling.first); at != std::string::npos)
        name.replace(at, spelling.first.size(), spelling.second);
    }
    return name == "norm.weight" ? "output_norm.weight" : name;
  }

  json translate(const std::filesystem::path& path) const {
    const auto number = [&](const std::string& key, double otherwise) {
      return file_.has_key(key) ? file_.metadata<double>(key) : otherwise;
    };
    const auto text = [&](const std::string& key, const std::string& otherwise) {
      return file_.has_key(key) ? file_.metadata<std::string>(key) : otherwise;
    };
    const auto require = [&](bool holds, const std::string& problem) {
      if (!holds) throw std::runtime_error(path.string() + ": " + problem);
    };
    const auto architecture = file_.metadata<std::string>("general.architecture");
    require(architecture == "llama", "general.architecture is " + architecture + ", but this program runs llama only");
    require(number("split.count", 1) <= 1, "it is one part of a model; merge the parts into one file");
    const auto heads = file_.metadata<index_t>("llama.attention.head_count");
    const double width = number("llama.attention.key_length",
                                file_.metadata<double>("llama.embedding_length") / static_cast<double>(heads));
    for (const std::string key : {"llama.rope.dimension_count", "llama.attention.value_length"})
      require(number(key, width) == width, key + " is not the width of a head, but this program runs that only");
    const std::string scaling = text("llama.rope.scaling.type", "linear");
    require(scaling == "linear" || scaling == "none",
            "llama.rope.scaling.type is " + scaling + ", but this program runs none and linear only");
    const double factor = number("llama.rope.scaling.factor", number("llama.rope.scale_linear", 0));

    std::set<index_t> ends;
    for (const std::string kind : {"eos", "eot", "eom"}) {
      if (const std::string key = "tokenizer.ggml." + kind + "_token_id"; file_.has_key(key))
        ends.insert(file_.metadata<index_t>(key));
    }
    return {{"num_hidden_layers", file_.metadata<index_t>("llama.block_count")},
            {"max_position_embeddings", file_.metadata<index_t>("llama.context_length")},
            {"num_attention_heads", heads},
            {"num_key_value_heads", number("llama.attention.head_count_kv", static_cast<double>(heads))},
            {"head_dim", width},
            {"rms_norm_eps", file_.metadata<double>("llama.attention.layer_norm_rms_epsilon")},
            {"rope_theta", number("llama.rope.freq_base", 1e4)},
            {"rope_parameters", {{"rope_type", "linear"}, {"factor", scaling == "none" || factor == 0 ? 1 : factor}}},
            {"tie_word_embeddings", true},
            {"eos_token_id", ends}};
  }

  el::gguf_file file_;
  settings config_;
};

}  // namespace models
