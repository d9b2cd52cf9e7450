// The types in which GGUF stores tensors. Those that are quantised keep blocks of small integers with a few scales.
#pragma once

#include "array.hpp"

namespace etl_like::detail::io {

struct gguf_type {
  std::uint32_t number;
  const char* name;
  std::optional<dtype> loads_as{};  // nothing if it cannot be loaded
  std::size_t block_elements = 1, block_bytes = 0;
  void (*decode)(const std::uint8_t* block, float* to) = nullptr;  // null if the bytes are the elements
};

// Null if it is not known.
const gguf_type* gguf_type_numbered(std::uint32_t number);
const gguf_type* gguf_type_named(std::string_view name);

// As read_array does. Throws, naming the type, if it cannot be loaded. The blocks of each index of the first axis
// may be filled out.
void read_gguf_array(byte_source& source, const array_info& info, const gguf_type* type, const load_target& target);

}  // namespace etl_like::detail::io
