// Moves the chosen lanes of a register to its front, with AVX2 or AVX-512.
#pragma once

#include <array>
#include <bit>

#include "etl_like/simd/pack.hpp"

ETL_LIKE_BEGIN_INTRINSICS

namespace etl_like::detail::inline ETL_LIKE_ISA::simd {

#if ETL_LIKE_VECTOR_BYTES > 16
// For each choice of lanes in 32 bytes, a byte for each word of 4 bytes that it keeps.
template <int LaneBytes>
inline constexpr auto kept_words = [] {
  std::array<std::uint64_t, 1 << 32 / LaneBytes> table{};
  for (unsigned chosen = 0; chosen < table.size(); ++chosen) {
    for (unsigned word = 8; word-- > 0;) {
      if ((chosen >> word * 4 / LaneBytes & 1) != 0) table[chosen] = table[chosen] << 8 | word;
    }
  }
  return table;
}();

// Of lanes of 4 or 8 bytes. Writes a whole register, and returns how many lanes were chosen.
template <int LaneBytes>
ETL_LIKE_INLINE int compress(std::byte* to, const std::byte* from, const bool* mask) {
  __m128i flags{};
  __builtin_memcpy(&flags, mask, vector_bytes / LaneBytes);
  const auto chosen = static_cast<unsigned>(_mm_movemask_epi8(_mm_slli_epi16(flags, 7)));
#if ETL_LIKE_VECTOR_BYTES == 64
  const __m512i all = _mm512_loadu_si512(from);
  _mm512_storeu_si512(to, LaneBytes == 4 ? _mm512_mask_compress_epi32(all, static_cast<__mmask16>(chosen), all)
                                         : _mm512_mask_compress_epi64(all, static_cast<__mmask8>(chosen), all));
#else
  const __m256i all = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
  const __m256i words = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(static_cast<long long>(kept_words<LaneBytes>[chosen])));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), _mm256_permutevar8x32_epi32(all, words));
#endif
  return std::popcount(chosen);
}
#endif

}  // namespace etl_like::detail::inline ETL_LIKE_ISA::simd

ETL_LIKE_END_INTRINSICS
