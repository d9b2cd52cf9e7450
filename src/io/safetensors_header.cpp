// Turns the JSON into entries as it is parsed, so a large or hostile header never becomes a large tree.
#include "safetensors_header.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "failure.hpp"

namespace etl_like::detail::io {
namespace {

using json = nlohmann::json;

constexpr const char* metadata_key = "__metadata__";

constexpr std::pair<dtype, std::string_view> dtype_names[] = {
    {dtype::boolean, "BOOL"}, {dtype::int8, "I8"},       {dtype::int16, "I16"},     {dtype::int32, "I32"},
    {dtype::int64, "I64"},    {dtype::uint8, "U8"},      {dtype::uint16, "U16"},    {dtype::uint32, "U32"},
    {dtype::uint64, "U64"},   {dtype::float16, "F16"},   {dtype::bfloat16, "BF16"}, {dtype::float32, "F32"},
    {dtype::float64, "F64"},  {dtype::complex64, "C64"},
};

std::string code_of(dtype type) {
  for (const auto& code : dtype_names) {
    if (code.first == type) return std::string(code.second);
  }
  throw failure(std::string("safetensors has no ") + name_of(type) + "; use save_npy or save_npz");
}

std::string json_string(const std::string& text) {
  try {
    return json(text).dump();
  } catch (const json::type_error&) {
    throw failure("names and metadata must be UTF-8");
  }
}

void append_item(std::string& list, const std::string& item) { list += (list.empty() ? "" : ",") + item; }

// Receives nlohmann's parsing events. Depth 1 is the header, 2 a tensor's entry or the metadata, 3 a list of numbers.
class header_reader {
 public:
  safetensors_header result;

  bool start_object(std::size_t) {
    if (depth_ == 1) {
      type_.reset();
      shape_.reset();
      offsets_.reset();
    }
    if (depth_ > 1) other_value();
    return descend();
  }

  bool end_object() {
    if (--depth_ == 1 && name_ != metadata_key) about_array(name_, [&] { finish_entry(); });
    return true;
  }

  bool start_array(std::size_t) {
    if (depth_ == 2 && list()) {
      list()->emplace();
    } else {
      other_value();
    }
    return descend();
  }

  bool end_array() {
    --depth_;
    return true;
  }

  bool key(std::string& text) {
    if (depth_ == 1 && !names_.insert(text).second)
      throw failure("damaged header: it names " + in_quotes(text) + " twice");
    if (depth_ <= 2) (depth_ == 1 ? name_ : field_) = std::move(text);
    return true;
  }

  bool string(std::string& text) {
    if (depth_ == 2 && name_ == metadata_key) {
      result.metadata[field_] = std::move(text);
    } else if (depth_ == 2 && field_ == "dtype") {
      type_ = std::move(text);
    } else {
      other_value();
    }
    return true;
  }

  bool number_unsigned(std::uint64_t value) {
    if (depth_ != 3 || !list() || value > std::numeric_limits<index_t>::max()) return other_value();
    if ((*list())->size() == max_stored_rank)
      throw failure("the rank is over the limit of " + std::to_string(max_stored_rank));
    (*list())->push_back(static_cast<index_t>(value));
    return true;
  }

  bool null() { return (depth_ == 1 && name_ == metadata_key) || other_value(); }
  bool boolean(bool) { return other_value(); }
  bool number_integer(std::int64_t) { return other_value(); }
  bool number_float(double, const std::string&) { return other_value(); }
  bool binary(json::binary_t&) { return other_value(); }

  [[noreturn]] bool parse_error(std::size_t position, const std::string&, const json::exception&) {
    throw failure("damaged header: invalid JSON at its byte " + std::to_string(position));
  }

 private:
  // The list of numbers that the current field fills, if it is one of those.
  std::optional<std::vector<index_t>>* list() {
    if (name_ == metadata_key) return nullptr;
    return field_ == "shape" ? &shape_ : field_ == "data_offsets" ? &offsets_ : nullptr;
  }

  // Fields that the format does not define may hold anything, and are ignored.
  bool other_value() {
    if (depth_ == 0) throw failure("damaged header: it is not a JSON object");
    if (depth_ == 1) throw failure("damaged header: " + in_quotes(name_) + " is not a JSON object");
    if (name_ == metadata_key || field_ == "dtype" || list()) {
      throw failure("damaged header: " + in_quotes(name_) + " has an invalid " + in_quotes(field_));
    }
    return true;
  }

