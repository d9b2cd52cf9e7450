// Rounds weights as ggml does, and moves their blocks into panels and out again.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <string>

#include "../machine/threads.hpp"
#include "etl_like/narrow/layout.hpp"

namespace etl_like::detail {
namespace {

using float_block = std::array<float, block_terms>;

struct stored_block {
  half scale;
  std::array<std::uint8_t, 2 * block_terms> numbers;
};

// The first value of the greatest magnitude, or a NaN.
float peak_of(const float_block& values) {
  const auto size = [](float x) { return bit_cast<std::int32_t>(x) & 0x7fffffff; };
  std::int32_t top = 0;
  for (const float x : values) top = std::max(top, size(x));
  return *std::ranges::find(values, top, size);
}

stored_block encode_block(narrow_format format, const float_block& values) {
  stored_block block{};
  if (format == narrow_format::brain_floats) {
    std::array<bfloat16, block_terms> rounded{};
    std::ranges::copy(values, rounded.begin());
    std::memcpy(block.numbers.data(), rounded.data(), sizeof rounded);
    return block;
  }
  const bool has_bytes = format == narrow_format::bytes;
  const float peak = peak_of(values), step = has_bytes ? std::abs(peak) / 127 : peak / -8;
  block.scale = step;
  if (!std::isfinite(float(block.scale))) {
    throw std::invalid_argument(
        "quantize: the weight holds " + std::to_string(peak) + ", but " +
        (has_bytes ? "q8 takes finite values up to 8.3e6" : "q4 takes finite values up to 5.2e5"));
  }
  const float inverse = block.scale == 0 ? 0 : 1 / step;
  float_block scaled{};
  std::ranges::transform(values, scaled.begin(), [&](float x) { return x * inverse; });
  asm("" : "+m"(scaled));  // so that the product is rounded before the sum
  if (has_bytes) {
    std::ranges::transform(scaled, block.numbers.begin(), [](float x) {
      return static_cast<std::uint8_t>(static_cast<int>(x + std::copysign(0.49999997F, x)));
    });
  } else {
    const auto number = [&](index_t i) { return std::min(15, static_cast<int>(scaled[i] + 8.5F)); };
    for (index_t i = 0; i < block_terms / 2; ++i)
      block.numbers[i] = static_cast<std::uint8_t>(number(i) | number(i + block_terms / 2) << 4);
  }
  return block;
}

bool has_scales(narrow_format format) { return format != narrow_format::brain_floats; }
index_t stored_bytes(narrow_format format) { return bytes_of_numbers(format) + (has_scales(format) ? 2 : 0); }

// GGUF's bytes are signed, and its nibbles are not.
void move_lane(narrow_format format, void* to, const void* from) {
  std::uint32_t lane = 0;
  std::memcpy(&lane, from, sizeof lane);
  lane ^= format == narrow_format::bytes ? 0x80808080U : 0U;
  std::memcpy(to, &lane, sizeof lane);
}

// block_of(output, block) gives a stored_block.
template <class Blocks>
narrow_weight lay_panels(narrow_format format, extents_ref shape, const Blocks& block_of) {
  narrow_matrix m{nullptr, format, shape[0], checked_count("quantize", shape.subspan(1))};
  const buffer owner = host::allocate(static_cast<std::size_t>(std::max<index_t>(m.bytes(), 1)));
  auto* const data = static_cast<std::byte*>(owner.data());
  cpu::share_if_large(m.terms == 0 ? 0 : m.panels(), m.bytes(), [&](index_t begin, index_t end) {
    std::fill(data + begin * m.panel_bytes(), data + end * m.panel_bytes(), std::byte{});
    for (index_t output = begin * panel_outputs; output < std::min(end * panel_outputs, m.outputs); ++output) {
      for (index_t block = 0; block < m.blocks(); ++block) {
        const stored_block own = block_of(m, output, block);
        if (has_scales(format)) std::memcpy(data + m.scale_at(output, block), &own.scale, sizeof own.scale);
        std::byte* to = data + m.byte_at(output, block, 0);
        for (index_t byte = 0; byte < bytes_of_numbers(format); byte += lane_bytes, to += group_bytes)
          move_lane(format, to, &own.numbers[byte]);
      }
    }
  });
  m.data = data;
  return {m, owner};
}

}  // namespace

narrow_weight encode_weight(narrow_format format, const float* values, extents_ref shape) {
  return lay_panels(format, shape, [&](const narrow_matrix& m, index_t output, index_t block) {
    float_block own{};
    const index_t first = block * block_terms;
    std::copy_n(values + output * m.terms + first, std::min(block_terms, m.terms - first), own.begin());
    return encode_block(format, own);
  });
}

narrow_weight weight_from_blocks(narrow_format format, const std::byte* blocks, extents_ref shape) {
  return lay_panels(format, shape, [&](const narrow_matrix& m, index_t output, index_t block) {
    stored_block own{};
    std::memcpy(has_scales(format) ? static_cast<void*>(&own) : own.numbers.data(),
                blocks + (output * m.blocks() + block) * stored_bytes(format),
                static_cast<std::size_t>(stored_bytes(format)));
    return own;
  });
}

void weight_to_blocks(const narrow_matrix& weight, std::byte* blocks) {
  for (index_t i = 0; i < weight.outputs * weight.blocks(); ++i) {
    const index_t output = i / weight.blocks(), block = i % weight.blocks();
    if (has_scales(weight.format)) blocks = std::copy_n(weight.data + weight.scale_at(output, block), 2, blocks);
    for (index_t byte = 0; byte < bytes_of_numbers(weight.format); byte += lane_bytes, blocks += lane_bytes)
      move_lane(weight.format, blocks, weight.data + weight.byte_at(output, block, byte));
  }
}

}  // namespace etl_like::detail
