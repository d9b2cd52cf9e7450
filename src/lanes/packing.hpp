// The loops that bring a product's operands to the register tile, and take its results away.
#pragma once

#include "registers.hpp"

ETL_LIKE_BEGIN_INTRINSICS

namespace etl_like::detail::cpu::inline ETL_LIKE_ISA {

// Calls put(row, column, vector, lanes in use) for each vector of the rows of `from`, which is adjacent down its
// columns.
template <class T, class Stored, class Put>
ETL_LIKE_INLINE void read_transposed(const matrix from, index_t rows, index_t columns, const Put& put) {
  constexpr int side = lanes_of<T>;
  for (index_t left = 0; left < columns; left += side) {
    for (index_t top = 0; top < rows; top += side) {
      const index_t corner = from.at + top * index_t{sizeof(Stored)} + left * from.column;
      const index_t height = lesser(rows - top, side), width = lesser(columns - left, side);
      vector_of<T> square[side];
      if (height == side && width == side) {
        unrolled<side>([&](int j) { square[j] = load_at<T, Stored>(corner + j * from.column); });
        transpose_registers<T>(square);
        unrolled<side>([&](int i) { put(top + i, left, square[i], side); });
        continue;
      }
      vector_of<T> edge[side];
      for (int j = 0; j < side; ++j)
        edge[j] = j < width ? load_some<T, Stored>(corner + j * from.column, height) : vector_of<T>(0);
      transpose_registers<T>(edge);
      for (int i = 0; i < height; ++i) put(top + i, left, edge[i], width);
    }
  }
}

template <class T, class Stored>
ETL_LIKE_FLATTEN void pack_from(const matrix to, const matrix from, index_t rows, index_t columns) {
  constexpr index_t lanes = lanes_of<T>, size = sizeof(T), stored = sizeof(Stored);
  const auto put = [&](index_t i, index_t j, vector_of<T> x, index_t) { store_at(to.at + i * to.row + j * size, x); };
  if (from.column != stored && from.row == stored) return read_transposed<T, Stored>(from, rows, columns, put);
  // Far enough for a line to arrive from memory, since the processor does not foresee a jump to the next row.
  constexpr index_t fetch_bytes = 2048;
  const index_t ahead = (fetch_bytes / (columns * stored) + 1) * from.row;
  for (index_t i = 0; i < rows; ++i) {
    const index_t line = from.at + i * from.row;
    if (from.column == stored) {
      index_t j = 0;
      for (; j + lanes <= columns; j += lanes) {
        fetch(line + j * stored + ahead);
        put(i, j, load_at<T, Stored>(line + j * stored), lanes);
      }
      if (j < columns) put(i, j, load_some<T, Stored>(line + j * stored, columns - j), lanes);
    } else {
      put(i, (columns - 1) / lanes * lanes, 0, lanes);
      for (index_t j = 0; j < columns; ++j)
        simd::store<T>(to_pointer(to.at + i * to.row + j * size), element_at<T, Stored>(line + j * from.column));
    }
  }
}

template <class T>
void pack(const matrix& to, const matrix& from, index_t rows, index_t columns) {
  with_factor<T>(from.type, [&]<class Stored>(Stored) { pack_from<T, Stored>(to, from, rows, columns); });
}

template <class T>
ETL_LIKE_FLATTEN void unpack(const matrix& destination, const matrix& source, index_t rows, index_t columns, bool add) {
  constexpr index_t lanes = lanes_of<T>, size = sizeof(T);
  const matrix to = destination, from = source;
  const auto put = [&](index_t at, vector_of<T> x, index_t count) {
    store_some<T>(at, add ? x + load_some<T>(at, count) : x, count);
  };
  if (to.column == size) {
    for (index_t i = 0; i < rows; ++i) {
      for (index_t j = 0; j < columns; j += lanes)
        put(to.at + i * to.row + j * size, load_at<T>(from.at + i * from.row + j * size), columns - j);
    }
  } else if (to.row == size) {
    read_transposed<T, T>(
        {from.at, size, from.row, from.type}, columns, rows,
        [&](index_t j, index_t i, vector_of<T> x, index_t count) { put(to.at + j * to.column + i * size, x, count); });
  } else {
    for (index_t i = 0; i < rows; ++i) {
      for (index_t j = 0; j < columns; ++j) {
        const index_t at = to.at + i * to.row + j * to.column;
        const T value = element_at<T>(from.at + i * from.row + j * size);
        simd::store<T>(to_pointer(at), add ? value + element_at<T>(at) : value);
      }
    }
  }
}

// Moves bit i of 16 to place 2 i.
ETL_LIKE_INLINE unsigned spread_bits(unsigned bits) {
  bits = (bits | bits << 8) & 0x00ff00ffU;
  bits = (bits | bits << 4) & 0x0f0f0f0fU;
  bits = (bits | bits << 2) & 0x33333333U;
  return (bits | bits << 1) & 0x55555555U;
}

template <class T, std::size_t... I>
ETL_LIKE_INLINE vector_of<T> even_lanes(vector_of<T> low, vector_of<T> high, std::index_sequence<I...>) {
  return vector_of<T>::of(simd::shuffled<(2 * I)...>(low.v, high.v));
}

template <class T>
ETL_LIKE_FLATTEN void gather_windows(const window_moves& request) {
  constexpr index_t lanes = lanes_of<T>, size = sizeof(T);
  const window_moves w = request;
  // Planes are innermost, so that a move's lanes stay in a register.
  const auto each_move = [&](const auto& load) {
    for (const window_move* next = w.first; next != w.last; ++next) {
      const window_move move = *next;
      index_t to = w.to + move.to, from = w.from + move.from;
      if (move.merges) {
        for (index_t left = w.planes; left > 0; --left, to += w.to_step, from += w.from_step)
          store_at(to, load(from, move.lanes) | load_at<T>(to));
      } else {
#pragma GCC unroll 2
        for (index_t left = w.planes; left > 0; --left, to += w.to_step, from += w.from_step)
          store_at(to, load(from, move.lanes));
      }
    }
  };
  if (w.step == 1) return each_move([](index_t at, unsigned chosen) { return load_chosen<T>(at, chosen); });
  if (w.step == 2) {
    return each_move([](index_t at, unsigned chosen) {
      const unsigned spread = spread_bits(chosen);
      return even_lanes<T>(load_chosen<T>(at, spread), load_chosen<T>(at + simd::vector_bytes, spread >> lanes),
                           std::make_index_sequence<lanes>{});
    });
  }
  each_move([&](index_t at, unsigned chosen) {
    vector_of<T> x = 0;
    unrolled<lanes>([&](int lane) {
      if ((chosen >> lane & 1U) != 0) x.v[lane] = element_at<T>(at + lane * w.step * size);
    });
    return x;
  });
}

// Lanes First, First + 1, ... of x, with a 0 after each.
template <std::size_t First, class T, std::size_t... I>
ETL_LIKE_INLINE vector_of<T> spaced_lanes(vector_of<T> x, std::index_sequence<I...>) {
  return vector_of<T>::of(simd::shuffled<(I % 2 == 0 ? First + I / 2 : sizeof...(I))...>(x.v, vector_of<T>(0).v));
}

// Planes are innermost, since a load that overlaps part of a recent store has to wait for it.
template <class T>
ETL_LIKE_FLATTEN void scatter_windows(const window_moves& request) {
  constexpr index_t lanes = lanes_of<T>, size = sizeof(T);
  const window_moves w = request;
  const auto add = [](index_t at, vector_of<T> x) { store_at(at, load_at<T>(at) + x); };
  for (const window_move* next = w.first; next != w.last; ++next) {
    const window_move move = *next;
    index_t terms = w.to + move.to, pixels = w.from + move.from;
    for (index_t plane = 0; plane < w.planes && move.lanes != 0; ++plane, terms += w.to_step, pixels += w.from_step) {
      const vector_of<T> x = load_chosen<T>(terms, move.lanes);
      if (w.step == 1) {
        add(pixels, x);
      } else if (w.step == 2) {
        add(pixels, spaced_lanes<0, T>(x, std::make_index_sequence<lanes>{}));
        add(pixels + simd::vector_bytes, spaced_lanes<lanes / 2, T>(x, std::make_index_sequence<lanes>{}));
      } else {
        for (index_t lane = 0, at = pixels; lane < lanes; ++lane, at += w.step * size) {
          if ((move.lanes >> lane & 1U) != 0) simd::store<T>(to_pointer(at), element_at<T>(at) + x.v[lane]);
        }
      }
    }
  }
}

}  // namespace etl_like::detail::cpu::inline ETL_LIKE_ISA

ETL_LIKE_END_INTRINSICS
