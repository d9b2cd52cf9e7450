// Speech to text with a Whisper model, such as openai/whisper-tiny, from the waveform on.
#pragma once

#include <etl_like/fft.hpp>

#include "folder.hpp"

namespace models {

// Triangles [bands, frequencies] of equal area, evenly spaced on Slaney's scale of pitch, up to half the rate.
inline el::tensor<float, 2> mel_filters(index_t bands, index_t window, double rate) {
  const double step = std::log(6.4) / 27, top = 15 + std::log(rate / 2000) / step;
  const auto pitch = el::linspace(0., top, bands + 2);
  const el::tensor<double, 2> edges =
      el::expand_dims<1>(el::where(pitch < 15, pitch * 200 / 3, 1000 * el::exp((pitch - 15) * step)));
  const auto low = edges(el::range{0, -2}), middle = edges(el::range{1, -1}), high = edges(el::range{2, bands + 2});
  const auto hertz = el::fft::rfftfreq(window, 1 / rate);
  return el::maximum(el::minimum((hertz - low) / (middle - low), (high - hertz) / (high - middle)), 0) * 2 /
         (high - low);
}

class whisper {
  using matrix = el::tensor<float, 2>;
  static constexpr index_t rate = 16000, window = 400, hop = 160;

 public:
  static constexpr index_t most_samples = 30 * rate;

  explicit whisper(const std::filesystem::path& path)
      : f_(path,
           {{"model_type", "whisper"},
            {"activation_function", "gelu"},
            {"scale_embedding", false},
            {"tie_word_embeddings", true}},
           "model."),
        manner_(path / "generation_config.json") {
    settings(path / "preprocessor_config.json")
        .require({{"sampling_rate", rate}, {"n_fft", window}, {"hop_length", hop}, {"chunk_length", 30}});
    manner_.require({{"num_beams", 1}, {"repetition_penalty", 1}, {"no_repeat_ngram_size", 0}});
  }

  // The tokens that it hears in at most 30 seconds. The language is such as "en", or empty to have it found.
  std::vector<index_t> transcribe(const el::view<const float, 1>& sound, const std::string& language) {
    listen(encoded(features(sound)));
    std::vector<index_t> tokens{manner_.get<index_t>("decoder_start_token_id")};
    if (manner_.get("is_multilingual", false)) {
      tokens.push_back(language_token(language, tokens[0]));
      tokens.push_back(manner_.get<index_t>("task_to_id/transcribe"));
    }
    tokens.push_back(manner_.get<index_t>("no_timestamps_token_id"));
    const auto prompt = std::ssize(tokens), room = f_.config().get<index_t>("max_target_positions");
    const auto end = manner_.get<index_t>("eos_token_id");
    for (index_t start = 0; std::ssize(tokens) < room; start = std::ssize(tokens) - 1) {
      el::tensor<float, 1> scores = read(el::borrow(tokens.data() + start, std::ssize(tokens) - start), start);
      suppress(scores, "suppress_tokens");
      if (start == 0) suppress(scores, "begin_suppress_tokens");
      const index_t next = el::argmax(scores);
      if (next == end) break;
      tokens.push_back(next);
    }
    return {tokens.begin() + prompt, tokens.end()};
  }

 private:
  // Each array is found, and converted if need be, when it is first asked for.
  template <int Rank>
  const el::view<const float, Rank>& array(const std::string& name) {
    auto& known = std::get<Rank - 1>(arrays_);
    const auto found = known.find(name);
    return (found != known.end() ? found : known.emplace(name, f_.array<float, Rank>(name)).first)->second;
  }
  auto dense(const auto& x, const std::string& at) {
    return nn::dense(x, array<2>(at + ".weight"), array<1>(at + ".bias"));
  }
  matrix norm(const matrix& x, const std::string& at) {
    return nn::layer_norm(x, array<1>(at + ".weight"), array<1>(at + ".bias"));
  }

  matrix features(const el::view<const float, 1>& sound) const {
    const auto spectra =
        el::fft::stft(el::pad<0>(sound, 0, most_samples - sound.size()), el::fft::hann<float>(window), hop);
    const matrix power = el::square(el::abs(el::slice<1>(spectra, 0, -1)));
    const matrix loudness = el::log10(
        el::maximum(el::matmul(mel_filters(f_.config().get<index_t>("num_mel_bins"), window, rate), power), 1e-10F));
    return (el::maximum(loudness, el::max(loudness) - 8) + 4) / 4;
  }

