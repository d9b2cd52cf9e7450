// Strided copies of elements of any type.
#pragma once

#include "etl_like/cpu/kernel_table.hpp"

namespace etl_like::detail::cpu {

// Any steps. The two must not overlap.
void copy_block(const block_operand& to, const block_operand& from, index_t rows, index_t columns, int bytes);

// A map stage's kernels for copying elements of 1, 2, 4, 8 or 16 bytes.
const kernel_table& copy_kernels(int bytes);
const stage_type& copy_type(int bytes);

}  // namespace etl_like::detail::cpu
