// Rounds the other operand of a narrow product, a block of 32 terms at a time.
#pragma once

#include "dots.hpp"
#include "src/product/narrow_kernels.hpp"

ETL_LIKE_BEGIN_INTRINSICS

namespace etl_like::detail::cpu::inline ETL_LIKE_ISA {

inline constexpr int block_vectors = block_terms / word_lanes;

// Each way to round has these members:
//   bytes                   of a rounded block
//   along(to, from)         rounds `word_lanes` blocks, each of which is adjacent at from[i], to to[i]
//   across(to, from, step)  rounds a block of `word_lanes` rows. Each term has a lane for each row, and is `step` bytes
//                           past the last. Word w of the rows' blocks goes to to[w]

// Signed bytes, their scale, and what the weights' zero point adds to a dot product with them, negated.
template <int ZeroPoint>
struct to_bytes {
  static constexpr index_t scale_at = block_terms, offset_at = scale_at + 4, bytes = offset_at + 4;

  static ETL_LIKE_INLINE void along(const index_t* to, const index_t* from) {
    words each[word_lanes];
    unrolled<word_lanes>([&](int i) {
      each[i] = magnitude(load_at<float>(from[i]));
      unrolled<block_vectors - 1>([&](int v) {
        each[i] = simd::greater(each[i], magnitude(load_at<float>(from[i] + (v + 1) * simd::vector_bytes)));
      });
    });
    const words peaks = fold_lanes<std::int32_t>(each, [](words a, words b) { return simd::greater(a, b); });
    read_again();
    simd::any(peaks >= infinite) ? round_blocks<true>(to, from, peaks) : round_blocks<false>(to, from, peaks);
  }

  static ETL_LIKE_INLINE void across(words* to, index_t from, index_t step) {
    words tops[4] = {0, 0, 0, 0};
#pragma GCC unroll 2
    for (index_t w = 0, at = from; w < block_terms / 4; ++w, at += 4 * step)
      unrolled<4>([&](int i) { tops[i] = simd::greater(tops[i], magnitude(load_at<float>(at + i * step))); });
    const words peaks = simd::greater(simd::greater(tops[0], tops[1]), simd::greater(tops[2], tops[3]));
    read_again();
    simd::any(peaks >= infinite) ? round_terms<true>(to, from, step, peaks) : round_terms<false>(to, from, step, peaks);
  }

 private:
  // Loading a block twice is quicker than what the compiler does to keep it.
  static ETL_LIKE_INLINE void read_again() { asm volatile("" ::: "memory"); }

  // IsWild says that some peak is not finite.
  template <bool IsWild>
  static ETL_LIKE_INLINE void round_blocks(const index_t* to, const index_t* from, words peaks) {
    const steps own(peaks);
    words each[word_lanes];
    unrolled<word_lanes>([&](int i) {
      words numbers[block_vectors];
      each[i] = 0;
      unrolled<block_vectors>([&](int v) {
        numbers[v] = biased<IsWild>(load_at<float>(from[i] + v * simd::vector_bytes), own.inverse.v[i], peaks.v[i]);
        each[i] += numbers[v];
      });
      store_low_bytes(to[i], numbers);
    });
    const words offsets = (words(bias_bits) * block_terms - fold_lanes<std::int32_t>(each, std::plus<>())) * ZeroPoint;
    constexpr auto lanes = std::make_index_sequence<word_lanes>{};
    const auto scales = bits_as<words>(own.scale).v;
    const decltype(scales) tails[] = {simd::interleave<0>(scales, offsets.v, lanes),
                                      simd::interleave<word_lanes / 2>(scales, offsets.v, lanes)};
    for (int i = 0; i < word_lanes; ++i)
      std::memcpy(to_pointer(to[i] + scale_at), to_pointer(as_address(tails) + 8 * i), 8);
  }

