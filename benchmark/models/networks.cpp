// The samples' models, with their published weights and random inputs.
#include "engine/python.hpp"
#include "models/bert.hpp"
#include "models/llama.hpp"
#include "models/resnet.hpp"

namespace bench {
namespace {

contest beside_runtimes(const std::string& model, auto run) {
  const auto peer = [&](const char* name, const std::string& function) {
    return in_python(name, "models.peers." + function + ' ' + model);
  };
  return compared({giving(ours, run), peer("PyTorch", "in_torch"), peer("ONNX Runtime", "in_onnx_runtime"),
                   peer("OpenVINO", "in_openvino")});
}

contest minilm(index_t sentences, index_t length) {
  const std::string name = "sentence-transformers/all-MiniLM-L6-v2";
  const auto tokens = between<index_t>(1000, 30000, sentences, length);
  share(tokens);
  return beside_runtimes(name, [=, model = models::bert<>(ask({"fetch", name}))] { return model.embed(tokens); });
}

contest resnet(index_t batch) {
  const std::string name = "microsoft/resnet-50";
  const auto images = between<float>(-2, 2, batch, 3, 224, 224);
  share(images);
  return beside_runtimes(
      name, [=, model = std::make_shared<models::resnet>(ask({"fetch", name}))] { return model->classify(images); });
}

// Reads the first `known` tokens once, and the others at each call.
contest smollm(index_t known, index_t fresh) {
  const std::string name = "HuggingFaceTB/SmolLM2-135M-Instruct";
  const std::filesystem::path folder = ask({"fetch", name});
  const auto first = between<index_t>(100, 40000, known), rest = between<index_t>(100, 40000, fresh);
  const auto model = std::make_shared<models::llama>(folder, known + fresh);
  if (known > 0) model->read(first, 0);
  share(first, rest);
  // In bfloat16 PyTorch rounds every step so, and the sample only its weights.
  contest all = compared({giving(ours, [=] { return model->read(rest, known); }),
                          in_python("PyTorch", "models.peers.llama " + name + " float32"),
                          in_python("PyTorch", "models.peers.llama " + name + " bfloat16")},
                         0.1);
  if (fresh == 1) all.push_back(memory_reads(static_cast<double>(file_size(folder / "model.safetensors"))));
  return all;
}

const rows added("Published models", {{"MiniLM, 8×128 tokens", [] { return minilm(8, 128); }},
                                      {"MiniLM, 1×16 tokens", [] { return minilm(1, 16); }},
                                      {"ResNet-50, batch 1", [] { return resnet(1); }},
                                      {"ResNet-50, batch 8", [] { return resnet(8); }},
                                      {"SmolLM2, a prompt of 58 tokens", [] { return smollm(0, 58); }},
                                      {"SmolLM2, the next token", [] { return smollm(58, 1); }}});

}  // namespace
}  // namespace bench
