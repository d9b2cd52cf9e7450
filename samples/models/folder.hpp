// A model's folder as Hugging Face publishes it: settings in JSON files, beside safetensors weights.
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
using nlohmann::json;

// hipcc 5.2 crashes on nlohmann-json unless it has been asked this first.
static_assert(!std::is_copy_assignable_v<json::object_t::value_type>);

// One JSON file. A name may be a path into it, such as "rope_scaling/factor". A null or empty setting counts as absent.
class settings {
 public:
  enum presence { required, optional };

  explicit settings(std::filesystem::path path, presence wanted = required) : path_(std::move(path)) {
    if (wanted == optional && !std::filesystem::exists(path_)) return;
    std::ifstream file(path_);
    if (!file) refuse("cannot open it; name a folder that holds all of a model's files");
    values_ = json::parse(file, nullptr, false);
    if (!values_.is_structured()) refuse("it is not a JSON object or list");
  }

  // Settings that a file of another kind stands for.
  settings(std::filesystem::path path, json values) : path_(std::move(path)), values_(std::move(values)) {}

  bool has(const std::string& name) const { return values_.contains(at(name)) && !values_[at(name)].empty(); }

  template <class T>
  T get(const std::string& name) const {
    try {
      return values_.at(at(name)).get<T>();
    } catch (const json::exception& cause) {
      refuse("cannot read the setting " + name + ": " + cause.what());
    }
  }

  template <class T>
  T get(const std::string& name, T otherwise) const {
    return has(name) ? get<T>(name) : otherwise;
  }

  // Throws unless each of these settings has this value, or is absent.
  void require(const json& needed) const {
    for (const auto& setting : needed.items()) {
      if (has(setting.key()) && values_[at(setting.key())] != setting.value())
        refuse_value(setting.key(), setting.value().is_null() ? "models without it" : setting.value().dump());
    }
  }

  [[noreturn]] void refuse_value(const std::string& name, const std::string& supported) const {
    refuse(name + " is " + get<json>(name).dump() + ", but this program runs " + supported + " only");
  }

  [[noreturn]] void refuse(const std::string& problem) const {
    throw std::runtime_error(path_.string() + ": " + problem);
  }

 private:
  static json::json_pointer at(const std::string& name) { return json::json_pointer("/" + name); }

  std::filesystem::path path_;
  json values_;
};

// What a model holds its weights as. Format is float, or one that el::quantize takes.
template <class Format, int Rank, class Space = el::host>
struct held_as {
  using type = el::view<const Format, Rank, Space>;
};
template <el::weight_format Format, int Rank, class Space>
struct held_as<Format, Rank, Space> {
  using type = el::quantized<Format, Rank, Space>;
};
template <class Format, int Rank, class Space = el::host>
using weight_t = typename held_as<Format, Rank, Space>::type;

// Weight is a view or a quantized, on the host. The file has it as `stored`, and the model as `name`.
template <class Weight>
Weight load_weight(const auto& model, const el::archive_file& file, const std::string& stored,
                   const std::string& name) {
  if constexpr (!requires { typename Weight::format; }) {
    return model.template array<el::value_t<Weight>, Weight::rank>(name);
  } else if constexpr (std::same_as<typename Weight::format, el::bfloat16>) {
    return el::quantize<el::bfloat16>(file.load<float, Weight::rank>(stored, el::convert));
  } else {
    return file.load<typename Weight::format, Weight::rank>(stored);
  }
}

class folder {
 public:
  // Throws unless config.json has the settings that are `needed`, or leaves them out. A model that was saved with a
  // head has `prefix` before the names of its other arrays.
  folder(const std::filesystem::path& path, const json& needed, std::string prefix = "")
      : config_(read_config(path, needed)), weights_(path), prefix_(std::move(prefix)) {}

  static constexpr bool pairs_neighbours = false;  // see gguf_llama

  const settings& config() const { return config_; }
  const el::safetensors_file& weights() const { return weights_; }
  bool contains(const std::string& name) const { return weights_.contains(stored_name(name)); }

  // Mapped if it is stored as T, and otherwise converted.
  template <class T, int Rank>
  el::view<const T, Rank> array(const std::string& name) const {
    const std::string stored = stored_name(name);
    const auto type = weights_.info(stored).type;
    if (type == el::dtype_of<T>) return weights_.map<T, Rank>(stored);
    const auto copy =
        type == el::dtype::float64 ? weights_.load<T, Rank>(stored, el::convert) : weights_.load<T, Rank>(stored);
    return copy;
  }

  template <class Weight>
  Weight weight(const std::string& name) const {
    return load_weight<Weight>(*this, weights_, stored_name(name), name);
  }

 private:
  std::string stored_name(const std::string& name) const {
    return weights_.contains(prefix_ + name) ? prefix_ + name : name;
  }

  static settings read_config(const std::filesystem::path& path, const json& needed) {
    settings config(path / "config.json");
    if (!config.has("model_type")) config.refuse("it has no model_type");
    config.require({{"model_type", needed.at("model_type")}});
    config.require(needed);
    config.require({{"quantization_config", nullptr}, {"transformers_weights", nullptr}});
    if (std::filesystem::exists(path / "adapter_config.json"))
      config.refuse("adapter_config.json is beside it; merge the adapter into the weights, and save the model again");
    return config;
  }

  settings config_;
  el::safetensors_file weights_;
  std::string prefix_;
};

// Takes "--weights FORMAT" from the end of the arguments, and returns the format, or else "".
inline std::string take_format(int& argc, char** argv) {
  return argc > 2 && argv[argc - 2] == std::string_view("--weights") ? argv[(argc -= 2) + 1] : "";
}

// Calls run(std::type_identity<Format>), where "" stands for float.
auto with_format(const std::string& name, const auto& run) {
  if (name == "q8") return run(std::type_identity<el::q8>{});
  if (name == "q4") return run(std::type_identity<el::q4>{});
  if (name == "bf16") return run(std::type_identity<el::bfloat16>{});
  if (!name.empty()) throw std::invalid_argument("--weights takes q8, q4 or bf16, and not " + name);
  return run(std::type_identity<float>{});
}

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
