// Decodes each type's blocks.
#include "gguf_types.hpp"

#include <algorithm>
#include <cstring>

namespace etl_like::detail::io {
namespace {

using block_byte = std::uint8_t;

float half_at(const block_byte* bytes) {
  half value;
  std::memcpy(static_cast<void*>(&value), bytes, sizeof value);
  return value;
}

// Element i of 4-bit numbers that lie in groups of `width` bytes: first the group's low halves, and then its high ones.
int nibble(const block_byte* bytes, int i, int width) {
  return bytes[i / (2 * width) * width + i % width] >> (i / width % 2 * 4) & 15;
}

void decode_q8_0(const block_byte* block, float* to) {
  const float scale = half_at(block);
  for (int i = 0; i < 32; ++i) to[i] = scale * static_cast<float>(static_cast<std::int8_t>(block[2 + i]));
}

void decode_q4_0(const block_byte* block, float* to) {
  const float scale = half_at(block);
  for (int i = 0; i < 32; ++i) to[i] = scale * static_cast<float>(nibble(block + 2, i, 16) - 8);
}

// The fifth bits come first.
void decode_q5_0(const block_byte* block, float* to) {
  const float scale = half_at(block);
  for (int i = 0; i < 32; ++i)
    to[i] = scale * static_cast<float>(nibble(block + 6, i, 16) + 16 * (block[2 + i / 8] >> i % 8 & 1) - 16);
}

// A scale, an offset, and then as above but with no zero point.
template <int Bits>
void decode_with_offset(const block_byte* block, float* to) {
  const float scale = half_at(block), offset = half_at(block + 2);
  for (int i = 0; i < 32; ++i) {
    const int top = Bits == 5 ? block[4 + i / 8] >> i % 8 & 1 : 0;
    to[i] = scale * static_cast<float>(nibble(block + (Bits == 5 ? 8 : 4), i, 16) + 16 * top) + offset;
  }
}

// Each of eight runs has a scale and an offset of 6 bits, which multiply the block's two halves. Those of the last four
// runs have their top bits above those of the first four.
template <int Bits>
void decode_with_offsets(const block_byte* block, float* to) {
  const block_byte *factors = block + 4, *fifth_bits = block + 16, *numbers = fifth_bits + (Bits == 5 ? 32 : 0);
  for (int run = 0; run < 8; ++run) {
    const auto factor = [&](int which) {
      const int early = factors[4 * which + run % 4];
      return static_cast<float>(run < 4 ? early & 63 : (factors[4 + run] >> 4 * which & 15) + 16 * (early >> 6));
    };
    const float scale = half_at(block) * factor(0), offset = half_at(block + 2) * factor(1);
    for (int i = 0; i < 32; ++i) {
      const int top = Bits == 5 ? fifth_bits[i] >> run & 1 : 0;
      to[32 * run + i] = scale * static_cast<float>(nibble(numbers, 32 * run + i, 32) + 16 * top) - offset;
    }
  }
}

// The low four bits, the top two, a signed scale for each 16 elements, and the block's own.
void decode_q6_k(const block_byte* block, float* to) {
  const block_byte *top_bits = block + 128, *factors = block + 192;
  for (int run = 0; run < 16; ++run) {
    const float scale = half_at(block + 208) * static_cast<float>(static_cast<std::int8_t>(factors[run]));
    for (int i = 16 * run; i < 16 * (run + 1); ++i) {
      const int top = top_bits[i / 128 * 32 + i % 32] >> (i / 32 % 4 * 2) & 3;
      to[i] = scale * static_cast<float>(nibble(block, i, 64) + 16 * top - 32);
    }
  }
}

constexpr gguf_type gguf_types[] = {
    {0, "F32", dtype::float32, 1, 4},
    {1, "F16", dtype::float16, 1, 2},
    {30, "BF16", dtype::bfloat16, 1, 2},
    {28, "F64", dtype::float64, 1, 8},
    {24, "I8", dtype::int8, 1, 1},
    {25, "I16", dtype::int16, 1, 2},
    {26, "I32", dtype::int32, 1, 4},
    {27, "I64", dtype::int64, 1, 8},
    {2, "Q4_0", dtype::float32, 32, 18, decode_q4_0},
    {3, "Q4_1", dtype::float32, 32, 20, decode_with_offset<4>},
    {6, "Q5_0", dtype::float32, 32, 22, decode_q5_0},
    {7, "Q5_1", dtype::float32, 32, 24, decode_with_offset<5>},
    {8, "Q8_0", dtype::float32, 32, 34, decode_q8_0},
    {12, "Q4_K", dtype::float32, 256, 144, decode_with_offsets<4>},
    {13, "Q5_K", dtype::float32, 256, 176, decode_with_offsets<5>},
    {14, "Q6_K", dtype::float32, 256, 210, decode_q6_k},
    {9, "Q8_1"},
    {10, "Q2_K"},
    {11, "Q3_K"},
    {15, "Q8_K"},
    {16, "IQ2_XXS"},
    {17, "IQ2_XS"},
    {18, "IQ3_XXS"},
    {19, "IQ1_S"},
    {20, "IQ4_NL"},
    {21, "IQ3_S"},
    {22, "IQ2_S"},
    {23, "IQ4_XS"},
    {29, "IQ1_M"},
    {34, "TQ1_0"},
    {35, "TQ2_0"},
    {39, "MXFP4"},
    {40, "NVFP4"},
    {41, "Q1_0"},
};

// The bytes of the floats that some blocks stand for.
class decoded_source final : public byte_source {
 public:
  decoded_source(byte_source& blocks, const gguf_type& type, std::uint64_t bytes, std::uint64_t rows)
      : byte_source(bytes),
        blocks_(blocks),
        type_(type),
        row_(bytes == 0 ? 0 : bytes / sizeof(float) / rows),
        blocks_left_((row_ + type.block_elements - 1) / type.block_elements * rows) {
    blocks.require(blocks_left_ * type.block_bytes, "the data");
  }

