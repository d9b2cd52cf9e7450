// The loops that multiply. Each keeps a small tile of sums in registers.
#pragma once

#include "registers.hpp"

ETL_LIKE_BEGIN_INTRINSICS

namespace etl_like::detail::cpu::inline ETL_LIKE_ISA {

// The sums take three quarters of the registers, and leave one for each vector of b and one for an element of a.
inline constexpr int panel_vectors = register_count / 8;
constexpr int tile_height(int vectors) { return vectors == panel_vectors ? 6 : 8; }

template <class T, int Rows, int Vectors>
__attribute__((noinline)) ETL_LIKE_FLATTEN void multiply_tile(const matrices& p, index_t top, const look_ahead& ahead) {
  constexpr index_t width = simd::vector_bytes;
  const index_t a_row = p.a.row, a_step = p.a.column, b_step = p.b.row, c = p.c.at + top * p.c.row, c_row = p.c.row;
  vector_of<T> total[Rows][Vectors];
  unrolled<Rows * Vectors>([&](int i) {
    total[i / Vectors][i % Vectors] = 0;
    fetch(c + i / Vectors * c_row + i % Vectors * width);
  });
  index_t a = p.a.at + top * a_row, b = p.b.at, passed = 0;
  for (index_t left = p.k; left > 0; left -= look_ahead::depth, passed += ahead.step) {
    unrolled<Rows>([&](int i) { fetch<2>(ahead.at[top + i] + passed); });
#pragma GCC unroll 2
    for (index_t terms = lesser(left, look_ahead::depth); terms > 0; --terms, a += a_step, b += b_step) {
      vector_of<T> row[Vectors];
      unrolled<Vectors>([&](int j) { row[j] = load_at<T>(b + j * width); });
      unrolled<Rows>([&](int i) {
        const vector_of<T> factor = element_at<T>(a + i * a_row);
        unrolled<Vectors>([&](int j) { add_product(total[i][j], factor, row[j]); });
      });
    }
  }
  const auto place = [&](int i) { return c + i / Vectors * c_row + i % Vectors * width; };
  if (p.add) unrolled<Rows * Vectors>([&](int i) { total[i / Vectors][i % Vectors] += load_at<T>(place(i)); });
  unrolled<Rows * Vectors>([&](int i) { store_at(place(i), total[i / Vectors][i % Vectors]); });
}

template <class T>
void multiply_strip(const matrices& p, const look_ahead& ahead) {
  with_constant<panel_vectors>(p.n / lanes_of<T>, [&]<int Vectors>(std::integral_constant<int, Vectors>) {
    constexpr int height = tile_height(Vectors);
    for (index_t top = 0; top < p.m; top += height) {
      with_constant<height>(p.m - top, [&]<int Rows>(std::integral_constant<int, Rows>) {
        multiply_tile<T, Rows, Vectors>(p, top, ahead);
      });
    }
  });
}

template <class T, class Stored, int Rows, int Columns>
ETL_LIKE_INLINE void add_dot_terms(vector_of<T> (&total)[Rows][Columns], index_t a, index_t a_row, index_t b,
                                   index_t b_column, index_t count) {
  vector_of<T> column[Columns];
#pragma GCC unroll 4
  for (int j = 0; j < Columns; ++j) column[j] = load_some<T>(b + j * b_column, count);
#pragma GCC unroll 8
  for (int i = 0; i < Rows; ++i) {
    const vector_of<T> row = load_some<T, Stored>(a + i * a_row, count);
#pragma GCC unroll 4
    for (int j = 0; j < Columns; ++j) add_product(total[i][j], row, column[j]);
  }
}

// The rows of a tile are `apart` rows from each other, since a core reads a few distant streams faster than one.
template <class T, class Stored, int Rows, int Columns>
__attribute__((noinline)) ETL_LIKE_FLATTEN void multiply_dot_tile(const matrices& p, index_t top, index_t apart,
                                                                  index_t left) {
  constexpr index_t lanes = lanes_of<T>, stored = sizeof(Stored), size = sizeof(T);
  const index_t a = p.a.at + top * p.a.row, a_row = apart * p.a.row, b = p.b.at + left * p.b.column;
  const index_t b_column = p.b.column, depth = p.k;
  vector_of<T> total[Rows][Columns];
  unrolled<Rows * Columns>([&](int i) { total[i / Columns][i % Columns] = 0; });
  index_t k = 0;
  constexpr index_t line = cache_line / stored, fetch_distance = 1024;
  for (; k + line <= depth; k += line) {
    unrolled<Rows>([&](int i) { fetch<2>(a + k * stored + i * a_row + fetch_distance); });
#pragma GCC unroll 2
    for (index_t at = k; at < k + line; at += lanes)
      add_dot_terms<T, Stored>(total, a + at * stored, a_row, b + at * size, b_column, lanes);
  }
  for (; k + lanes <= depth; k += lanes)
    add_dot_terms<T, Stored>(total, a + k * stored, a_row, b + k * size, b_column, lanes);
  if (k < depth) add_dot_terms<T, Stored>(total, a + k * stored, a_row, b + k * size, b_column, depth - k);
  constexpr int count = Rows * Columns;
  T sums[round_up(count, lanes)];
  unrolled<ceil_divide(count, lanes)>([&](int group) {
    vector_of<T> own[lanes];
    unrolled<lanes>([&](int lane) {
      const int i = group * lanes_of<T> + lane;
      own[lane] = i < count ? total[i / Columns][i % Columns] : vector_of<T>(0);
    });
    store_at(as_address(sums + group * lanes), fold_lanes<T>(own, std::plus<>()));
  });
  const index_t c = p.c.at + top * p.c.row + left * p.c.column, c_row = apart * p.c.row, c_column = p.c.column;
  const bool add = p.add;
  unrolled<count>([&](int i) {
    const index_t place = c + i / Columns * c_row + i % Columns * c_column;
    simd::store<T>(to_pointer(place), add ? element_at<T>(place) + sums[i] : sums[i]);
  });
}

template <class T, class Stored, int Height, int Width>
void multiply_dots_in_tiles(const matrices& p) {
  const auto take_rows = [&]<int Rows>(std::integral_constant<int, Rows>, index_t top, index_t apart) {
    for (index_t left = 0; left < p.n; left += Width) {
      with_constant<Width>(p.n - left, [&]<int Columns>(std::integral_constant<int, Columns>) {
        multiply_dot_tile<T, Stored, Rows, Columns>(p, top, apart, left);
      });
    }
  };
  const index_t apart = p.m / Height;
  for (index_t top = 0; top < apart; ++top) take_rows(std::integral_constant<int, Height>{}, top, apart);
  for (index_t top = apart * Height; top < p.m; ++top) take_rows(std::integral_constant<int, 1>{}, top, 0);
}

template <class T>
void multiply_dots(const matrices& p) {
  with_factor<T>(p.a.type, [&]<class Stored>(Stored) {
    p.n == 1 ? multiply_dots_in_tiles<T, Stored, 8, 1>(p) : multiply_dots_in_tiles<T, Stored, 4, panel_vectors>(p);
  });
}

// How multiply_small reads and writes rows of exactly N elements.
template <class T, int N, bool Stream>
struct whole_rows {
  using row = simd::pack<T, N>;

