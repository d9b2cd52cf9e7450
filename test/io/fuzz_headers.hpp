// Feeds bytes to the header parsers and the array reader, for libFuzzer and for the tests that replay its inputs.
#pragma once

#include <algorithm>
#include <cstring>
#include <string_view>

#include "../../src/io/failure.hpp"
#include "../../src/io/gguf_header.hpp"
#include "../../src/io/narrow.hpp"
#include "../../src/io/npy_header.hpp"

namespace fuzzing {

namespace el = etl_like;
namespace io = etl_like::detail::io;

class memory_source final : public io::byte_source {
 public:
  explicit memory_source(std::string_view bytes) : byte_source(bytes.size()), rest_(bytes) {}

 private:
  std::size_t read_some(char* destination, std::size_t count) override {
    count = rest_.copy(destination, count);
    rest_.remove_prefix(count);
    return count;
  }

  std::string_view rest_;
};

// Throws std::logic_error if the reader asks for more than `most` elements.
inline el::detail::load_target target_in(std::vector<char>& memory, el::dtype type, std::size_t rank,
                                         std::size_t most) {
  return {type, rank, true, [&memory, type, most](el::detail::extents_ref shape) {
            const std::uint64_t bytes = io::byte_count(shape, type);
            if (bytes / size_of(type) > most) throw std::logic_error("large allocation");
            memory.resize(bytes);
            return memory.data();
          }};
}

inline void load(std::string_view data, const io::stored_array& array, el::dtype type) {
  memory_source source(data);
  std::vector<char> memory;
  io::read_array(source, array, target_in(memory, type, array.info.shape.size(), data.size()));
}

inline bool succeeds(const auto& work) try {
  work();
  return true;
} catch (const io::failure&) {
  return false;
}

// It asks for each key in every way. A byte holds at most two elements.
inline int load_gguf(std::string_view bytes, el::dtype type) {
  memory_source source(bytes);
  const io::gguf_header header(source);
  std::vector<char> memory;
  for (const std::string& key : header.keys()) {
    for (const std::size_t rank : {0, 1}) {
      succeeds([&] { header.read_numbers(key, target_in(memory, type, rank, bytes.size())); });
      succeeds([&] { header.read_texts(key, rank == 1); });
    }
  }
  return static_cast<int>(std::ranges::count_if(header.entries(), [&](const io::gguf_entry& own) {
    memory_source data(bytes.substr(own.begin));
    return succeeds([&] {
      io::read_gguf_array(data, own.info, own.type, target_in(memory, type, own.info.shape.size(), 2 * bytes.size()));
    });
  }));
}

// Returns how many arrays loaded. Any exception that leaves it is a fault.
inline int load_all(std::string_view bytes) {
  const auto type = static_cast<el::dtype>(bytes.size() % (static_cast<std::size_t>(el::dtype::complex128) + 1));
  int loaded = 0;
  try {
    if (bytes.starts_with('G')) return load_gguf(bytes, type);
    memory_source source(bytes);
    const auto data = [&] { return bytes.substr(bytes.size() - source.remaining()); };
    if (bytes.starts_with('\x93')) {
      const io::stored_array array = io::read_npy_header(source);
      load(data(), array, type);
      return 1;
    }
    io::safetensors_header header = io::read_safetensors_header(source);
    io::apply_notes(header);
    for (const io::safetensors_entry& entry : header.entries) {
      memory_source own(data().substr(entry.begin));
      std::vector<char> memory;
      io::read_entry(own, entry, target_in(memory, type, entry.info.shape.size(), 2 * bytes.size()));
      ++loaded;
    }
  } catch (const io::failure&) {
    return loaded;
  }
  return loaded;
}

}  // namespace fuzzing
