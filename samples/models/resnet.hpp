// A residual network of bottleneck blocks, such as microsoft/resnet-50.
#pragma once

#include "folder.hpp"

namespace models {

// Its weights are in this format.
template <class Format = float>
class resnet {
  using images = el::tensor<float, 4>;

  // A convolution, then a batch norm.
  struct unit {
    weight_t<Format, 4> weight;
    el::tensor<float, 1> mean, var, gamma, beta;
    index_t stride;

    unit(const folder& f, const std::string& name, index_t step)
        : weight(f.weight<weight_t<Format, 4>>(name + ".convolution.weight")),
          mean(f.array<float, 1>(name + ".normalization.running_mean")),
          var(f.array<float, 1>(name + ".normalization.running_var")),
          gamma(f.array<float, 1>(name + ".normalization.weight")),
          beta(f.array<float, 1>(name + ".normalization.bias")),
          stride(step) {}

    auto operator()(const images& x) const {
      return nn::batch_norm(nn::conv2d(x, weight, {.stride = stride, .padding = weight.extent(3) / 2}), mean, var,
                            gamma, beta);
    }
  };

  struct block {
    unit narrow, middle, widen;
    std::optional<unit> shortcut;
  };

 public:
  explicit resnet(const std::filesystem::path& path)
      : resnet(folder(path, {{"model_type", "resnet"},
                             {"layer_type", "bottleneck"},
                             {"hidden_act", "relu"},
                             {"downsample_in_first_stage", false},
                             {"downsample_in_bottleneck", false},
                             {"problem_type", "single_label_classification"}})) {}

  // From normalised images [N, 3, H, W] to a score for each class.
  el::tensor<float, 2> classify(const images& x) const {
    images h = nn::max_pool2d(nn::relu(stem_(x)), {.kernel = 3, .stride = 2, .padding = 1});
    for (const block& b : blocks_) {
      const images inner = nn::relu(b.middle(nn::relu(b.narrow(h))));
      if (b.shortcut) h = (*b.shortcut)(h);
      h = nn::relu(h + b.widen(inner));
    }
    return nn::dense(el::mean<2, 3>(h), weight_, bias_);
  }

  const std::string& label(index_t number) const { return labels_.at(static_cast<std::size_t>(number)); }

 private:
  explicit resnet(const folder& f)
      : stem_(f, "resnet.embedder.embedder", 2),
        weight_(f.weight<weight_t<Format, 2>>("classifier.1.weight")),
        bias_(f.weights().load<float, 1>("classifier.1.bias")) {
    for (index_t i = 0; i < bias_.size(); ++i)
      labels_.push_back(f.config().get("id2label/" + std::to_string(i), "LABEL_" + std::to_string(i)));
    const auto depths = f.config().get<std::vector<int>>("depths");
    for (std::size_t stage = 0; stage < depths.size(); ++stage) {
      for (int i = 0; i < depths[stage]; ++i) {
        const std::string at = "resnet.encoder.stages." + std::to_string(stage) + ".layers." + std::to_string(i);
        const index_t stride = stage > 0 && i == 0 ? 2 : 1;
        blocks_.push_back({{f, at + ".layer.0", 1}, {f, at + ".layer.1", stride}, {f, at + ".layer.2", 1}, {}});
        if (f.contains(at + ".shortcut.convolution.weight"))
          blocks_.back().shortcut.emplace(f, at + ".shortcut", stride);
      }
    }
  }

  unit stem_;
  std::vector<block> blocks_;
  weight_t<Format, 2> weight_;
  el::tensor<float, 1> bias_;
  std::vector<std::string> labels_;
};

}  // namespace models
