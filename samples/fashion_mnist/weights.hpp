// Saving and reloading a model, as a safetensors file that PyTorch's load_state_dict also takes.
#pragma once

#include <etl_like/io.hpp>

#include "fashion_mnist/models.hpp"

namespace fashion {

template <class Model>
void save(Model& model, const std::filesystem::path& path) {
  std::vector<el::named_array> arrays;
  each_tensor(model, [&](const std::string& name, const auto& values) { arrays.emplace_back(name, values); });
  el::save_safetensors(path, arrays);
}

template <class Model>
void load(Model& model, const std::filesystem::path& path) {
  const el::safetensors_file file(path);
  each_tensor(model, [&]<int Rank>(const std::string& name, tensor<Rank>& values) {
    auto saved = file.load<float, Rank>(name);
    if (saved.shape() != values.shape()) throw el::io_error(path.string() + ": " + name + " does not fit this model");
    values = std::move(saved);
  });
}

}  // namespace fashion
