// Loads and saves quantised weights.
#include "narrow.hpp"

#include <algorithm>
#include <cstring>
#include <sstream>
#include <stdexcept>

namespace etl_like::detail {
namespace io {
namespace {

constexpr std::string_view note_prefix = "etl_like.quantized.";

const gguf_type& gguf_type_of(narrow_format format) {
  return *gguf_type_named(format == narrow_format::bytes ? "Q8_0" : "Q4_0");
}

std::vector<index_t> shape_of_blocks(extents_ref shape, const gguf_type& type) {
  const auto blocks =
      (byte_count(shape.subspan(1), dtype::float32) / sizeof(float) + type.block_elements - 1) / type.block_elements;
  return {shape[0], static_cast<index_t>(blocks * type.block_bytes)};
}

array_info described_by(const std::string& note, const array_info& stored) {
  std::istringstream words(note);
  words.imbue(std::locale::classic());
  array_info own{stored.name, dtype::float32, {}, {}};
  words >> own.stored_type;
  for (index_t extent = 0; own.shape.size() < max_rank && !words.eof() && words >> extent;) own.shape.push_back(extent);
  const bool is_sound = words.eof() && !words.fail() && own.shape.size() >= 2 && std::ranges::min(own.shape) >= 0;
  if (!is_sound || (own.stored_type != "Q8_0" && own.stored_type != "Q4_0") || stored.type != dtype::uint8 ||
      stored.shape != shape_of_blocks(own.shape, *gguf_type_named(own.stored_type))) {
    throw failure("damaged header: the metadata call it " + in_quotes(note) + ", but it is " + stored.stored_type +
                  " of shape " + shape_text(stored.shape));
  }
  return own;
}

// The blocks of Q4_0 and Q5_0 are Q8_0's, but for their layout.
std::vector<std::byte> as_q8_0(const std::vector<std::byte>& blocks, const gguf_type& type) {
  std::vector<std::byte> wide;
  wide.reserve(blocks.size() / type.block_bytes * gguf_type_of(narrow_format::bytes).block_bytes);
  std::vector<std::uint8_t> unscaled(type.block_bytes);
  const half one = 1;
  for (const std::byte* block = blocks.data(); block != blocks.data() + blocks.size(); block += type.block_bytes) {
    std::memcpy(unscaled.data(), block, type.block_bytes);
    std::memcpy(unscaled.data(), &one, sizeof one);
    float numbers[block_terms];
    type.decode(unscaled.data(), numbers);
    wide.insert(wide.end(), block, block + sizeof one);
    for (const float number : numbers) wide.push_back(static_cast<std::byte>(static_cast<int>(number)));
  }
  return wide;
}

}  // namespace

void apply_notes(safetensors_header& header) {
  for (safetensors_entry& entry : header.entries) {
    const auto note = header.metadata.find(std::string(note_prefix) + entry.info.name);
    if (note != header.metadata.end())
      entry.info = about_array(entry.info.name, [&] { return described_by(note->second, entry.info); });
  }
  std::erase_if(header.metadata, [](const auto& pair) { return pair.first.starts_with(note_prefix); });
}

void read_entry(byte_source& source, const safetensors_entry& entry, const load_target& target) {
  has_blocks(entry) ? read_gguf_array(source, entry.info, gguf_type_named(entry.info.stored_type), target)
                    : read_array(source, {entry.info}, target);
}

std::vector<save_source> in_stored_form(std::span<const save_source> arrays, file_metadata& metadata) {
  for (const auto& pair : metadata) {
    if (pair.first.starts_with(note_prefix))
      throw failure("the key " + in_quotes(pair.first) + " is reserved, as all are that start with " +
                    in_quotes(note_prefix));
  }
  std::vector<save_source> stored(arrays.begin(), arrays.end());
  for (save_source& array : stored) {
    if (!array.narrow) continue;
    const gguf_type& type = gguf_type_of(array.format);
    std::string& note = metadata[std::string(note_prefix) + array.name] = type.name;
    for (const index_t extent : array.shape) note += ' ' + std::to_string(extent);
    array.type = dtype::uint8;
    array.shape = shape_of_blocks(array.shape, type);
    array.evaluate = [weight = array.narrow, bytes = byte_count(array.shape, dtype::uint8)] {
      const auto blocks = std::make_shared<std::vector<std::byte>>(bytes);
      weight_to_blocks(weight().matrix, blocks->data());
      return std::shared_ptr<const void>(blocks, blocks->data());
    };
  }
  return stored;
}

}  // namespace io

narrow_weight archive::load_narrow(std::string_view name, narrow_format format, std::span<index_t> shape) const {
  return io::about_file(path_, [&] {
    const std::size_t position = position_of(name);
    return io::about_array(name, [&] {
      const array_info stored = info_at(position);
      buffer values;
      const load_target floats{dtype::float32, shape.size(), true, [&](extents_ref extents) {
                                 values = host::allocate(io::byte_count(extents, dtype::float32));
                                 return values.data();
                               }};
      if (stored.type) {
        io::check_loadable(stored, floats);
        if (stored.type < dtype::float16 || stored.type > dtype::float64)
          throw io::failure(std::string("holds ") + name_of(*stored.type) +
                            ", but only floats are quantised as they load");
        std::ranges::copy(stored.shape, shape.begin());
        const io::gguf_type* type = io::gguf_type_named(stored.stored_type);
        const auto blocks = [&] {
          return bytes_at(position, io::byte_count(io::shape_of_blocks(shape, *type), dtype::uint8));
        };
        if (type == &io::gguf_type_of(format)) return weight_from_blocks(format, blocks().data(), shape);
        if (type != nullptr && stored.stored_type.ends_with("_0") && format == narrow_format::bytes)
          return weight_from_blocks(format, io::as_q8_0(blocks(), *type).data(), shape);
      }
      load_at(position, floats);
      try {
        return encode_weight(format, static_cast<const float*>(values.data()), shape);
      } catch (const std::invalid_argument& cause) {
        throw io::failure(cause.what());
      }
    });
  });
}

}  // namespace etl_like::detail
