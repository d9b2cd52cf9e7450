// Gathers and scatters, so that formulas' kernels need handle only adjacent elements.
#include "copy.hpp"

#include <algorithm>

#include "etl_like/simd/transpose.hpp"

namespace etl_like::detail::cpu {
namespace {

template <index_t Bytes>
void copy_plainly(block_operand to, block_operand from, index_t rows, index_t columns) {
  if (columns < 8 && rows > columns) {
    std::swap(to.row_step, to.column_step);
    std::swap(from.row_step, from.column_step);
    std::swap(rows, columns);
  }
  for (; rows > 0; --rows, to.at += to.row_step, from.at += from.row_step) {
    if (to.column_step == Bytes && from.column_step == Bytes) {
      std::memcpy(to_pointer(to.at), to_pointer(from.at), static_cast<std::size_t>(columns * Bytes));
      continue;
    }
#pragma GCC unroll 4
    for (index_t c = 0; c < columns; ++c)
      std::memcpy(to_pointer(to.at + c * to.column_step), to_pointer(from.at + c * from.column_step), Bytes);
  }
}

// `from` is adjacent down its columns, and `to` along its rows. Each line of `from` is read whole before the next,
// since lines a power of two apart evict each other.
template <index_t Bytes>
void transpose(const block_operand& to, const block_operand& from, index_t rows, index_t columns) {
  constexpr index_t side = 16 / Bytes;
  if (rows < side || columns < side) return copy_plainly<Bytes>(to, from, rows, columns);
  const auto square = [to, from, rows, columns](index_t r, index_t c) {
    // The last squares overlap their neighbours, which is cheaper than finishing element by element.
    r = std::min(r, rows - side), c = std::min(c, columns - side);
    simd::transpose_square<unsigned_t<Bytes>>(to_pointer(to.from(r, c).at), to.row_step, to_pointer(from.from(r, c).at),
                                              from.column_step);
  };
  for (index_t c = 0; c < columns; c += side) {
    for (index_t r = 0; r < rows; r += side) square(r, c);
  }
}

template <index_t Bytes>
void copy_sized(const block_operand& to, const block_operand& from, index_t rows, index_t columns) {
  if constexpr (Bytes <= 8) {
    const auto flipped = [](const block_operand& b) { return block_operand{b.at, b.column_step, b.row_step}; };
    if (to.column_step == Bytes && from.row_step == Bytes && from.column_step != Bytes)
      return transpose<Bytes>(to, from, rows, columns);
    if (from.column_step == Bytes && to.row_step == Bytes && to.column_step != Bytes)
      return transpose<Bytes>(flipped(to), flipped(from), columns, rows);
  }
  copy_plainly<Bytes>(to, from, rows, columns);
}

template <int Bytes>
constexpr kernel_table copy_table{
    1,       1,       [](const block& b) { copy_sized<Bytes>(b.result, b.operands[0], b.rows, b.columns); },
    0,       nullptr, nullptr,
    nullptr, nullptr, nullptr};

template <int Bytes>
constexpr stage_type copy_stage{stage_kind::map, &copy_table<Bytes>, nullptr, "copy", 0, Bytes, 2, true};

}  // namespace

const stage_type& copy_type(int bytes) {
  static constexpr std::array types{copy_stage<1>, copy_stage<2>, copy_stage<4>, copy_stage<8>, copy_stage<16>};
  return types.at(static_cast<std::size_t>(std::countr_zero(static_cast<unsigned>(bytes))));
}

const kernel_table& copy_kernels(int bytes) { return *static_cast<const kernel_table*>(copy_type(bytes).kernels); }

void copy_block(const block_operand& to, const block_operand& from, index_t rows, index_t columns, int bytes) {
  copy_kernels(bytes).map({nullptr, &from, to, rows, columns, false, 0});
}

}  // namespace etl_like::detail::cpu
