// Quantised weights in safetensors, which has no type for them. Each is an array of bytes, [outputs, the bytes of an
// output's blocks as GGUF stores them], and a note among the metadata gives its type and shape.
#pragma once

#include "gguf_types.hpp"
#include "safetensors_header.hpp"

namespace etl_like::detail::io {

// Gives each entry that has a note the type and shape that it stands for, and removes the notes.
void apply_notes(safetensors_header& header);

// After that.
inline bool has_blocks(const safetensors_entry& entry) {
  return entry.info.type && entry.info.stored_type.starts_with('Q');
}
void read_entry(byte_source& source, const safetensors_entry& entry, const load_target& target);

// The arrays as they are stored. It adds their notes to the metadata.
std::vector<save_source> in_stored_form(std::span<const save_source> arrays, file_metadata& metadata);

}  // namespace etl_like::detail::io
