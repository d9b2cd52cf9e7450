// Rearranges a register's words in an order that is known only at run time, with AVX2 or AVX-512.
#pragma once

#include "etl_like/simd/pack.hpp"

ETL_LIKE_BEGIN_INTRINSICS

namespace etl_like::detail::inline ETL_LIKE_ISA::simd {

#if ETL_LIKE_VECTOR_BYTES > 16
using word_pack = pack<std::int32_t, vector_bytes / 4>;

// Lane i is x[places[i]].
ETL_LIKE_INLINE word_pack permuted(word_pack x, word_pack places) {
#if ETL_LIKE_VECTOR_BYTES == 64
  return word_pack::of((decltype(x.v))_mm512_permutexvar_epi32((__m512i)places.v, (__m512i)x.v));
#else
  return word_pack::of((decltype(x.v))_mm256_permutevar8x32_epi32((__m256i)x.v, (__m256i)places.v));
#endif
}
#endif

}  // namespace etl_like::detail::inline ETL_LIKE_ISA::simd

ETL_LIKE_END_INTRINSICS
