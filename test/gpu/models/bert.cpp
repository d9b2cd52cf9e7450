// The sample's encoder gives the same embeddings on the GPU as on the host.
#include "models/bert.hpp"

#include "gpu/support/mirror.hpp"

namespace bert_test {

using el::index_t;

void write_model(const std::filesystem::path& folder) {
  constexpr index_t width = 24, words = 50;
  std::filesystem::create_directories(folder);
  std::ofstream(folder / "config.json")
      << R"({"model_type": "bert", "layer_norm_eps": 1e-12, "num_attention_heads": 3, "num_hidden_layers": 1})";

  std::vector<el::named_array> arrays;
  const auto add = [&](const std::string& name, auto... extents) {
    arrays.emplace_back(name, el::eval(el::uniform<float>(el::seed{arrays.size()}, extents...) - 0.5F));
  };
  const auto add_layer = [&](const std::string& name, index_t outputs, auto... inputs) {
    add(name + ".weight", outputs, inputs...);
    add(name + ".bias", outputs);
  };
  for (const std::string table : {"word", "position", "token_type"})
    add("embeddings." + table + "_embeddings.weight", words, width);
  const std::string at = "encoder.layer.0.";
  for (const char* name : {"self.query", "self.key", "self.value", "output.dense"})
    add_layer(at + "attention." + name, width, width);
  add_layer(at + "intermediate.dense", 2 * width, width);
  add_layer(at + "output.dense", width, 2 * width);
  for (const std::string& name : {std::string("embeddings"), at + "attention.output", at + "output"})
    add_layer(name + ".LayerNorm", width);
  el::save_safetensors(folder / "model.safetensors", arrays);
}

TEST_CASE("an encoder with random weights embeds padded sentences as it does on the host") {
  const auto folder = std::filesystem::temp_directory_path() / ("bert-" + std::to_string(std::random_device()()));
  write_model(folder);
  const el::tensor<index_t, 2> tokens{{3, 14, 15, 9, 26}, {5, 35, 8, -1, -1}};
  const auto there = models::bert<el::gpu::device>(folder).embed(el::gpu::to_device(tokens));
  CHECK(test::close(el::gpu::to_host(there), models::bert<>(folder).embed(tokens), 1e-4));
  std::filesystem::remove_all(folder);
}

}  // namespace bert_test