  bool descend() {
    if (++depth_ > max_nesting)
      throw failure("the header nests deeper than the limit of " + std::to_string(max_nesting));
    return true;
  }

  void finish_entry() {
    if (!type_ || !shape_ || !offsets_) throw failure("damaged header: it needs 'dtype', 'shape' and 'data_offsets'");
    if (offsets_->size() != 2 || offsets_->front() > offsets_->back()) {
      throw failure("damaged header: its 'data_offsets' " + shape_text(*offsets_) + " are not a range");
    }
    safetensors_entry entry{{name_, std::nullopt, *type_, *shape_},
                            static_cast<std::uint64_t>(offsets_->front()),
                            static_cast<std::uint64_t>(offsets_->back())};
    for (const auto& code : dtype_names) {
      if (code.second == *type_) entry.info.type = code.first;
    }
    if (entry.info.type && byte_count(*shape_, *entry.info.type) != entry.end - entry.begin) {
      throw failure("damaged header: " + *type_ + " of shape " + shape_text(*shape_) + " does not take " +
                    std::to_string(entry.end - entry.begin) + " bytes");
    }
    result.entries.push_back(std::move(entry));
  }

  int depth_ = 0;
  std::string name_, field_;
  std::set<std::string> names_;
  std::optional<std::string> type_;
  std::optional<std::vector<index_t>> shape_, offsets_;
};

// The format allows no gaps, overlaps or trailing bytes, so that a file cannot also be a file of another kind.
void check_coverage(const std::vector<safetensors_entry>& entries, const byte_source& data) {
  std::uint64_t covered = 0;
  for (const safetensors_entry& entry : entries) {
    if (entry.begin != covered) {
      throw failure("damaged header: " + in_quotes(entry.info.name) +
                    (entry.begin < covered ? " overlaps another array" : " comes after a gap in the data"));
    }
    covered = entry.end;
  }
  data.require(covered, "the data");
  if (covered < data.remaining()) {
    throw failure("damaged: " + std::to_string(data.remaining() - covered) + " bytes follow the last array");
  }
}

}  // namespace

safetensors_header read_safetensors_header(byte_source& source) {
  const std::uint64_t length = source.read_little_endian(8, "the header's length");
  if (length > max_safetensors_header_bytes) {
    throw failure("not a safetensors file: the header claims " + std::to_string(length) + " bytes, over the limit of " +
                  std::to_string(max_safetensors_header_bytes));
  }
  header_reader reader;
  json::sax_parse(source.read_text(length, "the header"), &reader);
  std::vector<safetensors_entry>& entries = reader.result.entries;
  std::stable_sort(entries.begin(), entries.end(), [](const safetensors_entry& a, const safetensors_entry& b) {
    return std::pair(a.begin, a.end) < std::pair(b.begin, b.end);
  });
  check_coverage(entries, source);
  return std::move(reader.result);
}

// Written as text: nlohmann's tree allocates in its destructor, and so aborts when memory runs out.
std::string make_safetensors_header(std::span<const save_source* const> arrays, const file_metadata& metadata) {
  std::string entries, pairs;
  for (const auto& pair : metadata) append_item(pairs, json_string(pair.first) + ':' + json_string(pair.second));
  if (!metadata.empty()) entries = json_string(metadata_key) + ":{" + pairs + '}';
  std::uint64_t offset = 0;
  for (const save_source* array : arrays) {
    about_array(array->name, [&] {
      if (array->name == metadata_key) throw failure("the format reserves that name");
      const std::uint64_t end = offset + byte_count(array->shape, array->type);
      std::string shape;
      for (const index_t extent : array->shape) append_item(shape, std::to_string(extent));
      append_item(entries, json_string(array->name) + R"(:{"dtype":")" + code_of(array->type) + R"(","shape":[)" +
                               shape + R"(],"data_offsets":[)" + std::to_string(offset) + ',' + std::to_string(end) +
                               "]}");
      offset = end;
    });
  }

  std::string text = '{' + entries + '}';
  text.append(-text.size() % 8, ' ');
  const std::uint64_t length = text.size();
  if (length > max_safetensors_header_bytes) throw failure("the names and metadata are over the format's limit");
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + text;
}

}  // namespace etl_like::detail::io
