// The strided copies behind copy.hpp. src/lanes/copies.cpp compiles them for each width of register.
#pragma once

#include "etl_like/cpu/kernel_table.hpp"

namespace etl_like::detail::cpu {

template <int Bytes>
struct compiled_copies {
  // For elements of 1, 2, 4, 8 and 16 bytes.
  static void (*const of_size[5])(const block_operand& to, const block_operand& from, index_t rows, index_t columns);
};

extern template struct compiled_copies<16>;
extern template struct compiled_copies<32>;
extern template struct compiled_copies<64>;

}  // namespace etl_like::detail::cpu