  template <bool IsWild>
  static ETL_LIKE_INLINE void round_terms(words* to, index_t from, index_t step, words peaks) {
    const steps own(peaks);
    const auto join = [](words low, words high, int bits) {
      return (low & ((1 << bits) - 1)) | shifted_up(high, bits);
    };
    shorts total = 0;
    unrolled<block_terms / 4>([&](int w) {
      const auto number = [&](int i) { return biased<IsWild>(load_at<float>(from + i * step), own.inverse, peaks); };
      to[w] = join(join(number(0), number(1), 8), join(number(2), number(3), 8), 16);
      total += nibble_products(0x01010101, to[w]);
      from += 4 * step;
    });
    to[scale_at / 4] = bits_as<words>(own.scale);
    to[offset_at / 4] = sum_pairs<-ZeroPoint>(total);
  }

  static constexpr std::int32_t infinite = 0x7f800000;
  // Beside this number a float's last place is 1, so adding it rounds, and leaves the integer in the lowest byte.
  static constexpr float bias = 0x1.8p23F;
  static constexpr std::int32_t bias_bits = 0x4b400000;

  // As integers, among which NaN is the greatest.
  static ETL_LIKE_INLINE words magnitude(floats x) { return bits_as<words>(x) & 0x7fffffff; }

  struct steps {
    floats scale, inverse;

    // The inverse is finite, and a little low, so that no rounding mode reaches 128.
    ETL_LIKE_INLINE explicit steps(words peaks) {
      const auto peak = bits_as<floats>(simd::greater(peaks, words(bit_cast<std::int32_t>(0x1p-119F))));
      scale = simd::select(peaks == 0, floats(0), peak / 127);
      inverse = 126.9999F / peak;
    }
  };

  // A block whose scale is not finite keeps only the signs of its infinities.
  template <bool IsWild>
  static ETL_LIKE_INLINE words biased(floats x, floats inverse, words peaks) {
    floats sum = bias;
    add_product(sum, x, inverse);
    const words sign = simd::select(magnitude(x) == infinite, shifted_down(bits_as<words>(x), 31) | 1, words(0));
    return IsWild ? simd::select(peaks < infinite, bits_as<words>(sum), sign + bias_bits) : bits_as<words>(sum);
  }

  static ETL_LIKE_INLINE void store_low_bytes(index_t to, const words* numbers) {
#if ETL_LIKE_AVX512_INTRINSICS
    unrolled<block_vectors>([&](int v) {
      _mm_storeu_si128(reinterpret_cast<__m128i*>(to_pointer(to)) + v, _mm512_cvtepi32_epi8((__m512i)numbers[v].v));
    });
#else
    store_at(to,
             simd::convert<std::int8_t>(simd::load_raw<std::int32_t, block_terms>(to_pointer(as_address(numbers)))));
#endif
  }
};

struct to_brain_floats {
  static constexpr index_t bytes = 2 * block_terms;

  static ETL_LIKE_INLINE void along(const index_t* to, const index_t* from) {
    for (index_t i = 0; i < word_lanes; ++i)
      store_at(to[i], to_bfloat16(load_at<float>(from[i]), load_at<float>(from[i] + simd::vector_bytes)));
  }

  static ETL_LIKE_INLINE void across(words* to, index_t from, index_t step) {
    unrolled<block_terms / 2>([&](int w) {
      to[w] = interleaved(to_bfloat16(load_at<float>(from), load_at<float>(from + step)),
                          std::make_index_sequence<2 * word_lanes>{});
      from += 2 * step;
    });
  }

 private:
  template <std::size_t... I>
  static ETL_LIKE_INLINE words interleaved(shorts x, std::index_sequence<I...>) {
    return bits_as<words>(shorts::of(simd::shuffled<(I / 2 + I % 2 * word_lanes)...>(x.v, x.v)));
  }
};

// For a processor that can only multiply floats, where rounding would gain nothing.
struct unrounded {
  static constexpr index_t bytes = 4 * block_terms;

