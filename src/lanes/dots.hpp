// The instructions that multiply narrow numbers, four bytes to a lane. Those that a processor may lack are written as
// assembly, so that the compiler, which is not told of them, uses them nowhere else.
#pragma once

#include "registers.hpp"
#include "src/machine/processor.hpp"

ETL_LIKE_BEGIN_INTRINSICS

namespace etl_like::detail::cpu::inline ETL_LIKE_ISA {

using floats = vector_of<float>;
using words = vector_of<std::int32_t>;
using shorts = vector_of<std::int16_t>;
inline constexpr int word_lanes = lanes_of<float>;

ETL_LIKE_INLINE words load_words(index_t at) { return simd::load_raw<std::int32_t, word_lanes>(to_pointer(at)); }
ETL_LIKE_INLINE words word_at(index_t at) { return simd::load_one<std::int32_t>(to_pointer(at)); }

template <class To, class From>
ETL_LIKE_INLINE To bits_as(From x) {
  return To::of((decltype(To::v))x.v);
}
template <class Lanes>
ETL_LIKE_INLINE Lanes shifted_down(Lanes x, int bits) {
  return Lanes::of(x.v >> bits);
}
template <class Lanes>
ETL_LIKE_INLINE Lanes shifted_up(Lanes x, int bits) {
  using unsigned_lanes = vector_of<typename Lanes::wrapping>;
  return bits_as<Lanes>(unsigned_lanes::of(bits_as<unsigned_lanes>(x).v << bits));
}

inline constexpr bool may_have_byte_dots = ETL_LIKE_AVX2_INTRINSICS || ETL_LIKE_ARM_DOTS;
inline constexpr bool may_have_bfloat16_dots = ETL_LIKE_AVX512_INTRINSICS;
// Whether add_byte_dots takes both operands as signed. Otherwise the weights are unsigned.
inline constexpr bool has_signed_byte_dots = ETL_LIKE_ARM_DOTS;

// Adds the four products in each lane, exactly.
ETL_LIKE_INLINE void add_byte_dots([[maybe_unused]] words& sum, [[maybe_unused]] words weights,
                                   [[maybe_unused]] words x) {
#if ETL_LIKE_AVX512_INTRINSICS
  asm("vpdpbusd %2, %1, %0" : "+v"(sum.v) : "v"(weights.v), "v"(x.v));
#elif ETL_LIKE_AVX2_INTRINSICS
  asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum.v) : "x"(weights.v), "x"(x.v));
#elif ETL_LIKE_ARM_DOTS && defined(__ARM_FEATURE_DOTPROD)
  asm("sdot %0.4s, %1.16b, %2.16b" : "+w"(sum.v) : "w"(weights.v), "w"(x.v));
#elif ETL_LIKE_ARM_DOTS
  // The assembler would refuse that name, so this is its encoding, with a symbol for each register's number.
  asm(".ifndef .Lnumber_of_v0\n"
      ".irp i,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
      ".set .Lnumber_of_v\\i, \\i\n"
      ".endr\n"
      ".endif\n"
      ".inst 0x4e809400 + .Lnumber_of_%0 + 32 * .Lnumber_of_%1 + 65536 * .Lnumber_of_%2"
      : "+w"(sum.v)
      : "w"(weights.v), "w"(x.v));
#endif
}

// Adds the two products in each lane. Subnormal numbers count as 0.
ETL_LIKE_INLINE void add_bfloat16_dots([[maybe_unused]] floats& sum, [[maybe_unused]] words weights,
                                       [[maybe_unused]] words x) {
#if ETL_LIKE_AVX512_INTRINSICS
  auto own = sum.v;  // or GCC would store the tile at every step
  asm("vdpbf16ps %2, %1, %0" : "+v"(own) : "v"(weights.v), "v"(x.v));
  sum.v = own;
#endif
}

// All of `low` and then all of `high`.
ETL_LIKE_INLINE shorts to_bfloat16([[maybe_unused]] floats low, [[maybe_unused]] floats high) {
  shorts both = 0;
#if ETL_LIKE_AVX512_INTRINSICS
  asm("vcvtne2ps2bf16 %1, %2, %0" : "=v"(both.v) : "v"(low.v), "v"(high.v));
#endif
  return both;
}

// The sum of each two neighbouring products of a nibble, which has a byte to itself, and a signed byte.
ETL_LIKE_INLINE shorts nibble_products(words nibbles, words x) {
#if ETL_LIKE_AVX512_INTRINSICS
  return shorts::of((decltype(shorts::v))_mm512_maddubs_epi16((__m512i)nibbles.v, (__m512i)x.v));
#elif ETL_LIKE_AVX2_INTRINSICS
  return shorts::of((decltype(shorts::v))_mm256_maddubs_epi16((__m256i)nibbles.v, (__m256i)x.v));
#else
  const auto a = bits_as<shorts>(nibbles), b = bits_as<shorts>(x);
  return (a & 15) * shifted_down(shifted_up(b, 8), 8) + shifted_down(a, 8) * shifted_down(b, 8);
#endif
}

// Factor times the sum of each two neighbours.
template <int Factor>
ETL_LIKE_INLINE words sum_pairs(shorts x) {
#if ETL_LIKE_AVX512_INTRINSICS
  return words::of((decltype(words::v))_mm512_madd_epi16((__m512i)x.v, _mm512_set1_epi16(Factor)));
#elif ETL_LIKE_AVX2_INTRINSICS
  return words::of((decltype(words::v))_mm256_madd_epi16((__m256i)x.v, _mm256_set1_epi16(Factor)));
#else
  const auto both = bits_as<words>(x);
  return (shifted_down(shifted_up(both, 16), 16) + shifted_down(both, 16)) * Factor;
#endif
}

}  // namespace etl_like::detail::cpu::inline ETL_LIKE_ISA

ETL_LIKE_END_INTRINSICS
