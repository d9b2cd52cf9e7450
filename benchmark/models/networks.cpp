// The samples' models, with their published weights, in float and in narrow formats.
#include <iomanip>
#include <sstream>

#include "engine/python.hpp"
#include "models/bert.hpp"
#include "models/llama.hpp"
#include "models/resnet.hpp"

namespace bench {
namespace {

using rows_of_numbers = el::view<const double, 2>;

// How near some results are to those in float. Ours must be no worse than `limit`.
struct measure {
  std::string name;
  double (*of)(const rows_of_numbers& got, const rows_of_numbers& exact);
  bool higher_is_better;
  double limit;
};

// Without each row's mean, which would flatter a classifier's scores.
double least_cosine(const rows_of_numbers& got, const rows_of_numbers& exact) {
  const el::tensor<double, 2> a = got - el::mean<1>(got, el::keepdims), b = exact - el::mean<1>(exact, el::keepdims);
  return el::min(el::sum<1>(a * b) / el::sqrt(el::sum<1>(a * a) * el::sum<1>(b * b)));
}

double mean_divergence(const rows_of_numbers& got, const rows_of_numbers& exact) {
  return el::mean(el::sum<1>(nn::softmax<1>(exact) * (nn::log_softmax<1>(exact) - nn::log_softmax<1>(got))));
}

contest measured(const std::vector<entrant>& entrants, const answer& exact, index_t results, const measure& by) {
  contest all;
  for (const entrant& own : entrants) {
    const answer got = own.run_once();
    if (got.size() != exact.size()) throw wrong_answer("the results of " + own.name + " have the wrong size");
    const index_t width = std::ssize(got) / results;
    const double found = by.of(el::borrow(got.data(), results, width), el::borrow(exact.data(), results, width));
    std::ostringstream text;
    text << by.name << ' ' << std::fixed << std::setprecision(4) << found;
    const bool is_sound = !all.empty() || (by.higher_is_better ? found >= by.limit : found <= by.limit);
    const auto check = [is_sound, verdict = text.str()] {
      if (!is_sound) throw wrong_answer("it is too far from the result in float: " + verdict);
    };
    all.push_back({own.name, own.time, check, text.str()});
  }
  return all;
}

template <class Format>
contest beside_runtimes(const std::string& model, index_t results, double least, auto run) {
  const auto peer = [&](const char* name, const std::string& function, const std::string& precision) {
    return in_python(name, "models.peers." + function + ' ' + model + ' ' + precision);
  };
  const entrant own = giving(ours, run), torch = peer("PyTorch", "in_torch", "");
  if constexpr (std::same_as<Format, float>) {
    return compared(
        {own, torch, peer("ONNX Runtime", "in_onnx_runtime", "f32"), peer("OpenVINO", "in_openvino", "f32")});
  }
  std::vector<entrant> all{own, peer("OpenVINO", "in_openvino", std::same_as<Format, el::q8> ? "int8" : "default")};
  if (std::same_as<Format, el::q8>) all.push_back(peer("ONNX Runtime", "in_onnx_runtime", "int8"));
  return measured(all, torch.run_once(), results, {"cosine", least_cosine, true, least});
}

el::tensor<index_t, 1> prose(const std::string& model, index_t count) {
  const answer tokens = in_python("", "models.peers.prose " + model).run_once();
  if (std::ssize(tokens) < count) throw unsupported("the manual is too short to give it a text");
  return el::cast<index_t>(el::borrow(tokens.data(), count));
}

template <class Format>
contest minilm(index_t sentences, index_t length) {
  const std::string name = "sentence-transformers/all-MiniLM-L6-v2";
  const models::bert<el::host, Format> model(ask({"fetch", name}));
  const el::tensor<index_t, 2> tokens = el::reshape(prose(name, sentences * length), sentences, length);
  share(tokens);
  return beside_runtimes<Format>(name, sentences, 0.999, [=] { return model.embed(tokens); });
}

// Noise at every scale, as a photograph has.
el::tensor<float, 4> clouds(index_t batch) {
  el::tensor<float, 4> images(batch, 3, 224, 224);
  for (const index_t side : {2, 4, 8, 16, 32, 64, 128})
    images += nn::interpolate(between<float>(-0.8, 0.8, batch, 3, side, side), {224, 224}, nn::bilinear);
  return images;
}

template <class Format>
contest resnet(index_t batch) {
  const std::string name = "microsoft/resnet-50";
  const auto model = std::make_shared<models::resnet<Format>>(ask({"fetch", name}));
  const auto images = clouds(batch);
  share(images);
  return beside_runtimes<Format>(name, batch, 0.99, [=] { return model->classify(images); });
}

// Reads the first `known` tokens once, and the fresh ones at each call. Its accuracy is over some further tokens too.
contest smollm(const std::string& format, index_t known, index_t fresh) {
  constexpr index_t further = 63;
  const std::string name = "HuggingFaceTB/SmolLM2-135M-Instruct";
  const std::filesystem::path folder = ask({"fetch", name});
  const index_t end = known + fresh;
  const auto text = prose(name, end + further);
  const el::tensor<index_t, 1> first = text(range{0, known}), rest = text(range{known, end});
  share(first, rest, text(range{end, end + further}));
  const auto model = std::make_shared<models::llama>(folder, end + further, format);
  if (known > 0) model->read(first, 0);
  entrant own = giving(ours, [=] { return model->read(rest, known); });
  own.run_once = [=] {
    answer all;
    for (index_t i = 0; i <= further; ++i) {
      const auto scores = i == 0 ? model->read(rest, known) : model->read({text(end + i - 1)}, end + i - 1);
      all.insert(all.end(), scores.begin(), scores.end());
    }
    return all;
  };
  const entrant torch = in_python("PyTorch", "models.peers.llama " + name + " float32");
  const std::string kind = format == "q8" ? "Q8_0" : format == "q4" ? "Q4_0" : "BF16";
  std::vector<entrant> entrants{own, in_python("llama.cpp", "models.peers.in_llama_cpp " + name + ' ' + kind)};
  if (format.empty()) entrants.push_back(torch);
  const double most = format == "q8" ? 0.01 : format == "q4" ? 0.4 : format == "bf16" ? 1e-3 : 1e-6;
  return measured(entrants, torch.run_once(), further + 1, {"KL", mean_divergence, false, most});
}

template <class Format>
std::vector<row> encoders(const std::string& format) {
  return {{"MiniLM in " + format + ", 8×128 tokens", [] { return minilm<Format>(8, 128); }},
          {"MiniLM in " + format + ", 1×16 tokens", [] { return minilm<Format>(1, 16); }},
          {"ResNet-50 in " + format + ", batch 1", [] { return resnet<Format>(1); }},
          {"ResNet-50 in " + format + ", batch 8", [] { return resnet<Format>(8); }}};
}

std::vector<row> decoders() {
  std::vector<row> all;
  for (const std::string format : {"q8", "q4", "bf16", ""}) {
    const std::string name = "SmolLM2 " + (format.empty() ? "as stored" : "in " + format);
    all.push_back({name + ", a prompt of 58 tokens", [=] { return smollm(format, 0, 58); }});
    all.push_back({name + ", a prompt of 512 tokens", [=] { return smollm(format, 0, 512); }});
    all.push_back({name + ", the next token", [=] { return smollm(format, 58, 1); }});
  }
  return all;
}

const rows of_text("A language model, beside llama.cpp in the same format", decoders());
const rows in_bytes("Encoders in q8, beside int8 runtimes", encoders<el::q8>("q8"));
const rows in_brain_floats("Encoders in bfloat16, beside OpenVINO's default", encoders<el::bfloat16>("bf16"));
const rows in_floats("Encoders in float", encoders<float>("float"));

}  // namespace
}  // namespace bench