 private:
  std::size_t read_some(char* destination, std::size_t count) override {
    if (unread_.empty()) decode_more();
    count = std::min(count, unread_.size());
    std::memcpy(destination, unread_.data(), count);
    unread_ = unread_.subspan(count);
    return count;
  }

  void decode_more() {
    constexpr std::size_t elements_at_once = 1 << 16;
    const std::size_t count = std::min<std::uint64_t>(blocks_left_, elements_at_once / type_.block_elements);
    blocks_left_ -= count;
    stored_.resize(count * type_.block_bytes);
    values_.resize(count * type_.block_elements);
    blocks_.read(stored_.data(), stored_.size(), "the data");
    std::size_t decoded = 0;
    for (std::size_t i = 0; i < count; ++i) {
      type_.decode(&stored_[i * type_.block_bytes], &values_[decoded]);
      const std::size_t kept = std::min<std::uint64_t>(type_.block_elements, row_ - place_);
      decoded += kept;
      place_ = (place_ + kept) % row_;
    }
    unread_ = std::as_bytes(std::span(values_).first(decoded));
  }

  byte_source& blocks_;
  const gguf_type& type_;
  std::uint64_t row_, blocks_left_, place_ = 0;  // the elements of a row, and how many of them are decoded
  std::vector<block_byte> stored_;
  std::vector<float> values_;
  std::span<const std::byte> unread_;
};

}  // namespace

const gguf_type* gguf_type_numbered(std::uint32_t number) {
  const gguf_type* found = std::ranges::find(gguf_types, number, &gguf_type::number);
  return found == std::end(gguf_types) ? nullptr : found;
}

const gguf_type* gguf_type_named(std::string_view name) {
  const gguf_type* found = std::ranges::find(gguf_types, name, &gguf_type::name);
  return found == std::end(gguf_types) ? nullptr : found;
}

void read_gguf_array(byte_source& source, const array_info& info, const gguf_type* type, const load_target& target) {
  if (!info.type) {
    std::string others;
    for (const gguf_type& own : gguf_types) {
      if (own.decode != nullptr) others += (others.empty() ? "" : ", ") + std::string(own.name);
    }
    throw failure("holds " + info.stored_type + ", which cannot be loaded; the quantised types that can are " + others);
  }
  if (type->decode == nullptr) return read_array(source, {info}, target);
  decoded_source floats(source, *type, byte_count(info.shape, dtype::float32),
                        info.shape.size() < 2 ? 1 : static_cast<std::uint64_t>(info.shape[0]));
  read_array(floats, {info}, target);
}

}  // namespace etl_like::detail::io
