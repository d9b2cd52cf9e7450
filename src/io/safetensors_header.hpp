// The header of a safetensors file: a length, and a JSON object that gives each tensor's type, shape and bytes.
#pragma once

#include "array.hpp"

namespace etl_like::detail::io {

// The format's own limit.
inline constexpr std::uint64_t max_safetensors_header_bytes = 100'000'000;

struct safetensors_entry {
  array_info info;
  std::uint64_t begin = 0, end = 0;  // Counted from the end of the header.
};

struct safetensors_header {
  std::vector<safetensors_entry> entries;  // In the order of their data.
  file_metadata metadata;
};

// Leaves `source` at the data, having checked that the entries cover it exactly.
safetensors_header read_safetensors_header(byte_source& source);

// Everything that goes before the data, for arrays stored in the order given.
std::string make_safetensors_header(std::span<const save_source* const> arrays, const file_metadata& metadata);

}  // namespace etl_like::detail::io
