// How a narrow weight lies in memory, on every processor and GPU.
//
// It is a matrix with a row of *terms* for each output. A *panel* holds 16 outputs: first their scales, and then their
// *blocks* of 32 terms. Each 64 bytes of a block hold 4 for each output, which is what one lane of a dot-product
// instruction takes. Panels and blocks are filled out with zeros.
#pragma once

#include "etl_like/core/shape.hpp"
#include "etl_like/memory/buffer.hpp"

namespace etl_like {

/// The format of 8-bit integers with a `half` scale for each 32, which GGUF calls Q8_0.
struct q8;
/// The format of 4-bit integers with a `half` scale for each 32, which GGUF calls Q4_0.
struct q4;

/// A format that a weight can be quantised to: `q8`, `q4` or `bfloat16`.
template <class Format>
concept weight_format = detail::one_of<Format, q8, q4, bfloat16>;

namespace detail {

// Each value is the bits of a term.
enum class narrow_format : index_t { nibbles = 4, bytes = 8, brain_floats = 16 };

template <weight_format Format>
inline constexpr narrow_format format_of = std::same_as<Format, q8>   ? narrow_format::bytes
                                           : std::same_as<Format, q4> ? narrow_format::nibbles
                                                                      : narrow_format::brain_floats;

inline constexpr index_t block_terms = 32, panel_outputs = 16, lane_bytes = 4, group_bytes = panel_outputs * lane_bytes;
inline constexpr index_t scales_bytes = panel_outputs * sizeof(half);  // of a block

// Of one output's block.
ETL_LIKE_FN constexpr index_t bytes_of_numbers(narrow_format format) {
  return static_cast<index_t>(format) * block_terms / 8;
}

// Integers are stored with this added, so that they are never negative.
ETL_LIKE_FN constexpr int zero_point(narrow_format format) { return format == narrow_format::bytes ? 128 : 8; }

struct narrow_matrix {
  const std::byte* data;
  narrow_format format;
  index_t outputs, terms;

  ETL_LIKE_FN index_t blocks() const { return (terms + block_terms - 1) / block_terms; }
  ETL_LIKE_FN index_t panels() const { return (outputs + panel_outputs - 1) / panel_outputs; }
  ETL_LIKE_FN index_t block_bytes() const { return panel_outputs * bytes_of_numbers(format); }
  ETL_LIKE_FN index_t first_block() const {
    return format == narrow_format::brain_floats ? 0 : (blocks() + 1) / 2 * 2 * scales_bytes;
  }
  ETL_LIKE_FN index_t panel_bytes() const { return first_block() + blocks() * block_bytes(); }
  index_t bytes() const { return panels() * panel_bytes(); }

  // Offsets from `data`. The bytes of a block's numbers are in GGUF's order, where term i shares one with term i + 16
  // if they are nibbles.
  ETL_LIKE_FN index_t scale_at(index_t output, index_t block) const {
    return output / panel_outputs * panel_bytes() + block * scales_bytes + output % panel_outputs * 2;
  }
  ETL_LIKE_FN index_t byte_at(index_t output, index_t block, index_t byte) const {
    return output / panel_outputs * panel_bytes() + first_block() + block * block_bytes() +
           byte / lane_bytes * group_bytes + output % panel_outputs * lane_bytes + byte % lane_bytes;
  }

  ETL_LIKE_FN float value(index_t output, index_t term) const {
    const index_t block = term / block_terms, place = term % block_terms;
    if (format == narrow_format::brain_floats)
      return *reinterpret_cast<const bfloat16*>(data + byte_at(output, block, 2 * place));
    const index_t width = bytes_of_numbers(format);
    const auto byte = static_cast<int>(data[byte_at(output, block, place & (width - 1))]);
    const int number = format == narrow_format::bytes ? byte : place < width ? byte & 15 : byte >> 4;
    return *reinterpret_cast<const half*>(data + scale_at(output, block)) *
           static_cast<float>(number - zero_point(format));
  }
};

// Nothing writes it once it is made, so anything may share it.
struct narrow_weight {
  narrow_matrix matrix;
  buffer owner;
};

// From dense floats on the host, whose first axis is the outputs. Throws std::invalid_argument for a value that the
// format cannot hold.
narrow_weight encode_weight(narrow_format format, const float* values, extents_ref shape);

// To and from each output's blocks as GGUF stores them, with the last filled out: a scale, if there is one, and then
// the numbers.
narrow_weight weight_from_blocks(narrow_format format, const std::byte* blocks, extents_ref shape);
void weight_to_blocks(const narrow_matrix& weight, std::byte* blocks);

}  // namespace detail
}  // namespace etl_like
