// Reads the index event by event: nlohmann's tree allocates in its destructor, and so aborts when memory runs out.
#include "shard_index.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "failure.hpp"
#include "safetensors_header.hpp"

namespace etl_like::detail::io {
namespace {

namespace fs = std::filesystem;

// Links are not resolved, since Hugging Face's cache makes each shard a link to another folder.
bool stays_in_folder(const std::string& shard) {
  const fs::path path = shard;
  return !shard.empty() && shard.find('\0') == std::string::npos && path.is_relative() &&
         std::find(path.begin(), path.end(), "..") == path.end();
}

// Receives nlohmann's parsing events, and keeps the pairs of the object "weight_map".
class index_reader {
 public:
  shard_index result;

  bool start_object(std::size_t) {
    other_value();
    in_map_ = depth_ == 1 && key_ == "weight_map";
    return descend();
  }

  bool end_object() {
    in_map_ = false;
    return end_array();
  }

  bool start_array(std::size_t) { return other_value() && descend(); }

  bool end_array() {
    --depth_;
    key_.clear();
    return true;
  }

  bool key(std::string& text) {
    key_ = std::move(text);
    return true;
  }

  bool string(std::string& shard) {
    if (!in_map_) return true;
    if (!stays_in_folder(shard))
      throw failure("the shard " + in_quotes(shard) + " is not a file in the index's folder");
    if (!names_.insert(key_).second) throw failure("damaged index: it names " + in_quotes(key_) + " twice");
    result[shard].insert(key_);
    return true;
  }

  bool null() const { return other_value(); }
  bool boolean(bool) const { return other_value(); }
  bool number_unsigned(std::uint64_t) const { return other_value(); }
  bool number_integer(std::int64_t) const { return other_value(); }
  bool number_float(double, const std::string&) const { return other_value(); }
  bool binary(nlohmann::json::binary_t&) const { return other_value(); }

  [[noreturn]] bool parse_error(std::size_t position, const std::string&, const nlohmann::json::exception&) {
    throw failure("damaged index: invalid JSON at its byte " + std::to_string(position));
  }

 private:
  bool other_value() const {
    if (in_map_) throw failure("damaged index: the shard of " + in_quotes(key_) + " is not a string");
    return true;
  }

  bool descend() {
    if (++depth_ > max_nesting)
      throw failure("the index nests deeper than the limit of " + std::to_string(max_nesting));
    return true;
  }

  int depth_ = 0;
  bool in_map_ = false;
  std::string key_;
  std::set<std::string> names_;
};

// A broken link counts, so that opening it gives the cause.
bool holds(const fs::path& folder, const char* name) {
  std::error_code ignored;
  return fs::symlink_status(folder / name, ignored).type() != fs::file_type::not_found;
}

}  // namespace

fs::path weights_in(const fs::path& folder) {
  for (const char* name : {"model.safetensors", "model.safetensors.index.json"}) {
    if (holds(folder, name)) return folder / name;
  }
  if (holds(folder, "pytorch_model.bin") || holds(folder, "pytorch_model.bin.index.json")) {
    throw failure(
        "the weights are only in pytorch_model.bin, a pickle, which is never read; load the model with transformers "
        "and call save_pretrained to write them as safetensors");
  }
  throw failure("the directory holds neither model.safetensors nor model.safetensors.index.json");
}

bool names_an_index(const fs::path& path) { return path.native().ends_with(".index.json"); }

shard_index read_shard_index(const fs::path& path) {
  const input_file file(path);
  if (file.size() > max_safetensors_header_bytes)
    throw failure("the index is over the limit of " + std::to_string(max_safetensors_header_bytes) + " bytes");
  const std::string text = file.read_unchanged([&] { return file_source(file).read_text(file.size(), "the index"); });
  if (const std::string guess = guess_format(text); !guess.empty()) throw failure("not an index of shards" + guess);
  index_reader reader;
  nlohmann::json::sax_parse(text, &reader);
  if (reader.result.empty()) throw failure("damaged index: it has no 'weight_map' from arrays' names to shards");
  return std::move(reader.result);
}

}  // namespace etl_like::detail::io
