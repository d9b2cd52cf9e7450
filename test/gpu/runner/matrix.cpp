// The matrix instructions as whole matrix products, with each element in the lane and register that its vendor gives.
//
// NVIDIA: PTX ISA, "Matrix Fragments for mma.m16n8k8". AMD: the "Register to matrix element mapping" that the AMD
// Matrix Instruction Calculator prints for the 16x16 MFMA instructions.
#include <algorithm>
#include <cstdint>

#include "grid.hpp"
#include "runner.hpp"
#include "vendor.hpp"

namespace runner {
namespace {

struct place {
  int row, column;
};

struct fragment_layout {
  int a_size, b_size, depth;
  place (*a)(int lane, int i);
  place (*b)(int lane, int i);
  place (*c)(int lane, int i);
};

place mma_rows_of_pairs(int lane, int i) { return {lane / 4 + 8 * (i / 2), lane % 4 * 2 + i % 2}; }
place mma_16_bit_b(int lane, int i) { return {lane % 4 * 2 + i, lane / 4}; }
place mma_tf32_a(int lane, int i) { return {lane / 4 + 8 * (i % 2), lane % 4 + 4 * (i / 2)}; }
place mma_tf32_b(int lane, int i) { return {lane % 4 + 4 * i, lane / 4}; }

place mfma_16_bit_a(int lane, int i) { return {lane % 16, lane / 16 * 4 + i}; }
place mfma_columns_of_fours(int lane, int i) { return {lane / 16 * 4 + i, lane % 16}; }
place mfma_float_a(int lane, int) { return {lane % 16, lane / 16}; }
place mfma_float_b(int lane, int) { return {lane / 16, lane % 16}; }

fragment_layout layout_of(matrix_shape shape) {
  switch (shape) {
    case matrix_shape::mma_16_bit: return {4, 2, 8, mma_rows_of_pairs, mma_16_bit_b, mma_rows_of_pairs};
    case matrix_shape::mma_tf32: return {4, 2, 8, mma_tf32_a, mma_tf32_b, mma_rows_of_pairs};
    case matrix_shape::mfma_16_bit: return {4, 4, 16, mfma_16_bit_a, mfma_columns_of_fours, mfma_columns_of_fours};
    default: return {1, 1, 4, mfma_float_a, mfma_float_b, mfma_columns_of_fours};
  }
}

}  // namespace

void matrix_multiply(matrix_shape shape, const float* a, const float* b, float* c) {
  using etl_like::detail::bit_cast;
  lane_message mine{};
  std::copy_n(a, 4, mine.begin());
  std::copy_n(b, 4, mine.begin() + 4);
  if (shape == matrix_shape::mma_tf32) {
    for (float& value : mine) value = bit_cast<float>(bit_cast<std::uint32_t>(value) & ~0x1fffU);
  }
  const lane_message* all = gather_warp(-1 - static_cast<int>(shape), mine);

  const fragment_layout layout = layout_of(shape);
  float left[16][16] = {}, right[16][16] = {};
  for (int lane = 0; lane < current().lanes; ++lane) {
    for (int i = 0; i < layout.a_size; ++i) left[layout.a(lane, i).row][layout.a(lane, i).column] = all[lane][i];
    for (int i = 0; i < layout.b_size; ++i) right[layout.b(lane, i).row][layout.b(lane, i).column] = all[lane][4 + i];
  }
  const int self = etl_like::detail::device::lane_index();
  for (int i = 0; i < 4; ++i) {
    const place at = layout.c(self, i);
    for (int k = 0; k < layout.depth; ++k) c[i] += left[at.row][k] * right[k][at.column];
  }
  if (self == 0) ++counted().matrix_instructions;
}

}  // namespace runner

namespace etl_like::detail::device {

bool has_mma() { return runner::current().matrix_unit && lane_count() == 32; }
bool has_mfma() { return runner::current().matrix_unit && lane_count() == 64; }

}  // namespace etl_like::detail::device
