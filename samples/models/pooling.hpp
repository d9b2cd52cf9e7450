// From a sentence's token states to its embedding, by the modules that a sentence-transformers folder lists.
#pragma once

#include <functional>
#include <map>

#include "../support/space.hpp"
#include "folder.hpp"

namespace models {

template <class Space>
class pooling {
  template <int Rank>
  using floats = el::tensor<float, Rank, Space>;

 public:
  // With no modules.json, the embedding is the mean of the states, normalised.
  explicit pooling(const std::filesystem::path& path) {
    settings(path / "config_sentence_transformers.json", settings::optional)
        .require({{"model_type", "SentenceTransformer"}, {"truncate_dim", nullptr}});
    if (!std::filesystem::exists(path / "modules.json")) {
      steps_.emplace_back(normalised);
      return;
    }
    const settings modules(path / "modules.json");
    modules.require({{"0/path", ""}});
    for (int i = 0; i < 2 || modules.has(std::to_string(i)); ++i) {
      const std::string at = std::to_string(i), type = modules.get<std::string>(at + "/type");
      const auto is = [&](const char* kind) {
        return type.starts_with("sentence_transformers.") && type.ends_with(kind);
      };
      const auto own = path / modules.get<std::string>(at + "/path");
      if (i == 0 && is(".Transformer")) continue;
      const settings config(own / "config.json",
                            is(".Pooling") || is(".Dense") ? settings::required : settings::optional);
      config.require({{"module_input_name", "sentence_embedding"}, {"module_output_name", "sentence_embedding"}});
      if (i == 1 && is(".Pooling")) {
        mode_ = read_mode(config);
      } else if (i > 1 && is(".Dense")) {
        add_dense(config, el::safetensors_file(own));
      } else if (i > 1 && is(".Normalize")) {
        steps_.emplace_back(normalised);
      } else {
        modules.refuse_value(at + "/type", "a Transformer, a Pooling, and then Dense and Normalize modules");
      }
    }
  }

  // `states` is [sentences, length, width], and `used` is 1 for a token and 0 for padding.
  floats<2> operator()(const floats<3>& states, const floats<2>& used) const {
    floats<2> x = pooled(states, used);
    for (const auto& step : steps_) x = step(x);
    return x;
  }

 private:
  floats<2> pooled(const floats<3>& states, const floats<2>& used) const {
    if (mode_ == "max") return el::max<1>(states + el::expand_dims<2>((1 - used) * -1e30F));
    const floats<2> place = el::cumsum<1>(used);
    floats<2> weights = used;
    if (mode_ == "cls") weights *= el::cast<float>(place == 1);
    if (mode_ == "lasttoken") weights *= el::cast<float>(place == el::slice<1>(place, -1, place.extent(1)));
    if (mode_ == "weightedmean") weights *= place;
    floats<2> total = el::maximum(el::sum<1>(weights, el::keepdims), 1e-9F);
    if (mode_ == "mean_sqrt_len_tokens") total = el::sqrt(total);
    return el::sum<1>(states * el::expand_dims<2>(weights)) / total;
  }

  static floats<2> normalised(const floats<2>& x) {
    return x / el::maximum(el::sqrt(el::sum<1>(el::square(x), el::keepdims)), 1e-12F);
  }

  // Older folders have a flag for each mode.
  static std::string read_mode(const settings& config) {
    const std::map<std::string, std::string> flags{
        {"cls", "cls_token"},       {"max", "max_tokens"},   {"weightedmean", "weightedmean_tokens"},
        {"lasttoken", "lasttoken"}, {"mean", "mean_tokens"}, {"mean_sqrt_len_tokens", "mean_sqrt_len_tokens"}};
    config.require({{"include_prompt", true}});
    if (config.has("pooling_mode")) {
      const auto mode = config.get<json>("pooling_mode");
      if (!mode.is_string() || !flags.contains(mode.get<std::string>()))
        config.refuse_value("pooling_mode", "one of cls, max, mean, mean_sqrt_len_tokens, weightedmean and lasttoken");
      return mode.get<std::string>();
    }
    std::string mode;
    for (const auto& flag : flags) {
      if (!config.get("pooling_mode_" + flag.second, false)) continue;
      if (!mode.empty()) config.refuse_value("pooling_mode_" + flag.second, "one pooling mode at a time");
      mode = flag.first;
    }
    return mode.empty() ? "mean" : mode;
  }

  void add_dense(const settings& config, const el::safetensors_file& file) {
    config.require({{"use_residual", false}});
    const auto weight = file.load<float, 2>("linear.weight");
    const auto bias =
        config.get("bias", true) ? file.load<float, 1>("linear.bias") : el::tensor<float, 1>(weight.extent(0));
    steps_.emplace_back([w = samples::placed<Space>(weight), b = samples::placed<Space>(bias)](
                            const floats<2>& x) -> floats<2> { return nn::dense(x, w, b); });
    const auto activation = config.get<std::string>("activation_function", "torch.nn.Tanh");
    if (activation.starts_with("torch.") && activation.ends_with(".Identity")) return;
    if (!activation.starts_with("torch.") || !activation.ends_with(".Tanh"))
      config.refuse_value("activation_function", "Tanh and Identity");
    steps_.emplace_back([](const floats<2>& x) -> floats<2> { return el::tanh(x); });
  }

  std::string mode_ = "mean";
  std::vector<std::function<floats<2>(const floats<2>&)>> steps_;
};

}  // namespace models
