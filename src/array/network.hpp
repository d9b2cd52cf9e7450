// Sorts many short rows at once, with a row in each lane. src/lanes/sorting.cpp compiles it for each width of register.
#pragma once

#include <cstddef>
#include <cstdint>

namespace etl_like::detail::cpu {

// A line holds one element of each row.
inline constexpr int network_line_bytes = 64;

// Puts the lesser of two lines' keys in the first.
struct comparator {
  std::uint16_t low, high;
};

template <int Bytes>
struct compiled_network {
  // The keys are unsigned, of 4 or 8 bytes.
  static void run(std::byte* lines, int key_bytes, const comparator* begin, const comparator* end);
};

}  // namespace etl_like::detail::cpu
