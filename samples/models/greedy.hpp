// Choosing the likeliest token, under a model's own settings for generation.
#pragma once

#include <set>

#include "folder.hpp"

namespace models {

class greedy {
 public:
  // As in transformers, config.json counts only if there is no generation_config.json.
  explicit greedy(const std::filesystem::path& path)
      : greedy(settings(path / (std::filesystem::exists(path / own_file) ? own_file : "config.json"))) {}

  // `seen` is the prompt, and every token chosen since.
  index_t choose(el::tensor<float, 1> scores, const std::set<index_t>& seen) const {
    for (const index_t token : seen) {
      float& score = scores(token);
      score = score < 0 ? score * penalty_ : score / penalty_;
    }
    return el::argmax(scores);
  }

  bool is_end(index_t token) const { return ends_.contains(token); }
  // Whether the model's makers would draw each token at random instead.
  bool prefers_sampling() const { return prefers_sampling_; }

  explicit greedy(const settings& config)
      : penalty_(config.get("repetition_penalty", 1.F)), prefers_sampling_(config.get("do_sample", false)) {
    for (const char* name : {"num_beams", "guidance_scale", "encoder_repetition_penalty"}) config.require({{name, 1}});
    for (const char* name :
         {"min_length", "min_new_tokens", "no_repeat_ngram_size", "encoder_no_repeat_ngram_size", "penalty_alpha"})
      config.require({{name, 0}});
    for (const char* name : {"bad_words_ids", "suppress_tokens", "begin_suppress_tokens", "sequence_bias",
                             "stop_strings", "forced_bos_token_id", "forced_eos_token_id", "force_words_ids",
                             "constraints", "dola_layers", "exponential_decay_length_penalty", "watermarking_config"})
      config.require({{name, nullptr}});
    config.require({{"token_healing", false}});
    if (penalty_ <= 0) config.refuse_value("repetition_penalty", "penalties above 0");
    if (config.has("eos_token_id/0")) {
      ends_ = config.get<std::set<index_t>>("eos_token_id");
    } else if (config.has("eos_token_id")) {
      ends_.insert(config.get<index_t>("eos_token_id"));
    }
  }

 private:
  static constexpr const char* own_file = "generation_config.json";

  float penalty_;
  bool prefers_sampling_;
  std::set<index_t> ends_;
};

}  // namespace models
