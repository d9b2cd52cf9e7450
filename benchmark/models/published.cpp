// The samples' models, as they are.
#include "models/bert.hpp"
#include "models/llama.hpp"
#include "models/resnet.hpp"
#include "rows.hpp"

namespace model_bench {
namespace {

template <class Compute>
runner saving(Compute compute) {
  return [compute](const std::string& path) {
    const auto result = compute();
    if (!path.empty()) el::save_npy(path, result);
  };
}

}  // namespace

runner embedder(const std::filesystem::path& model, const std::filesystem::path& tokens) {
  return saving(
      [m = std::make_shared<models::bert<>>(model), x = el::load_npy<el::index_t, 2>(tokens)] { return m->embed(x); });
}

runner classifier(const std::filesystem::path& model, const std::filesystem::path& images) {
  return saving(
      [m = std::make_shared<models::resnet>(model), x = el::load_npy<float, 4>(images)] { return m->classify(x); });
}

runner prompt_reader(const std::filesystem::path& model, const std::filesystem::path& tokens) {
  const auto x = el::load_npy<el::index_t, 1>(tokens);
  return saving([m = std::make_shared<models::llama>(model, x.size()), x] { return m->read(x, 0); });
}

runner token_decoder(const std::filesystem::path& model, const std::filesystem::path& tokens) {
  const auto x = el::load_npy<el::index_t, 1>(tokens);
  const auto m = std::make_shared<models::llama>(model, x.size());
  m->read(el::slice<0>(x, 0, -1), 0);
  return saving([m, x] { return m->read({x[-1]}, x.size() - 1); });
}

}  // namespace model_bench
