// The kernels of src/machine/copy_kernels.hpp, for registers of ETL_LIKE_COMPILED_BYTES. Where a loop's step is a
// constant, the compiler turns it into shuffles.
#include "../machine/copy_kernels.hpp"
#include "etl_like/simd/memory.hpp"
#include "etl_like/simd/permute.hpp"
#include "etl_like/simd/transpose.hpp"

namespace etl_like::detail::cpu {
namespace {

constexpr index_t most_shuffled = 4;  // elements from one to the next

block_operand flipped(const block_operand& b) { return {b.at, b.column_step, b.row_step}; }

template <index_t Bytes>
struct copier {
  using bytes = std::byte* __restrict;

  static ETL_LIKE_INLINE void move_one(std::byte* to, const std::byte* from) { __builtin_memcpy(to, from, Bytes); }

  template <index_t Step>
  static void pick(bytes to, bytes from, index_t count) {
    for (index_t i = 0; i < count; ++i) move_one(to + i * Bytes, from + i * Step * Bytes);
  }

  // With no slow end, which would be much of a short row: the last register steps back. The second load starts one
  // element early, so that it ends at the last one wanted.
  static void pick_alternate(bytes to, bytes from, index_t count) {
    if constexpr (Bytes <= 8) {
      constexpr int n = ETL_LIKE_COMPILED_BYTES / Bytes;
      const auto lanes_at = [&](index_t i) { return simd::load_raw<unsigned_t<Bytes>, n>(from + i * Bytes).v; };
      for (index_t next = 0; next < count && count >= n; next += n) {
        const index_t i = std::min(next, count - n);
        const auto picked = [&]<std::size_t... I>(std::index_sequence<I...>) {
          return simd::shuffled<(2 * I + (2 * I < n ? 0 : 1))...>(lanes_at(2 * i), lanes_at(2 * i + n - 1));
        }(std::make_index_sequence<n>{});
        __builtin_memcpy(to + i * Bytes, &picked, sizeof picked);
      }
      if (count >= n) return;
    }
    pick<2>(to, from, count);
  }

  // Both are their lowest addresses. It reads forwards, as prefetchers expect.
  static void reverse(bytes to, bytes from, index_t count) {
    for (index_t i = 0; i < count; ++i) move_one(to + (count - 1 - i) * Bytes, from + i * Bytes);
  }

  // From `count` groups of adjacent elements to a row for each place in a group, and back.
  template <class... Rows>
  __attribute__((noinline)) static void split(index_t count, bytes groups, Rows* __restrict... rows) {
    for (index_t i = 0; i < count; ++i) ((move_one(rows + i * Bytes, groups), groups += Bytes), ...);
  }
  template <class... Rows>
  __attribute__((noinline)) static void weave(index_t count, bytes groups, Rows* __restrict... rows) {
    for (index_t i = 0; i < count; ++i) ((move_one(groups, rows + i * Bytes), groups += Bytes), ...);
  }

  template <bool Splits, index_t... Row>
  static void regroup(index_t groups, const block_operand& rows, index_t count) {
    if constexpr (Splits) {
      split(count, to_pointer(groups), to_pointer(rows.at + Row * rows.row_step)...);
    } else {
      weave(count, to_pointer(groups), to_pointer(rows.at + Row * rows.row_step)...);
    }
  }

  template <bool Splits>
  static bool try_regroup(const block_operand& groups, const block_operand& apart, index_t rows, index_t columns) {
    if (rows < 2 || rows > most_shuffled || apart.column_step != Bytes || groups.row_step != Bytes ||
        groups.column_step != rows * Bytes)
      return false;
    if (rows == 2) regroup<Splits, 0, 1>(groups.at, apart, columns);
    if (rows == 3) regroup<Splits, 0, 1, 2>(groups.at, apart, columns);
    if (rows == 4) regroup<Splits, 0, 1, 2, 3>(groups.at, apart, columns);
    return true;
  }

