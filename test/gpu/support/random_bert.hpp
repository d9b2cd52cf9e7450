// A folder that the sample's encoder loads, with random weights.
#pragma once

#include <fstream>
#include <random>

#include "models/bert.hpp"

namespace el = etl_like;

namespace test {

class random_bert {
 public:
  static constexpr el::index_t words = 128;  // and places

  random_bert(el::index_t width, el::index_t heads, int layers) {
    std::filesystem::create_directories(path);
    std::ofstream(path / "config.json") << nlohmann::json{
        {"model_type", "bert"}, {"num_attention_heads", heads}, {"num_hidden_layers", layers}};
    for (const std::string table : {"word", "position", "token_type"})
      add("embeddings." + table + "_embeddings.weight", 1, words, width);
    add_norm("embeddings", width);
    for (int layer = 0; layer < layers; ++layer) {
      const std::string at = "encoder.layer." + std::to_string(layer) + ".";
      for (const char* name : {"self.query", "self.key", "self.value", "output.dense"})
        add_dense(at + "attention." + name, width, width);
      add_dense(at + "intermediate.dense", 4 * width, width);
      add_dense(at + "output.dense", width, 4 * width);
      add_norm(at + "attention.output", width);
      add_norm(at + "output", width);
    }
    el::save_safetensors(path / "model.safetensors", std::exchange(arrays_, {}));
  }
  random_bert(const random_bert&) = delete;
  random_bert& operator=(const random_bert&) = delete;
  ~random_bert() { std::filesystem::remove_all(path); }

  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("bert-" + std::to_string(std::random_device()()));

 private:
  template <class... Extents>
  void add(const std::string& name, double scale, Extents... extents) {
    arrays_.emplace_back(name, el::eval((el::uniform<float>(el::seed{arrays_.size()}, extents...) - 0.5F) * scale));
  }
  void add_dense(const std::string& name, el::index_t outputs, el::index_t inputs) {
    add(name + ".weight", 4 / std::sqrt(inputs), outputs, inputs);
    add(name + ".bias", 1, outputs);
  }
  void add_norm(const std::string& name, el::index_t width) {
    add(name + ".LayerNorm.weight", 4, width);
    add(name + ".LayerNorm.bias", 1, width);
  }

  std::vector<el::named_array> arrays_;
};

}  // namespace test