  struct memory {
    matrix keys, values;
  };

  memory remembered(const matrix& x, const std::string& at) {
    return {nn::dense(x, array<2>(at + ".k_proj.weight")), dense(x, at + ".v_proj")};
  }

  void attend(matrix& h, const matrix& x, const memory& seen, const std::string& at, bool causal) {
    const auto heads = f_.config().get<index_t>(at.substr(0, 7) + "_attention_heads");
    const auto by_head = [&](auto& all) { return el::permute<1, 0, 2>(el::reshape(all, all.extent(0), heads, -1)); };
    matrix q = dense(x, at + ".q_proj");
    by_head(q) = nn::attention(by_head(q), by_head(seen.keys), by_head(seen.values), {.causal = causal});
    h += dense(q, at + ".out_proj");
  }

  void feed_forward(matrix& h, const std::string& at) {
    h += dense(nn::gelu(dense(norm(h, at + "final_layer_norm"), at + "fc1")), at + "fc2");
  }

  matrix encoded(const matrix& mel) {
    const auto convolved = [&](const auto& x, const std::string& at, index_t stride) {
      return nn::gelu(
          nn::conv1d(x, array<3>(at + ".weight"), array<1>(at + ".bias"), {.stride = stride, .padding = 1}));
    };
    matrix h = el::transpose(convolved(convolved(el::expand_dims<0>(mel), "encoder.conv1", 1), "encoder.conv2", 2)[0]) +
               array<2>("encoder.embed_positions.weight");
    for (int i = 0; i < f_.config().get<int>("encoder_layers"); ++i) {
      const std::string at = "encoder.layers." + std::to_string(i) + ".";
      const matrix x = norm(h, at + "self_attn_layer_norm");
      attend(h, x, remembered(x, at + "self_attn"), at + "self_attn", false);
      feed_forward(h, at);
    }
    return norm(h, "encoder.layer_norm");
  }

  void listen(const matrix& sound) {
    heard_.clear();
    for (int i = 0; i < f_.config().get<int>("decoder_layers"); ++i)
      heard_.push_back(remembered(sound, "decoder.layers." + std::to_string(i) + ".encoder_attn"));
    said_ = heard_;
  }

  // Reads tokens that follow the first `start`, and scores each token of the vocabulary as the next.
  el::tensor<float, 1> read(const el::view<const index_t, 1>& tokens, index_t start) {
    const auto& words = array<2>("decoder.embed_tokens.weight");
    matrix h = nn::embedding(tokens, words) +
               el::slice<0>(array<2>("decoder.embed_positions.weight"), start, start + tokens.size());
    for (std::size_t i = 0; i < said_.size(); ++i) {
      const std::string at = "decoder.layers." + std::to_string(i) + ".";
      const matrix x = norm(h, at + "self_attn_layer_norm");
      const memory fresh = remembered(x, at + "self_attn");
      said_[i] = {el::concatenate<0>(el::slice<0>(said_[i].keys, 0, start), fresh.keys),
                  el::concatenate<0>(el::slice<0>(said_[i].values, 0, start), fresh.values)};
      attend(h, x, said_[i], at + "self_attn", true);
      attend(h, norm(h, at + "encoder_attn_layer_norm"), heard_[i], at + "encoder_attn", false);
      feed_forward(h, at);
    }
    return nn::dense(norm(h, "decoder.layer_norm")[-1], words);
  }

  index_t language_token(const std::string& language, index_t first) {
    const auto known = manner_.get<std::map<std::string, index_t>>("lang_to_id");
    if (const auto found = known.find("<|" + language + "|>"); found != known.end()) return found->second;
    if (!language.empty() || known.empty())
      manner_.refuse("lang_to_id has no language " + language + "; name one as in en or fr");
    const el::tensor<float, 1> scores = read(el::borrow(&first, 1), 0);
    return std::ranges::max_element(known, {}, [&](const auto& own) { return scores.at(own.second); })->second;
  }

  void suppress(el::tensor<float, 1>& scores, const std::string& list) const {
    for (const index_t token : manner_.get(list, std::vector<index_t>{}))
      scores.at(token) = -std::numeric_limits<float>::infinity();
  }

  template <int Rank>
  using by_name = std::map<std::string, el::view<const float, Rank>>;

  folder f_;
  settings manner_;
  std::tuple<by_name<1>, by_name<2>, by_name<3>> arrays_;
  std::vector<memory> heard_, said_;  // for each layer of the decoder
};

}  // namespace models