  // `from` is adjacent down its columns, and `to` along its rows. Each line of `from` is read whole before the next,
  // since lines a power of two apart evict each other. The last squares overlap their neighbours, which is cheaper than
  // finishing element by element.
  template <index_t RowBytes, index_t Squares>
  static bool try_transpose(block_operand to, block_operand from, index_t rows, index_t columns) {
    constexpr index_t side = RowBytes / Bytes, width = side * Squares;
    if constexpr (side > 1 && RowBytes * Squares <= ETL_LIKE_COMPILED_BYTES) {
      if (rows < side || columns < width) return false;
      for (index_t left = 0; left < columns; left += width) {
        const index_t c = std::min(left, columns - width);
        for (index_t top = 0; top < rows; top += side) {
          const index_t r = std::min(top, rows - side);
          simd::transpose_square<unsigned_t<Bytes>, RowBytes, Squares>(
              to_pointer(to.at + r * to.row_step + c * Bytes), to.row_step,
              to_pointer(from.at + r * Bytes + c * from.column_step), from.column_step);
        }
      }
      return true;
    }
    return false;
  }

  // Groups of 5 to 7 elements, end to end, as squares of 8 whose last lines are dropped. Each load runs over into the
  // next group, so the last group is moved apart.
  static bool try_short_groups([[maybe_unused]] const block_operand& to, [[maybe_unused]] const block_operand& from,
                               [[maybe_unused]] index_t rows, [[maybe_unused]] index_t columns) {
    constexpr index_t side = 8, line = side * Bytes;
    if constexpr (Bytes == 8 && line <= ETL_LIKE_COMPILED_BYTES) {
      if (rows <= most_shuffled || rows >= side || columns <= side || from.column_step != rows * Bytes) return false;
      for (index_t left = 0; left < columns - 1; left += side) {
        const index_t c = std::min(left, columns - 1 - side);
        std::byte square[side * line];
        simd::transpose_square<unsigned_t<Bytes>, line>(square, line, to_pointer(from.from(0, c).at), from.column_step);
#pragma GCC unroll 8
        for (index_t r = 0; r < side - 1; ++r) {
          if (r < rows) __builtin_memcpy(to_pointer(to.from(r, c).at), square + r * line, line);
        }
      }
      copy_row(flipped(to).from(columns - 1, 0), flipped(from).from(columns - 1, 0), rows);
      return true;
    }
    return false;
  }

  static bool try_transpose(const block_operand& to, const block_operand& from, index_t rows, index_t columns) {
    return to.column_step == Bytes && from.row_step == Bytes && from.column_step != Bytes &&
           (try_short_groups(to, from, rows, columns) || try_transpose<16, 2>(to, from, rows, columns) ||
            try_transpose<16, 1>(to, from, rows, columns) || try_transpose<8, 1>(to, from, rows, columns));
  }

  // Short rows of Piece to twice Piece bytes, as two pieces that may overlap. A call of memcpy would cost more.
  template <index_t Piece>
  static void copy_short_rows(block_operand to, block_operand from, index_t rows, index_t size) {
    if constexpr (Piece > Bytes) {
      if (size < Piece) return copy_short_rows<Piece / 2>(to, from, rows, size);
    }
    const auto each_row = [&](auto piece_at) {
      for (; rows > 0; --rows, to.at += to.row_step, from.at += from.row_step) {
        simd::store_raw(to_pointer(to.at), piece_at(0));
        simd::store_raw(to_pointer(to.at + size - Piece), piece_at(size - Piece));
      }
    };
    if constexpr (Bytes <= 8) {
      using word = unsigned_t<Bytes>;
      if (from.column_step == 0)
        return each_row(
            [&](index_t) { return simd::pack<word, Piece / Bytes>(simd::load_one<word>(to_pointer(from.at))); });
    }
    each_row([&](index_t offset) { return simd::load_raw<std::uint8_t, Piece>(to_pointer(from.at + offset)); });
  }