  static ETL_LIKE_INLINE void along(const index_t* to, const index_t* from) {
    for (index_t i = 0; i < word_lanes; ++i) std::memcpy(to_pointer(to[i]), to_pointer(from[i]), bytes);
  }

  static ETL_LIKE_INLINE void across(words* to, index_t from, index_t step) {
    unrolled<block_terms>([&](int k) { to[k] = load_words(from + k * step); });
  }
};

template <class Way>
__attribute__((noinline)) ETL_LIKE_FLATTEN void round_along(rounded_rows to, matrix from, index_t rows, index_t terms) {
  constexpr index_t size = sizeof(float), fetch_distance = 2048;
  index_t sources[word_lanes], targets[word_lanes];
  alignas(floats) float filled_out[word_lanes][block_terms];
  for (index_t row = 0, block = 0; row < rows;) {
    index_t count = 0;
    for (; count < word_lanes && row < rows; ++count) {
      const index_t source = from.at + row * from.row + block * block_terms * size, left = terms - block * block_terms;
      sources[count] = left < block_terms ? as_address(filled_out[count]) : source;
      targets[count] = to.at + row * to.row + block * Way::bytes;
      fetch(source + fetch_distance);
      fetch(source + fetch_distance + cache_line);
      if (left < block_terms) {
        unrolled<block_vectors>([&](int v) {
          const index_t at = v * simd::vector_bytes, some = left - v * word_lanes;
          store_at(sources[count] + at, some > 0 ? load_some<float>(source + at, some) : floats(0));
        });
      }
      left > block_terms ? ++block : (block = 0, ++row);
    }
    for (index_t i = count; i < word_lanes; ++i) sources[i] = sources[0], targets[i] = targets[0];
    Way::along(targets, sources);
  }
}

// It may write whole vectors of rows, and a vector past the last block of each.
template <class Way>
__attribute__((noinline)) ETL_LIKE_FLATTEN void round_across(rounded_rows to, matrix from, index_t rows,
                                                             index_t terms) {
  constexpr int squares = ceil_divide(Way::bytes, simd::vector_bytes);
  constexpr index_t size = sizeof(float);
  const bool is_far = from.column > 2 * cache_line;  // then the processor does not foresee the next terms
  floats block[block_terms];
  for (index_t first = 0; first < terms; first += block_terms, to.at += Way::bytes) {
    for (index_t top = 0; top < rows; top += word_lanes) {
      index_t at = from.at + top * size + first * from.column, step = from.column;
      if (top + word_lanes > rows || first + block_terms > terms) {
        for (index_t k = 0; k < block_terms; ++k)
          block[k] = first + k < terms ? load_some<float>(at + k * step, rows - top) : floats(0);
        at = as_address(block), step = simd::vector_bytes;
      }
      if (is_far && first + block_terms < terms) {
        for (index_t k = block_terms; k < 2 * block_terms; ++k) fetch(from.at + top * size + (first + k) * from.column);
      }
      words own[squares * word_lanes];
      unrolled<squares * word_lanes - Way::bytes / 4>([&](int w) { own[Way::bytes / 4 + w] = 0; });
      Way::across(own, at, step);
      unrolled<squares>([&](int square) {
        transpose_registers<std::int32_t>(own + square * word_lanes);
        unrolled<word_lanes>([&](int i) {
          store_at(to.at + (top + i) * to.row + square * simd::vector_bytes, own[square * word_lanes + i]);
        });
      });
    }
  }
}

template <class Way>
void round(const rounded_rows& to, const matrix& from, index_t rows, index_t terms) {
  (from.column == index_t{sizeof(float)} ? round_along<Way> : round_across<Way>)(to, from, rows, terms);
}

}  // namespace etl_like::detail::cpu::inline ETL_LIKE_ISA

ETL_LIKE_END_INTRINSICS
