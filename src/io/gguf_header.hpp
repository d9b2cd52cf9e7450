// The header of a GGUF file: typed metadata, and each tensor's name, shape, type and place.
#pragma once

#include "gguf_types.hpp"

namespace etl_like::detail::io {

// A vocabulary of 250,000 tokens takes about a tenth of this.
inline constexpr std::uint64_t max_gguf_header_bytes = 100'000'000;

struct gguf_entry {
  array_info info;
  const gguf_type* type;  // null if it is not known
  std::uint64_t begin;    // in the file
};

// The metadata stay as bytes until they are asked for.
class gguf_header {
 public:
  // Checks that the tensors lie apart and within the source, and leaves that anywhere.
  explicit gguf_header(byte_source& source);

  const std::vector<gguf_entry>& entries() const { return entries_; }
  const std::vector<std::string>& keys() const { return keys_; }
  bool has_key(std::string_view key) const { return values_.contains(key); }

  // Each throws unless the value is there, is of that kind, and is a list just if one is asked for. Numbers must fit
  // the target's type exactly; its rank is 1 for a list and otherwise 0.
  void read_numbers(std::string_view key, const load_target& target) const;
  std::vector<std::string> read_texts(std::string_view key, bool is_list) const;

 private:
  struct value {
    std::uint32_t type;  // of its items
    bool is_list;
    std::uint64_t count, begin;
  };
  class parser;

  const value& value_of(std::string_view key, bool is_text, bool is_list) const;
  std::uint64_t alignment() const;
  void place_entries(std::uint64_t header_bytes, std::uint64_t file_bytes);

  std::string bytes_;
  std::vector<std::string> keys_;
  std::map<std::string, value, std::less<>> values_;
  std::vector<gguf_entry> entries_;
};

}  // namespace etl_like::detail::io