  // Where `to` is dense and a register spans several rows of `from`, one permutation moves them all. Each store runs
  // over into the next rows, so this leaves the last ones. Returns how many it took.
  static index_t pack_rows([[maybe_unused]] block_operand to, [[maybe_unused]] block_operand from,
                           [[maybe_unused]] index_t rows, [[maybe_unused]] index_t columns) {
#if ETL_LIKE_COMPILED_BYTES > 16
    constexpr index_t room = ETL_LIKE_COMPILED_BYTES, words = room / 4, least_rows = 32;
    const index_t size = columns * Bytes, reach = (columns - 1) * from.column_step;
    if (Bytes < 4 || rows < least_rows || to.column_step != Bytes || to.row_step != size || from.row_step <= 0 ||
        (from.row_step | from.column_step) % 4 != 0)
      return 0;
    const index_t together = std::min(room / size, (room - std::abs(reach) - Bytes) / from.row_step + 1);
    if (together < 3) return 0;
    const index_t lowest = std::min<index_t>(reach, 0);
    simd::word_pack places = 0;
    for (index_t row = 0, word = 0; row < together; ++row) {
      for (index_t byte = 0; byte < size; byte += 4) {
        const index_t offset = row * from.row_step + byte / Bytes * from.column_step + byte % Bytes - lowest;
        places.v[word++] = static_cast<std::int32_t>(offset / 4);
      }
    }
    index_t top = 0;
    for (const index_t end = rows - ceil_divide(room, std::min(size, from.row_step)); top < end; top += together) {
      const auto loaded = simd::load_raw<std::int32_t, words>(to_pointer(from.at + top * from.row_step + lowest));
      simd::store_raw(to_pointer(to.at + top * size), simd::permuted(loaded, places));
    }
    return top;
#else
    return 0;
#endif
  }

  static void copy_row(const block_operand& to, const block_operand& from, index_t count) {
    std::byte *out = to_pointer(to.at), *in = to_pointer(from.at);
    if (to.column_step == -Bytes && from.column_step == Bytes) return reverse(out - (count - 1) * Bytes, in, count);
    switch (to.column_step == Bytes ? from.column_step : highest_step) {
      case -Bytes: return reverse(out, in - (count - 1) * Bytes, count);
      case 0: return pick<0>(out, in, count);
      case Bytes: return static_cast<void>(std::memcpy(out, in, static_cast<std::size_t>(count * Bytes)));
      case 2 * Bytes: return pick_alternate(out, in, count);
      case 3 * Bytes: return pick<3>(out, in, count);
      case 4 * Bytes: return pick<4>(out, in, count);
      default: break;
    }
    const index_t to_step = to.column_step, from_step = from.column_step;
#pragma GCC unroll 4
    for (index_t i = 0; i < count; ++i) move_one(out + i * to_step, in + i * from_step);
  }

  ETL_LIKE_FLATTEN static void copy(const block_operand& to, const block_operand& from, index_t rows, index_t columns) {
    if (try_regroup<true>(from, to, rows, columns) || try_regroup<false>(to, from, rows, columns) ||
        try_regroup<true>(flipped(from), flipped(to), columns, rows) ||
        try_regroup<false>(flipped(to), flipped(from), columns, rows))
      return;
    const index_t packed = pack_rows(to, from, rows, columns);
    copy_rest(to.from(packed, 0), from.from(packed, 0), rows - packed, columns);
  }

  static void copy_rest(const block_operand& to, const block_operand& from, index_t rows, index_t columns) {
    const block_operand to_turned = flipped(to), from_turned = flipped(from);
    const bool repeats = from.column_step == 0 && Bytes <= 8;
    if (to.column_step == Bytes && (from.column_step == Bytes || repeats) && 1 < columns && columns * Bytes <= 128)
      return copy_short_rows<64>(to, from, rows, columns * Bytes);
    if (from.column_step != 0 && from.row_step != 0 &&
        (try_transpose(to, from, rows, columns) || try_transpose(to_turned, from_turned, columns, rows)))
      return;
    if (columns < 8 && rows > columns) {
      for (index_t c = 0; c < columns; ++c) copy_row(to_turned.from(c, 0), from_turned.from(c, 0), rows);
    } else {
      for (index_t r = 0; r < rows; ++r) copy_row(to.from(r, 0), from.from(r, 0), columns);
    }
  }

  static constexpr index_t highest_step = simd::highest<index_t>;
};

}  // namespace

template <int Bytes>
void (*const compiled_copies<Bytes>::of_size[5])(const block_operand&, const block_operand&, index_t, index_t) = {
    copier<1>::copy, copier<2>::copy, copier<4>::copy, copier<8>::copy, copier<16>::copy};

template struct compiled_copies<ETL_LIKE_COMPILED_BYTES>;

}  // namespace etl_like::detail::cpu
