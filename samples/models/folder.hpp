// A model's folder as Hugging Face publishes it: config.json beside model.safetensors.
#pragma once

#include <cstdio>
#include <etl_like/io.hpp>
#include <etl_like/nn.hpp>
#include <fstream>
#include <nlohmann/json.hpp>

namespace el = etl_like;
namespace nn = el::nn;

namespace models {

using el::index_t;

// hipcc 5.2 crashes on nlohmann-json unless it has been asked this first.
static_assert(!std::is_copy_assignable_v<nlohmann::json::object_t::value_type>);

class folder {
 public:
  // Throws unless the configuration has each of these settings, or leaves it out. `model_type` must be there.
  folder(const std::filesystem::path& path, const nlohmann::json& needed)
      : config_path_(path / "config.json"), config_(read_config(needed)), weights_(path / "model.safetensors") {}

  template <class T>
  T setting(const std::string& name) const {
    try {
      return config_.at(nlohmann::json::json_pointer("/" + name)).get<T>();
    } catch (const nlohmann::json::exception& cause) {
      refuse("cannot read the setting " + name + ": " + cause.what());
    }
  }

  const el::safetensors_file& weights() const { return weights_; }

 private:
  [[noreturn]] void refuse(const std::string& problem) const {
    throw std::runtime_error(config_path_.string() + ": " + problem);
  }

  nlohmann::json read_config(const nlohmann::json& needed) const {
    std::ifstream file(config_path_);
    if (!file) refuse("cannot open it; name a folder that holds config.json and model.safetensors");
    auto config = nlohmann::json::parse(file, nullptr, false);
    if (!config.is_object()) refuse("it is not a JSON object");
    if (const auto type = config["model_type"]; type != needed["model_type"])
      refuse("model_type is " + type.dump() + ", but this program runs " + needed["model_type"].dump());
    for (const auto& [name, value] : needed.items()) {
      if (config.contains(name) && config[name] != value)
        refuse(name + " is " + config[name].dump() + ", but this program runs only " + value.dump());
    }
    return config;
  }

  std::filesystem::path config_path_;
  nlohmann::json config_;
  el::safetensors_file weights_;
};

// The body of `main`: checks the number of arguments, and turns an exception into a message.
template <class Run>
int run_program(int argc, char** argv, int least, int most, const char* usage, Run run) {
  if (argc - 1 < least || argc - 1 > most) {
    std::fputs(usage, stderr);
    return 2;
  }
  try {
    run();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", std::filesystem::path(argv[0]).filename().c_str(), error.what());
    return 1;
  }
}

}  // namespace models
