// Maths functions on packs.
#pragma once

#include "etl_like/simd/memory.hpp"

#if !ETL_LIKE_DEVICE_PASS
#include "etl_like/simd/compiled.hpp"
#endif
#if defined(__aarch64__) && !ETL_LIKE_DEVICE_PASS
#include <arm_neon.h>
#elif defined(__SSE4_1__) && !ETL_LIKE_DEVICE_PASS
#include <smmintrin.h>
#endif

ETL_LIKE_BEGIN_INTRINSICS

namespace etl_like::detail::inline ETL_LIKE_ISA::simd {

// Defines a function of packs from its value for one register, x.v.
#define ETL_LIKE_PACK_FUNCTION(name, ...)         \
  template <std::floating_point T, int N>         \
  ETL_LIKE_INLINE pack<T, N> name(pack<T, N> x) { \
    if constexpr (is_split<T, N>) {               \
      return {name(x.lo), name(x.hi)};            \
    } else {                                      \
      return pack<T, N>::of(__VA_ARGS__);         \
    }                                             \
  }

// The same from an instruction for floats and one for doubles.
#define ETL_LIKE_INSTRUCTION(name, for_float, for_double) \
  ETL_LIKE_PACK_FUNCTION(name, [](auto v) {               \
    if constexpr (sizeof(T) == 4) {                       \
      return for_float;                                   \
    } else {                                              \
      return for_double;                                  \
    }                                                     \
  }(x.v))

template <class T, int N>
ETL_LIKE_INLINE pack<T, N> with_sign_of(pack<T, N> x, pack<T, N> magnitude) {
  return magnitude | (x & T(-T(0)));
}

#if ETL_LIKE_DEVICE_PASS
// It parses host code, but has no packs.
#elif ETL_LIKE_VECTOR_BYTES == 64
ETL_LIKE_INSTRUCTION(sqrt, _mm512_sqrt_ps(v), _mm512_sqrt_pd(v))
#define ETL_LIKE_ROUNDING(name, mode, neon) \
  ETL_LIKE_INSTRUCTION(name, _mm512_maskz_roundscale_ps(0xffff, v, mode), _mm512_maskz_roundscale_pd(0xff, v, mode))
#elif ETL_LIKE_VECTOR_BYTES == 32
ETL_LIKE_INSTRUCTION(sqrt, _mm256_sqrt_ps(v), _mm256_sqrt_pd(v))
#define ETL_LIKE_ROUNDING(name, mode, neon) \
  ETL_LIKE_INSTRUCTION(name, _mm256_round_ps(v, mode), _mm256_round_pd(v, mode))
#elif defined(__SSE2__)
ETL_LIKE_INSTRUCTION(sqrt, _mm_sqrt_ps(v), _mm_sqrt_pd(v))
#if defined(__SSE4_1__)
#define ETL_LIKE_ROUNDING(name, mode, neon) ETL_LIKE_INSTRUCTION(name, _mm_round_ps(v, mode), _mm_round_pd(v, mode))
#endif
#elif defined(__aarch64__)
ETL_LIKE_INSTRUCTION(sqrt, vsqrtq_f32(v), vsqrtq_f64(v))
#define ETL_LIKE_ROUNDING(name, mode, neon) ETL_LIKE_INSTRUCTION(name, neon##_f32(v), neon##_f64(v))
#else
ETL_LIKE_PACK_FUNCTION(sqrt, each_lane<T, N>([](T v) { return sqrt(v); }, N, spilled<T, N>(x)).v)
#endif

#if defined(ETL_LIKE_ROUNDING)
ETL_LIKE_ROUNDING(floor, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC, vrndmq)
ETL_LIKE_ROUNDING(ceil, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC, vrndpq)
ETL_LIKE_ROUNDING(round, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC, vrndnq)
#undef ETL_LIKE_ROUNDING
#else
// From this size every value is whole, so adding it rounds the fraction away.
template <std::floating_point T, int N>
ETL_LIKE_INLINE pack<T, N> round(pack<T, N> x) {
  constexpr T whole = 1 / std::numeric_limits<T>::epsilon();
  const pack<T, N> size = abs(x);
  return select(size < whole, with_sign_of(x, abs(rounded(size + whole) - whole)), x);
}
template <std::floating_point T, int N>
ETL_LIKE_INLINE pack<T, N> floor(pack<T, N> x) {
  const pack<T, N> near = round(x);
  return select(near > x, near - 1, near);
}
template <std::floating_point T, int N>
ETL_LIKE_INLINE pack<T, N> ceil(pack<T, N> x) {
  return -floor(-x);
}
#endif

#if !ETL_LIKE_DEVICE_PASS
#define ETL_LIKE_CALL_COMPILED(name) ETL_LIKE_PACK_FUNCTION(name, compiled::registers<T, vector_bytes>::name(x.v))
ETL_LIKE_COMPILED_FUNCTIONS(ETL_LIKE_CALL_COMPILED)
#undef ETL_LIKE_CALL_COMPILED

#define ETL_LIKE_CALL_COMPILED(name)                                               \
  template <std::floating_point T, int N>                                          \
  ETL_LIKE_INLINE pack<T, N> name(pack<T, N> a, pack<T, N> b) {                    \
    if constexpr (is_split<T, N>) {                                                \
      return {name(a.lo, b.lo), name(a.hi, b.hi)};                                 \
    } else {                                                                       \
      return pack<T, N>::of(compiled::registers<T, vector_bytes>::name(a.v, b.v)); \
    }                                                                              \
  }
ETL_LIKE_CALL_COMPILED(atan2)
ETL_LIKE_CALL_COMPILED(remainder)
ETL_LIKE_CALL_COMPILED(pow)
#undef ETL_LIKE_CALL_COMPILED
#endif

// `pow` with one exponent for all lanes, which is quicker if that is a small whole or half number.
template <std::floating_point T, int N>
ETL_LIKE_INLINE pack<T, N> power(pack<T, N> base, [[maybe_unused]] T exponent) {
  if constexpr (is_split<T, N>) {
    return {power(base.lo, exponent), power(base.hi, exponent)};
  } else {
#if !ETL_LIKE_DEVICE_PASS
    return pack<T, N>::of(compiled::registers<T, vector_bytes>::power(base.v, exponent));
#endif
  }
}

// a * b + c, in one instruction where there is one.
template <class T, int N>
ETL_LIKE_INLINE pack<T, N> multiply_add(pack<T, N> a, std::type_identity_t<pack<T, N>> b,
                                        std::type_identity_t<pack<T, N>> c) {
  if constexpr (is_split<T, N>) {
    return {multiply_add(a.lo, b.lo, c.lo), multiply_add(a.hi, b.hi, c.hi)};
  } else {
    register_t<T, N> result = a.v * b.v + c.v;
#if defined(__x86_64__) && !ETL_LIKE_DEVICE_PASS
    // Pins the step here. Left alone, GCC finishes one register's polynomial before it starts the next, and the
    // processor waits out every latency: half the speed.
    asm volatile("" : "+v"(result));
#endif
    return pack<T, N>::of(result);
  }
}

#if defined(__aarch64__)
#define ETL_LIKE_FUSED(x86, neon) vfmaq_##neon(c.v, a.v, b.v)
#elif ETL_LIKE_VECTOR_BYTES == 64
#define ETL_LIKE_FUSED(x86, neon) _mm512_fmadd_##x86(a.v, b.v, c.v)
#else
#define ETL_LIKE_FUSED(x86, neon) _mm256_fmadd_##x86(a.v, b.v, c.v)
#endif

#if !ETL_LIKE_DEVICE_PASS && ((defined(__FMA__) && ETL_LIKE_VECTOR_BYTES > 16) || defined(__aarch64__))
inline constexpr bool has_fused = true;

// a * b + c with one rounding, at any level of optimisation.
template <std::floating_point T, int N>
ETL_LIKE_INLINE pack<T, N> fused(pack<T, N> a, pack<T, N> b, pack<T, N> c) {
  if constexpr (is_split<T, N>) {
    return {fused(a.lo, b.lo, c.lo), fused(a.hi, b.hi, c.hi)};
  } else if constexpr (sizeof(T) == 4) {
    return pack<T, N>::of(ETL_LIKE_FUSED(ps, f32));
  } else {
    return pack<T, N>::of(ETL_LIKE_FUSED(pd, f64));
  }
}
#else
inline constexpr bool has_fused = false;

template <class L>
L fused(L a, L b, L c) = delete;
#endif
#undef ETL_LIKE_FUSED

template <class L, class... Coefficients>
ETL_LIKE_INLINE L horner(L x, scalar_t<L> leading, Coefficients... rest) {
  L sum = leading;
  ((sum = multiply_add(sum, x, rest)), ...);
  return sum;
}

#if ETL_LIKE_AVX512_INTRINSICS
// x times 2^n.
template <int N>
ETL_LIKE_INLINE pack<float, N> scaled_by_powers(pack<float, N> x, pack<float, N> n) {
  if constexpr (is_split<float, N>) {
    return {scaled_by_powers(x.lo, n.lo), scaled_by_powers(x.hi, n.hi)};
  } else {
    return pack<float, N>::of(_mm512_maskz_scalef_ps(0xffff, x.v, n.v));
  }
}
#endif

// Our own, because softmax lives on it and xsimd's overflows early and flushes subnormal results. With x = n ln 2 + r,
// it is 2^n times a Chebyshev fit of exp(r).
template <std::floating_point T, int N>
ETL_LIKE_INLINE pack<T, N> exp(pack<T, N> x) {
  using lanes = pack<T, N>;
  using bits = signed_t<sizeof(T)>;
  constexpr bool single = sizeof(T) == 4;
  constexpr int fraction = std::numeric_limits<T>::digits - 1;
  constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
  // Adding this rounds to an integer, and leaves n + 2 * bias in the low bits.
  constexpr T rounder = T(3) * T(bits{1} << (fraction - 1)) + 2 * bias;

  x = lesser(lanes(single ? 89 : 710), greater(lanes(single ? -104 : -746), x));  // in this order NaN passes
  const lanes offset = rounded(multiply_add(x, T(1.4426950408889634), rounder));  // or -ffast-math cancels the rounder
  const lanes n = offset - rounder;
  lanes p;
  if constexpr (single) {
    const lanes r = multiply_add(n, -1.42860682e-6F, multiply_add(n, -0.693145752F, x));
    p = horner(r, 1.39261836e-3F, 8.36317905e-3F, 4.16665546e-2F, 0.16666577F, 0.5F, 1.F, 1.F);
  } else {
    const lanes r = multiply_add(n, -0x1.a39ef35793c76p-33, multiply_add(n, -0x1.62e42feep-1, x));
    p = horner(r, 0x1.af38a9b0ec855p-26, 0x1.289185613a3d6p-22, 0x1.71de0dae63bb3p-19, 0x1.a019b90d2ae7ap-16,
               0x1.a01a01a7c41d5p-13, 0x1.6c16c1788bd90p-10, 0x1.11111111109b3p-7, 0x1.5555555553d63p-5,
               0x1.5555555555556p-3, 0x1.0000000000001p-1, 1.0, 1.0);
  }
#if ETL_LIKE_AVX512_INTRINSICS
  if constexpr (single && N % 16 == 0) return scaled_by_powers(p, n);
#endif
  // 2^n comes in two factors, each of which is a normal number even when the result overflows or is subnormal.
  const auto both = reinterpret<unsigned_t<sizeof(T)>>(offset);
  const auto first = both >> 1;
  return p * reinterpret<T>(first << fraction) * reinterpret<T>((both - first) << fraction);
}

// The normal distribution's probability below x. In float the tail beyond |x| is exp(-x^2 / 2) t P(t), where
// t = 1 / (1 + 0.3 |x|) and P is a minimax fit, so a tiny probability keeps its digits.
template <std::floating_point T, int N>
ETL_LIKE_INLINE pack<T, N> normal_below(pack<T, N> x) {
  if constexpr (sizeof(T) == 4) {
    const pack<T, N> t = 1 / (1 + abs(x) * 0.3F);
    const pack<T, N> tail = exp(x * x * -0.5F) * t *
                            horner(t, -0.0206234585F, 0.112435549F, -0.228213429F, 0.191784292F, -0.0794233158F,
                                   0.0961567461F, 0.0783896744F, 0.110235423F, 0.11957182F, 0.119686693F);
    return select(x < 0, tail, 1 - tail);
  } else {
    return each_lane<T, N>([](T v) { return normal_below(v); }, N, spilled<T, N>(x));
  }
}

#undef ETL_LIKE_PACK_FUNCTION
#undef ETL_LIKE_INSTRUCTION

template <std::integral T, int N>
__attribute__((noinline)) pack<T, N> pow(pack<T, N> base, pack<T, N> exponent) {
  return each_lane<T, N>([](T a, T b) { return pow(a, b); }, N, spilled<T, N>(base), spilled<T, N>(exponent));
}

// The products of the lanes' low halves.
template <int N>
ETL_LIKE_INLINE pack<std::uint64_t, N> multiply_halves(pack<std::uint64_t, N> a, pack<std::uint64_t, N> b) {
  using lanes = pack<std::uint64_t, N>;
  if constexpr (lanes::split) {
    return {multiply_halves(a.lo, b.lo), multiply_halves(a.hi, b.hi)};
#if ETL_LIKE_AVX512_INTRINSICS
  } else if constexpr (N == 8) {
    return lanes::of((register_t<std::uint64_t, N>)_mm512_mul_epu32((__m512i)a.v, (__m512i)b.v));
#endif
#if ETL_LIKE_AVX2_INTRINSICS
  } else if constexpr (N == 4) {
    return lanes::of((register_t<std::uint64_t, N>)_mm256_mul_epu32((__m256i)a.v, (__m256i)b.v));
#endif
#if defined(__SSE2__) && !ETL_LIKE_DEVICE_PASS
  } else if constexpr (N == 2) {
    return lanes::of((register_t<std::uint64_t, N>)_mm_mul_epu32((__m128i)a.v, (__m128i)b.v));
#endif
  } else {
    return (a & 0xffffffff) * (b & 0xffffffff);
  }
}

template <std::unsigned_integral T, int N>
ETL_LIKE_INLINE pack<T, N> multiply_high(pack<T, N> a, pack<T, N> b) {
  using lanes = pack<T, N>;
  if constexpr (lanes::split) {
    return {multiply_high(a.lo, b.lo), multiply_high(a.hi, b.hi)};
  } else if constexpr (sizeof(T) == 8) {
    const lanes first = multiply_halves(a >> 32, b) + (multiply_halves(a, b) >> 32);
    const lanes second = multiply_halves(a, b >> 32) + (first & 0xffffffff);
    return multiply_halves(a >> 32, b >> 32) + (first >> 32) + (second >> 32);
  } else if constexpr (sizeof(T) == 4) {
    using pairs = pack<std::uint64_t, N / 2>;
    const pairs p = pairs::of((register_t<std::uint64_t, N / 2>)a.v),
                q = pairs::of((register_t<std::uint64_t, N / 2>)b.v);
    return lanes::of(
        (register_t<T, N>)((multiply_halves(p, q) >> 32) | (multiply_halves(p >> 32, q >> 32) & 0xffffffff00000000)).v);
#if ETL_LIKE_AVX512_INTRINSICS
  } else if constexpr (N == 32) {
    return lanes::of((register_t<T, N>)_mm512_mulhi_epu16((__m512i)a.v, (__m512i)b.v));
#endif
#if ETL_LIKE_AVX2_INTRINSICS
  } else if constexpr (N == 16) {
    return lanes::of((register_t<T, N>)_mm256_mulhi_epu16((__m256i)a.v, (__m256i)b.v));
#endif
#if defined(__SSE2__) && !ETL_LIKE_DEVICE_PASS
  } else if constexpr (N == 8) {
    return lanes::of((register_t<T, N>)_mm_mulhi_epu16((__m128i)a.v, (__m128i)b.v));
#endif
  } else {
    return convert<T>((convert<std::uint32_t>(a) * convert<std::uint32_t>(b)) >> 16);
  }
}

template <std::integral T, int N>
ETL_LIKE_INLINE pack<T, N> remainder(pack<T, N> a, pack<T, N> b) {
  return each_lane<T, N>([](T p, T q) { return remainder(p, q); }, N, spilled<T, N>(a), spilled<T, N>(b));
}

// From here on, floating lanes may be packs or scalars.

template <class L>
ETL_LIKE_FN ETL_LIKE_INLINE auto bits_of(L x) {
  return reinterpret<signed_t<sizeof(scalar_t<L>)>>(x);
}

template <class L>
ETL_LIKE_FN ETL_LIKE_INLINE L copysign(L magnitude, L sign) {
  return reinterpret<scalar_t<L>>(bits_of(abs(magnitude)) | (bits_of(sign) & lowest<signed_t<sizeof(scalar_t<L>)>>));
}

template <class L>
ETL_LIKE_FN ETL_LIKE_INLINE L trunc(L x) {
  return copysign(floor(abs(x)), x);
}

// Scaled by a power of two where the squares would overflow or vanish.
template <class L>
ETL_LIKE_FN ETL_LIKE_INLINE L hypot(L a, L b) {
  using T = scalar_t<L>;
  constexpr T limit = T(sizeof(T) == 4 ? 0x1p40 : 0x1p450), far = T(sizeof(T) == 4 ? 0x1p90 : 0x1p700);
  a = abs(a), b = abs(b);
  const auto huge = greater(a, b) > limit, tiny = greater(a, b) < 1 / limit;
  if constexpr (width_of<L> != 1) {
    if (!any(huge || (tiny && a + b != 0) || a != a || b != b))
      return sqrt(rounded_product(a, a) + rounded_product(b, b));
  }
  const L scale = select(huge, L(1 / far), select(tiny, L(far), L(1)));
  const L p = rounded(a * scale), q = rounded(b * scale);
  const L root =
      sqrt(rounded_product(p, p) + rounded_product(q, q)) * select(huge, L(far), select(tiny, L(1 / far), L(1)));
  return select(a == highest<T> || b == highest<T>, L(highest<T>), root);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA::simd

ETL_LIKE_END_INTRINSICS
