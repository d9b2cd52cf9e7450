// A BERT sentence encoder, such as sentence-transformers/all-MiniLM-L6-v2.
#pragma once

#include "pooling.hpp"

namespace models {

// Its layers' matrices are in this format.
template <class Space = el::host, class Format = float>
class bert {
  template <int Rank>
  using weights = el::view<const float, Rank, Space>;
  template <int Rank>
  using floats = el::tensor<float, Rank, Space>;

  template <int Rank>
  static weights<Rank> load(const folder& f, const std::string& name) {
    auto values = samples::placed<Space>(f.array<float, Rank>(name));
    return std::as_const(values);
  }

  static weight_t<Format, 2, Space> load_matrix(const folder& f, const std::string& name) {
    if constexpr (el::weight_format<Format>) {
      return samples::placed<Space>(f.weight<weight_t<Format, 2>>(name));
    } else {
      return load<2>(f, name);
    }
  }

  struct linear {
    weight_t<Format, 2, Space> weight;
    weights<1> bias;

    linear(const folder& f, const std::string& name)
        : weight(load_matrix(f, name + ".weight")), bias(load<1>(f, name + ".bias")) {}
    auto operator()(const auto& x) const { return nn::dense(x, weight, bias); }
  };

  struct norm {
    weights<1> gamma, beta;
    double eps;

    // Checkpoints that began in TensorFlow have its names.
    norm(const folder& f, const std::string& name)
        : gamma(load<1>(f, name + (f.contains(name + ".gamma") ? ".gamma" : ".weight"))),
          beta(load<1>(f, name + (f.contains(name + ".beta") ? ".beta" : ".bias"))),
          eps(f.config().get("layer_norm_eps", 1e-12)) {}
    auto operator()(const auto& x) const { return nn::layer_norm(x, gamma, beta, eps); }
  };

  struct layer {
    linear query, key, value, mix, grow, shrink;
    norm attention_norm, output_norm;
  };

 public:
  explicit bert(const std::filesystem::path& path)
      : bert(path, folder(path,
                          {{"model_type", "bert"},
                           {"hidden_act", "gelu"},
                           {"position_embedding_type", "absolute"},
                           {"is_decoder", false},
                           {"is_causal", false}},
                          "bert.")) {}

  // From tokens [sentences, length], where -1 is padding, to a vector for each sentence.
  floats<2> embed(const el::tensor<index_t, 2, Space>& tokens) const {
    const index_t batch = tokens.extent(0), length = tokens.extent(1);
    if (length > positions_.extent(0))
      throw std::invalid_argument("the model takes at most " + std::to_string(positions_.extent(0)) +
                                  " tokens a sentence");
    const floats<2> used = el::cast<float>(tokens != -1);
    if (length > longest_ && el::sum(el::slice<1>(used, longest_, length)).item() > 0)
      throw std::invalid_argument("the model's max_seq_length is " + std::to_string(longest_) +
                                  " tokens; truncate to that");
    const floats<4> mask = el::reshape((1 - used) * -1e30F, batch, 1, 1, length);
    const auto by_head = [&](floats<3>& x) {
      return el::permute<0, 2, 1, 3>(el::reshape(x, batch, length, heads_, -1));
    };
    const float scale = 1 / std::sqrt(static_cast<float>(words_.extent(1)) / static_cast<float>(heads_));

    floats<3> h = first_norm_(nn::embedding(el::where(tokens == -1, 0, tokens), words_) +
                              el::slice<0>(positions_, 0, length) + segments_[0]);
    floats<3> q, k, v, mixed(h.shape());
    for (const layer& l : layers_) {
      el::tie(q, k, v) = std::tuple{l.query(h), l.key(h), l.value(h)};
      const auto scores = el::matmul(by_head(q), el::matrix_transpose(by_head(k))) * scale + mask;
      by_head(mixed) = el::matmul(nn::softmax<-1>(scores), by_head(v));
      h = l.attention_norm(h + l.mix(mixed));
      h = l.output_norm(h + l.shrink(nn::gelu(l.grow(h))));
    }
    return pooling_(h, used);
  }

 private:
  bert(const std::filesystem::path& path, const folder& f)
      : words_(load<2>(f, "embeddings.word_embeddings.weight")),
        positions_(load<2>(f, "embeddings.position_embeddings.weight")),
        segments_(load<2>(f, "embeddings.token_type_embeddings.weight")),
        first_norm_(f, "embeddings.LayerNorm"),
        heads_(f.config().get<index_t>("num_attention_heads")),
        longest_(read_longest(path)),
        pooling_(path) {
    for (int i = 0; i < f.config().get<int>("num_hidden_layers"); ++i) {
      const std::string at = "encoder.layer." + std::to_string(i);
      layers_.push_back({{f, at + ".attention.self.query"},
                         {f, at + ".attention.self.key"},
                         {f, at + ".attention.self.value"},
                         {f, at + ".attention.output.dense"},
                         {f, at + ".intermediate.dense"},
                         {f, at + ".output.dense"},
                         {f, at + ".attention.output.LayerNorm"},
                         {f, at + ".output.LayerNorm"}});
    }
  }

  // Newer folders leave max_seq_length to the tokenizer, which writes 1e30 for no limit.
  index_t read_longest(const std::filesystem::path& path) const {
    const settings own(path / "sentence_bert_config.json", settings::optional);
    own.require({{"transformer_task", "feature-extraction"},
                 {"modality_config/text/method_output_name", "last_hidden_state"},
                 {"modality_config/message", nullptr}});
    for (const char* name : {"config_args", "config_kwargs", "model_args", "model_kwargs", "tokenizer_args",
                             "processor_kwargs", "processing_kwargs", "tokenizer_name_or_path"})
      own.require({{name, nullptr}});
    const auto room = static_cast<double>(positions_.extent(0));
    const double tokenizers =
        settings(path / "tokenizer_config.json", settings::optional).get("model_max_length", room);
    return static_cast<index_t>(std::clamp(own.get("max_seq_length", tokenizers), 0., room));
  }

  weights<2> words_, positions_, segments_;
  norm first_norm_;
  index_t heads_, longest_;
  pooling<Space> pooling_;
  std::vector<layer> layers_;
};

}  // namespace models
