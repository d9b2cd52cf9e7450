// Maths functions on packs. xsimd does most; arguments at which it is wrong or slow go to the standard library.
#pragma once

#include "etl_like/simd/memory.hpp"

ETL_LIKE_BEGIN_INTRINSICS

// Current xsimd does not parse under the GPU compilers, so there the standard library does each lane.
#if defined(__CUDACC__) || defined(__HIPCC__)
#define ETL_LIKE_XSIMD 0
#else
#define ETL_LIKE_XSIMD 1
#include <xsimd/xsimd.hpp>
#endif

namespace etl_like::detail::inline ETL_LIKE_ISA::simd {

#if ETL_LIKE_XSIMD
// xsimd 8's code for AVX-512BW does not compile unoptimised, and floating lanes need none of it. With AVX but no AVX2,
// xsimd's default is wider than our registers.
#if ETL_LIKE_VECTOR_BYTES == 64
using arch = xsimd::avx512dq;
#elif XSIMD_WITH_SSE4_2
using arch = std::conditional_t<sizeof(xsimd::batch<float>) == vector_bytes, xsimd::default_arch,
                                std::conditional_t<vector_bytes == 32, xsimd::avx2, xsimd::sse4_2>>;
#else
using arch = xsimd::default_arch;
#endif

template <class T, int N>
ETL_LIKE_INLINE xsimd::batch<T, arch> to_batch(pack<T, N> x) {
  return (typename xsimd::batch<T, arch>::register_type)x.v;
}

template <class T>
ETL_LIKE_INLINE auto from_batch(xsimd::batch<T, arch> x) {
  constexpr int lanes = vector_bytes / sizeof(T);
  return pack<T, lanes>::of((register_t<T, lanes>)x.data);
}
#define ETL_LIKE_ONE_REGISTER(name, xsimd_name) from_batch(xsimd::xsimd_name(to_batch(x)))
#else
#define ETL_LIKE_ONE_REGISTER(name, xsimd_name) each_lane<T, N>([](T v) { return name(v); }, N, spilled<T, N>(x))
#endif

#define ETL_LIKE_PACK_FUNCTION(name, ...)         \
  template <std::floating_point T, int N>         \
  ETL_LIKE_INLINE pack<T, N> name(pack<T, N> x) { \
    if constexpr (is_split<T, N>) {               \
      return {name(x.lo), name(x.hi)};            \
    } else {                                      \
      return __VA_ARGS__;                         \
    }                                             \
  }

// On NEON, xsimd 8 refines an estimate for a float's root. That loses the sign of zero, and digits of what builds on
// it.
#if defined(__aarch64__) && ETL_LIKE_XSIMD
template <class T>
inline constexpr bool has_exact_roots = sizeof(T) == 8;

inline pack<float, 4> neon_sqrt(pack<float, 4> x) { return pack<float, 4>::of(vsqrtq_f32(x.v)); }
inline pack<double, 2> neon_sqrt(pack<double, 2> x) { return pack<double, 2>::of(vsqrtq_f64(x.v)); }
ETL_LIKE_PACK_FUNCTION(sqrt, neon_sqrt(x))
#else
template <class T>
inline constexpr bool has_exact_roots = true;

ETL_LIKE_PACK_FUNCTION(sqrt, ETL_LIKE_ONE_REGISTER(sqrt, sqrt))
#endif

// Without SSE4.1 xsimd rounds through integers, which loses the sign of a zero.
template <class T, int N>
ETL_LIKE_INLINE pack<T, N> with_sign_of(pack<T, N> x, pack<T, N> magnitude) {
  return magnitude | (x & T(-T(0)));
}

ETL_LIKE_PACK_FUNCTION(floor, with_sign_of(x, ETL_LIKE_ONE_REGISTER(floor, floor)))
ETL_LIKE_PACK_FUNCTION(ceil, with_sign_of(x, ETL_LIKE_ONE_REGISTER(ceil, ceil)))
ETL_LIKE_PACK_FUNCTION(round, with_sign_of(x, ETL_LIKE_ONE_REGISTER(round, nearbyint)))

// `trusted` says where xsimd's answer is used, and `restores_sign` mends a -0 that it loses. These are long, so one
// copy serves every kernel.
#define ETL_LIKE_GUARDED_FUNCTION(name, trusted, restores_sign)                           \
  template <class T, int N>                                                               \
  __attribute__((noinline)) register_t<T, N> name##_register(register_t<T, N> argument) { \
    const auto all = pack<T, N>::of(argument);                                            \
    [[maybe_unused]] const auto size = abs(all);                                          \
    const auto usual = trusted;                                                           \
    const auto x = select(usual, all, pack<T, N>(T(0.5)));                                \
    auto result = ETL_LIKE_ONE_REGISTER(name, name);                                      \
    if constexpr (restores_sign) result = with_sign_of(x, result);                        \
    if (any(!usual)) {                                                                    \
      for (int i = 0; i < N; ++i) {                                                       \
        if (usual.bits.v[i] == 0) result.v[i] = name(T(argument[i]));                     \
      }                                                                                   \
    }                                                                                     \
    return result.v;                                                                      \
  }                                                                                       \
  ETL_LIKE_PACK_FUNCTION(name, pack<T, N>::of(name##_register<T, N>(x.v)))

template <class T>
inline constexpr T exp_limit = sizeof(T) == 4 ? 80 : 700;

// xsimd's pi has too few digits for large angles, and in double for those very near a multiple of pi / 2.
template <class T, int N>
ETL_LIKE_INLINE auto reduces_accurately(pack<T, N> size) {
  if constexpr (sizeof(T) == 4) {
    return size < 200;
  } else {
    const auto quarters = size * T(0.6366197723675814);
    return size < 1 || (size < 200 && abs(quarters - round(quarters)) > T(1e-9));
  }
}

ETL_LIKE_GUARDED_FUNCTION(cbrt, size >= smallest_normal<T> && size < (has_exact_roots<T> ? highest<T> : 0), false)
ETL_LIKE_GUARDED_FUNCTION(log, all >= smallest_normal<T> && all < highest<T>, false)
ETL_LIKE_GUARDED_FUNCTION(log2, all >= smallest_normal<T> && all < highest<T>, false)
ETL_LIKE_GUARDED_FUNCTION(log1p, all > -1 && all < T(1e30), true)
ETL_LIKE_GUARDED_FUNCTION(expm1, size < exp_limit<T>, true)
ETL_LIKE_GUARDED_FUNCTION(sinh, size < exp_limit<T>, false)
ETL_LIKE_GUARDED_FUNCTION(cosh, size < exp_limit<T>, false)
ETL_LIKE_GUARDED_FUNCTION(tanh, size < highest<T>, false)
ETL_LIKE_GUARDED_FUNCTION(erf, size < T(sizeof(T) == 4 ? 1e9 : 0), false)  // xsimd's is up to 67 ULP off in double
ETL_LIKE_GUARDED_FUNCTION(sin, reduces_accurately(size), false)
ETL_LIKE_GUARDED_FUNCTION(cos, reduces_accurately(size), false)
ETL_LIKE_GUARDED_FUNCTION(tan, reduces_accurately(size), false)
ETL_LIKE_GUARDED_FUNCTION(asin, size <= (has_exact_roots<T> ? 1 : -1), false)
ETL_LIKE_GUARDED_FUNCTION(acos, size <= (has_exact_roots<T> ? 1 : -1), false)
ETL_LIKE_GUARDED_FUNCTION(atan, size < highest<T>, false)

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

template <class L, class... Coefficients>
ETL_LIKE_INLINE L horner(L x, scalar_t<L> leading, Coefficients... rest) {
  L sum = leading;
  ((sum = multiply_add(sum, x, rest)), ...);
  return sum;
}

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

  x = lesser(lanes(single ? 89 : 710), greater(lanes(single ? -104 : -746), x));   // in this order NaN passes
  const lanes shifted = rounded(multiply_add(x, T(1.4426950408889634), rounder));  // or -ffast-math cancels the rounder
  const lanes n = shifted - rounder;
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
  // 2^n comes in two factors, each of which is a normal number even when the result overflows or is subnormal.
  const auto both = reinterpret<unsigned_t<sizeof(T)>>(shifted);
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

#undef ETL_LIKE_GUARDED_FUNCTION
#undef ETL_LIKE_PACK_FUNCTION
#undef ETL_LIKE_ONE_REGISTER

// exp(y log x) loses the bits of y log x's integer part, which only float can win back by computing in double.
template <class T, int N>
__attribute__((noinline)) pack<T, N> pow(pack<T, N> base, pack<T, N> exponent) {
  if constexpr (is_split<T, N>) {
    return {pow(base.lo, exponent.lo), pow(base.hi, exponent.hi)};
  } else {
    if constexpr (std::is_floating_point_v<T>) {
      if (!any(exponent != 2)) return base * base;
    }
    if constexpr (std::same_as<T, float>) {
      // A lane's way to its answer must not depend on its neighbours.
      const auto usual = base > 0 && base < highest<T> && abs(exponent) < highest<T> && exponent != 2;
      const pack<T, N> positive = select(usual, base, pack<T, N>(1));
      auto result = convert<float>(exp(convert<double>(exponent) * log(convert<double>(positive))));
      if (!any(!usual)) return result;
      for (int i = 0; i < N; ++i) {
        if (usual.bits.v[i] == 0) result.v[i] = pow(T(base.v[i]), T(exponent.v[i]));
      }
      return result;
    } else {
      return each_lane<T, N>([](T a, T b) { return pow(a, b); }, N, spilled<T, N>(base), spilled<T, N>(exponent));
    }
  }
}

template <class T, int N>
ETL_LIKE_INLINE pack<T, N> remainder(pack<T, N> a, pack<T, N> b) {
  return each_lane<T, N>([](T p, T q) { return remainder(p, q); }, N, spilled<T, N>(a), spilled<T, N>(b));
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA::simd

ETL_LIKE_END_INTRINSICS
