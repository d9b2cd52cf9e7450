// Which of x86's intrinsics this compilation may use.
#pragma once

#include "etl_like/core/config.hpp"

// GCC 12 warns of the registers that its own AVX-512 intrinsics leave undefined on purpose, wherever they are inlined.
#if ETL_LIKE_VECTOR_BYTES == 64 && __GNUC__ == 12 && !defined(__clang__) && !defined(__NVCC__)
#define ETL_LIKE_BEGIN_INTRINSICS                                                      \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wuninitialized\"") \
      _Pragma("GCC diagnostic ignored \"-Wmaybe-uninitialized\"")
#define ETL_LIKE_END_INTRINSICS _Pragma("GCC diagnostic pop")
#else
#define ETL_LIKE_BEGIN_INTRINSICS
#define ETL_LIKE_END_INTRINSICS
#endif

ETL_LIKE_BEGIN_INTRINSICS
#if defined(__AVX__) && !defined(__clang__) && !defined(__NVCC__) && __GNUC__ <= 15 && !defined(_IMMINTRIN_H_INCLUDED)
// GCC's <immintrin.h> declares every instruction set, which is a quarter of the time that it takes to parse this
// library. These are the parts in use. Each has a guard of its own, so a file may still include the whole afterwards.
// clang-format off
#define _IMMINTRIN_H_INCLUDED
#include <smmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#include <f16cintrin.h>
#include <fmaintrin.h>
#if ETL_LIKE_VECTOR_BYTES == 64
#include <avx512fintrin.h>
#include <avx512vlintrin.h>
#include <avx512bwintrin.h>
#endif
#undef _IMMINTRIN_H_INCLUDED
// clang-format on
#elif defined(__AVX__) && !ETL_LIKE_DEVICE_PASS
#include <immintrin.h>
#elif defined(__SSE2__) && !ETL_LIKE_DEVICE_PASS
#include <emmintrin.h>
#endif
ETL_LIKE_END_INTRINSICS

#if defined(__AVX2__) && !ETL_LIKE_DEVICE_PASS
#define ETL_LIKE_AVX2_INTRINSICS 1
#else
#define ETL_LIKE_AVX2_INTRINSICS 0
#endif

#if ETL_LIKE_VECTOR_BYTES == 64 && !ETL_LIKE_DEVICE_PASS
#define ETL_LIKE_AVX512_INTRINSICS 1
#else
#define ETL_LIKE_AVX512_INTRINSICS 0
#endif
