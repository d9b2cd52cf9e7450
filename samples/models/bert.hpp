// A BERT encoder with mean pooling, such as sentence-transformers/all-MiniLM-L6-v2.
#pragma once

#include "../support/space.hpp"
#include "folder.hpp"

namespace models {

template <class Space = el::host>
class bert {
  template <int Rank>
  using weights = el::view<const float, Rank, Space>;
  template <int Rank>
  using floats = el::tensor<float, Rank, Space>;

  template <int Rank>
  static weights<Rank> load(const folder& f, const std::string& name) {
    auto values = samples::placed<Space>(f.weights().map<float, Rank>(name));
    return std::as_const(values);
  }

  struct linear {
    weights<2> weight;
    weights<1> bias;

    linear(const folder& f, const std::string& name)
        : weight(load<2>(f, name + ".weight")), bias(load<1>(f, name + ".bias")) {}
    auto operator()(const auto& x) const { return nn::dense(x, weight, bias); }
  };

  struct norm {
    weights<1> gamma, beta;
    double eps;

    norm(const folder& f, const std::string& name)
        : gamma(load<1>(f, name + ".LayerNorm.weight")),
          beta(load<1>(f, name + ".LayerNorm.bias")),
          eps(f.setting<double>("layer_norm_eps")) {}
    auto operator()(const auto& x) const { return nn::layer_norm(x, gamma, beta, eps); }
  };

  struct layer {
    linear query, key, value, mix, grow, shrink;
    norm attention_norm, output_norm;
  };

 public:
  explicit bert(const std::filesystem::path& path)
      : bert(folder(path, {{"model_type", "bert"}, {"hidden_act", "gelu"}, {"position_embedding_type", "absolute"}})) {}

  // From tokens [sentences, length], where -1 is padding, to a unit vector for each sentence.
  floats<2> embed(const el::tensor<index_t, 2, Space>& tokens) const {
    const index_t batch = tokens.extent(0), length = tokens.extent(1);
    if (length > positions_.extent(0))
      throw std::invalid_argument("the model takes at most " + std::to_string(positions_.extent(0)) +
                                  " tokens a sentence");
    const floats<2> used = el::cast<float>(tokens != -1);
    const floats<4> mask = el::reshape((1 - used) * -1e30F, batch, 1, 1, length);
    const auto by_head = [&](floats<3>& x) {
      return el::permute<0, 2, 1, 3>(el::reshape(x, batch, length, heads_, -1));
    };
    const float scale = 1 / std::sqrt(static_cast<float>(words_.extent(1)) / static_cast<float>(heads_));

    floats<3> h = first_norm_(nn::embedding(el::where(tokens == -1, 0, tokens), words_) +
                              el::slice<0>(positions_, 0, length) + segments_[0]);
    floats<3> q, k, v, mixed(h.shape());
    for (const layer& l : layers_) {
      q = l.query(h), k = l.key(h), v = l.value(h);
      const auto scores = el::matmul(by_head(q), el::matrix_transpose(by_head(k))) * scale + mask;
      by_head(mixed) = el::matmul(nn::softmax<-1>(scores), by_head(v));
      h = l.attention_norm(h + l.mix(mixed));
      h = l.output_norm(h + l.shrink(nn::gelu(l.grow(h))));
    }
    const auto total = el::sum<1>(h * el::expand_dims<2>(used));
    return total / el::maximum(el::sqrt(el::sum<1>(el::square(total), el::keepdims)), 1e-12F);
  }

 private:
  explicit bert(const folder& f)
      : words_(load<2>(f, "embeddings.word_embeddings.weight")),
        positions_(load<2>(f, "embeddings.position_embeddings.weight")),
        segments_(load<2>(f, "embeddings.token_type_embeddings.weight")),
        first_norm_(f, "embeddings"),
        heads_(f.setting<index_t>("num_attention_heads")) {
    for (int i = 0; i < f.setting<int>("num_hidden_layers"); ++i) {
      const std::string at = "encoder.layer." + std::to_string(i);
      layers_.push_back({{f, at + ".attention.self.query"},
                         {f, at + ".attention.self.key"},
                         {f, at + ".attention.self.value"},
                         {f, at + ".attention.output.dense"},
                         {f, at + ".intermediate.dense"},
                         {f, at + ".output.dense"},
                         {f, at + ".attention.output"},
                         {f, at + ".output"}});
    }
  }

  weights<2> words_, positions_, segments_;
  norm first_norm_;
  index_t heads_;
  std::vector<layer> layers_;
};

}  // namespace models
