// Rounds the other operand of a narrow product, a block of 32 terms at a time.
#pragma once

#include <cmath>

#include "dots.hpp"
#include "src/product/narrow_kernels.hpp"

ETL_LIKE_BEGIN_INTRINSICS

namespace etl_like::detail::cpu::inline ETL_LIKE_ISA {

inline constexpr int block_vectors = block_terms / word_lanes;

// Each way to round has these members:
//   bytes                 of a rounded block
//   along(to, from, n)    rounds n blocks, at most `word_lanes`, each of which is adjacent at from[i], to to[i]
//   across(to, term)      rounds a block of `word_lanes` rows. term(k) has a lane for each row, and word w of the rows'
//                         blocks goes to to[w]

// Signed bytes, their scale, and what the weights' zero point adds to a dot product with them, negated.
template <int ZeroPoint>
struct to_bytes {
  static constexpr index_t scale_at = block_terms, offset_at = scale_at + 4, bytes = offset_at + 4;

  static ETL_LIKE_INLINE void along(const index_t* to, const index_t* from, index_t count) {
    const auto term = [&](int i, int v) { return load_at<float>(from[i] + v * simd::vector_bytes); };
    words each[word_lanes];
    unrolled<word_lanes>([&](int i) {
      each[i] = magnitude(term(i, 0));
      unrolled<block_vectors - 1>([&](int v) { each[i] = simd::greater(each[i], magnitude(term(i, v + 1))); });
    });
    const words peaks = fold_lanes<std::int32_t>(each, [](words a, words b) { return simd::greater(a, b); });
    const steps own(peaks);
    const bool is_wild = simd::any(peaks >= infinite);
    alignas(floats) float inverses[word_lanes], scales[word_lanes];
    alignas(words) std::int32_t offsets[word_lanes], tops[word_lanes];
    store_at(as_address(inverses), own.inverse);
    store_at(as_address(scales), own.scale);
    store_at(as_address(tops), peaks);
    unrolled<word_lanes>([&](int i) {
      words numbers[block_vectors];
      unrolled<block_vectors>([&](int v) { numbers[v] = biased(term(i, v), inverses[i]); });
      if (is_wild) unrolled<block_vectors>([&](int v) { numbers[v] = tamed(numbers[v], term(i, v), tops[i]); });
      each[i] = 0;
      unrolled<block_vectors>([&](int v) { each[i] += numbers[v]; });
      store_low_bytes(to[i], numbers);
    });
    store_at(as_address(offsets), offset_of(fold_lanes<std::int32_t>(each, std::plus<>())));
    for (index_t i = 0; i < count; ++i) {
      simd::store<float>(to_pointer(to[i] + scale_at), scales[i]);
      simd::store<std::int32_t>(to_pointer(to[i] + offset_at), offsets[i]);
    }
  }

  template <class Term>
  static ETL_LIKE_INLINE void across(words* to, const Term& term) {
    words of_parity[2] = {0, 0};
    unrolled<block_terms>([&](int k) { of_parity[k % 2] = simd::greater(of_parity[k % 2], magnitude(term(k))); });
    const words peaks = simd::greater(of_parity[0], of_parity[1]);
    const steps own(peaks);
    const bool is_wild = simd::any(peaks >= infinite);
    words total = 0;
    unrolled<block_terms / 4>([&](int w) {
      words numbers[4];
      unrolled<4>([&](int i) { numbers[i] = biased(term(4 * w + i), own.inverse); });
      if (is_wild) unrolled<4>([&](int i) { numbers[i] = tamed(numbers[i], term(4 * w + i), peaks); });
      total += (numbers[0] + numbers[1]) + (numbers[2] + numbers[3]);
      const auto join = [](words low, words high, int bits) {
        return (low & ((1 << bits) - 1)) | shifted_up(high, bits);
      };
      to[w] = join(join(numbers[0], numbers[1], 8), join(numbers[2], numbers[3], 8), 16);
    });
    to[scale_at / 4] = bits_as<words>(own.scale);
    to[offset_at / 4] = offset_of(total);
  }

 private:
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

  static ETL_LIKE_INLINE words biased(floats x, floats inverse) {
    floats sum = bias;
    add_product(sum, x, inverse);
    return bits_as<words>(sum);
  }

  // A block whose scale is not finite keeps only the signs of its infinities.
  static ETL_LIKE_INLINE words tamed(words number, floats x, words peaks) {
    const words sign = shifted_down(bits_as<words>(x), 31) | 1;
    return simd::select(peaks < infinite, number, simd::select(magnitude(x) == infinite, sign, words(0)) + bias_bits);
  }

  static ETL_LIKE_INLINE words offset_of(words biased_total) {
    return (words(bias_bits) * block_terms - biased_total) * ZeroPoint;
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

  static ETL_LIKE_INLINE void along(const index_t* to, const index_t* from, index_t count) {
    for (index_t i = 0; i < count; ++i)
      store_at(to[i], to_bfloat16(load_at<float>(from[i]), load_at<float>(from[i] + simd::vector_bytes)));
  }

  template <class Term>
  static ETL_LIKE_INLINE void across(words* to, const Term& term) {
    unrolled<block_terms / 2>([&](int w) {
      to[w] = interleaved(to_bfloat16(term(2 * w), term(2 * w + 1)), std::make_index_sequence<2 * word_lanes>{});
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

  static ETL_LIKE_INLINE void along(const index_t* to, const index_t* from, index_t count) {
    for (index_t i = 0; i < count; ++i) std::memcpy(to_pointer(to[i]), to_pointer(from[i]), bytes);
  }

  template <class Term>
  static ETL_LIKE_INLINE void across(words* to, const Term& term) {
    unrolled<block_terms>([&](int k) { to[k] = bits_as<words>(term(k)); });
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
    Way::along(targets, sources, count);
  }
}

// It may write whole vectors of rows, and a vector past the last block of each.
template <class Way>
__attribute__((noinline)) ETL_LIKE_FLATTEN void round_across(rounded_rows to, matrix from, index_t rows,
                                                             index_t terms) {
  constexpr int squares = ceil_divide(Way::bytes, simd::vector_bytes);
  constexpr index_t size = sizeof(float);
  floats block[block_terms];
  for (index_t first = 0; first < terms; first += block_terms, to.at += Way::bytes) {
    for (index_t top = 0; top < rows; top += word_lanes) {
      index_t at = from.at + top * size + first * from.column;
      if (top + word_lanes <= rows && first + block_terms <= terms) {
        const index_t ahead = first + block_terms < terms ? block_terms * from.column : 0;
#pragma GCC unroll 8
        for (index_t k = 0; k < block_terms; ++k, at += from.column)
          fetch<2>(at + ahead), block[k] = load_at<float>(at);
      } else {
        for (index_t k = 0; k < block_terms; ++k, at += from.column)
          block[k] = first + k < terms ? load_some<float>(at, rows - top) : floats(0);
      }
      words own[squares * word_lanes];
      unrolled<squares * word_lanes - Way::bytes / 4>([&](int w) { own[Way::bytes / 4 + w] = 0; });
      Way::across(own, [&](int k) { return block[k]; });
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
