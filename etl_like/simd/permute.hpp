// Rearranges a register's words in an order that is known only at run time, with AVX2 or AVX-512.
#pragma once

#include "etl_like/simd/memory.hpp"

ETL_LIKE_BEGIN_INTRINSICS

namespace etl_like::detail::inline ETL_LIKE_ISA::simd {

using word_pack = pack<std::int32_t, vector_bytes / 4>;
// The same, as a dependent name.
template <class T>
using words_for = std::enable_if_t<sizeof(T) != 0, word_pack>;

// AVX2 has masked stores too, but AMD's take longer than a scalar loop.
inline constexpr bool has_masked_words = ETL_LIKE_AVX512_INTRINSICS;

template <class T, int N>
ETL_LIKE_INLINE word_pack as_words(pack<T, N> x) {
  return word_pack::of((register_t<std::int32_t, vector_bytes / 4>)x.v);
}

template <class Byte>
ETL_LIKE_INLINE words_for<Byte> words_at(const Byte* places) {
  return convert<std::int32_t>(load_raw<Byte, vector_bytes / 4>(reinterpret_cast<const std::byte*>(places)));
}

// Lane i is x[places[i]].
template <std::same_as<word_pack> Words>
ETL_LIKE_INLINE Words permuted(Words x, Words places) {
#if ETL_LIKE_AVX512_INTRINSICS
  return Words::of((decltype(x.v))_mm512_permutexvar_epi32((__m512i)places.v, (__m512i)x.v));
#elif ETL_LIKE_AVX2_INTRINSICS
  return Words::of((decltype(x.v))_mm256_permutevar8x32_epi32((__m256i)x.v, (__m256i)places.v));
#else
  static_assert(sizeof(x) + sizeof(places) == 0);
#endif
}

// Both touch only the words whose bits are set. The others load as 0.
template <class T>
ETL_LIKE_INLINE words_for<T> load_words([[maybe_unused]] const std::byte* from, [[maybe_unused]] std::uint32_t words) {
#if ETL_LIKE_AVX512_INTRINSICS
  return word_pack::of((register_t<std::int32_t, 16>)_mm512_maskz_loadu_epi32(static_cast<__mmask16>(words), from));
#else
  static_assert(sizeof(T) == 0);
#endif
}

template <std::same_as<word_pack> Words>
ETL_LIKE_INLINE void store_words([[maybe_unused]] std::byte* to, Words x, [[maybe_unused]] std::uint32_t words) {
#if ETL_LIKE_AVX512_INTRINSICS
  _mm512_mask_storeu_epi32(to, static_cast<__mmask16>(words), (__m512i)x.v);
#else
  static_assert(sizeof(x) == 0);
#endif
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA::simd

ETL_LIKE_END_INTRINSICS