  static row load(index_t at, index_t) { return simd::load_raw<T, N>(to_pointer(at)); }
  static void store(index_t at, row x, index_t) { Stream ? simd::stream_raw(to_pointer(at), x) : store_at(at, x); }
};

template <class T>
struct partial_rows {
  using row = vector_of<T>;

  static row load(index_t at, index_t count) { return load_some<T>(at, count); }
  static void store(index_t at, row x, index_t count) { store_some<T>(at, x, count); }
};

// For results no wider than a register.
template <class T, class Access>
__attribute__((noinline)) ETL_LIKE_FLATTEN void multiply_narrow(const matrix_series& series) {
  using row = typename Access::row;
  constexpr index_t size = sizeof(T), fetch_distance = 2048;
  const matrices p = series.first;
  const bool gathers = p.b.column != size && p.n > 1;
  const index_t b_row = gathers ? simd::vector_bytes : p.b.row;
  T gathered[small_depth][lanes_of<T>];
  for (index_t place = 0; place < series.count; ++place) {
    const index_t a = p.a.at + place * series.a_step, c = p.c.at + place * series.c_step;
    index_t b = p.b.at + place * series.b_step;
    fetch(a + fetch_distance);
    fetch(b + fetch_distance);
    if (gathers) {
      for (index_t k = 0; k < p.k; ++k) {
        for (index_t j = 0; j < p.n; ++j) gathered[k][j] = element_at<T>(b + k * p.b.row + j * p.b.column);
      }
      b = as_address(gathered);
    }
    const auto take_rows = [&]<int Rows>(std::integral_constant<int, Rows>, index_t top) {
      row total[Rows];
      unrolled<Rows>([&](int i) { total[i] = 0; });
      for (index_t k = 0; k < p.k; ++k) {
        const row next = Access::load(b + k * b_row, p.n);
        unrolled<Rows>(
            [&](int i) { add_product(total[i], row(element_at<T>(a + (top + i) * p.a.row + k * p.a.column)), next); });
      }
      if (p.add) unrolled<Rows>([&](int i) { total[i] += Access::load(c + (top + i) * p.c.row, p.n); });
      // Where the next rows follow at once and are still to be written, a whole register may run over into them.
      if (std::same_as<Access, partial_rows<T>> && !p.add && p.c.row == p.n * size &&
          (p.m - top - Rows) * p.n >= lanes_of<T>)
        return unrolled<Rows>([&](int i) { simd::store_raw(to_pointer(c + (top + i) * p.c.row), total[i]); });
      unrolled<Rows>([&](int i) { Access::store(c + (top + i) * p.c.row, total[i], p.n); });
    };
    constexpr int height = 4;
    for (index_t top = 0; top < p.m; top += height)
      with_constant<height>(p.m - top, [&](auto n) { take_rows(n, top); });
  }
}

template <class T, int N = lanes_of<T>>
void multiply_in_width(const matrix_series& series) {
  const matrices& p = series.first;
  constexpr index_t bytes = N * sizeof(T);
  if constexpr (bytes < 16) {
    multiply_narrow<T, partial_rows<T>>(series);
  } else if (p.n != N) {
    multiply_in_width<T, N / 2>(series);
  } else if (series.stream && p.c.at % bytes == 0 && p.c.row == bytes && series.c_step == p.m * bytes) {
    multiply_narrow<T, whole_rows<T, N, true>>(series);
    simd::end_streaming();
  } else {
    multiply_narrow<T, whole_rows<T, N, false>>(series);
  }
}

// Many short rows by a matrix that stays in registers, as when points are turned. Each store runs over into the next
// rows, so this leaves the last few, and returns how many it took.
template <class T>
__attribute__((noinline)) ETL_LIKE_FLATTEN index_t multiply_tall(matrices p) {
  constexpr int most = lanes_of<T> < 4 ? lanes_of<T> : 4, least_rows = 32;
  using row = simd::pack<T, most>;
  if (p.m < least_rows || p.n > most || p.k < 1 || p.k > 4 || p.add || p.c.row != p.n * index_t{sizeof(T)}) return 0;
  with_constant<4>(p.k, [&]<int Depth>(std::integral_constant<int, Depth>) {
    T padded[Depth][most]{};
    for (index_t i = 0; i < Depth * p.n; ++i)
      padded[i / p.n][i % p.n] = element_at<T>(p.b.at + i / p.n * p.b.row + i % p.n * p.b.column);
    row b[Depth];
    unrolled<Depth>([&](int k) { b[k] = simd::load_raw<T, most>(to_pointer(as_address(padded[k]))); });
#pragma GCC unroll 4
    for (index_t left = p.m - most; left > 0; --left, p.a.at += p.a.row, p.c.at += p.c.row) {
      row total = 0;
      unrolled<Depth>([&](int k) { add_product(total, row(element_at<T>(p.a.at + k * p.a.column)), b[k]); });
      store_at(p.c.at, total);
    }
  });
  return p.m - most;
}

template <class T>
void multiply_small(const matrix_series& series) {
  matrix_series part = series;
  if (series.count == 1) {
    const index_t done = multiply_tall<T>(series.first);
    part.first.m -= done;
    part.first.a.at += done * part.first.a.row;
    part.first.c.at += done * part.first.c.row;
  }
  for (index_t left = 0; left < series.first.n; left += lanes_of<T>) {
    part.first.n = lesser(series.first.n - left, lanes_of<T>);
    multiply_in_width<T>(part);
    part.first.b.at += lanes_of<T> * part.first.b.column;
    part.first.c.at += simd::vector_bytes;
  }
}

}  // namespace etl_like::detail::cpu::inline ETL_LIKE_ISA

ETL_LIKE_END_INTRINSICS
