// Conversions between lane types, and the operations on masks that need them.
#pragma once

#include "etl_like/simd/pack.hpp"

ETL_LIKE_BEGIN_INTRINSICS

namespace etl_like::detail::inline ETL_LIKE_ISA::simd {

// GCC 12 widens a vector in two halves, or lane by lane, where AVX2 and AVX-512 have one instruction.
template <class To, class From, int N>
inline constexpr bool widens_at_once = ETL_LIKE_AVX2_INTRINSICS && N * sizeof(To) >= 32 &&
                                       std::is_integral_v<To> == std::is_integral_v<From> &&
                                       sizeof(To) > sizeof(From) &&
                                       sizeof(To) <= 4 * sizeof(From) && N * sizeof(From) >= 8;

#if ETL_LIKE_AVX512_INTRINSICS
template <class To, class From, int N>
  requires(N * sizeof(To) == 64)
ETL_LIKE_INLINE pack<To, N> widen_at_once(pack<From, N> x) {
  const auto result = [](auto bits) { return pack<To, N>::of((register_t<To, N>)bits); };
  constexpr bool sign = std::is_signed_v<From>;
  if constexpr (std::is_floating_point_v<From>) {
    return result(_mm512_cvtps_pd(x.v));
  } else if constexpr (sizeof(x) == 16) {
    const auto bits = (__m128i)x.v;
    if constexpr (sizeof(From) == 1) return result(sign ? _mm512_cvtepi8_epi32(bits) : _mm512_cvtepu8_epi32(bits));
    return result(sign ? _mm512_cvtepi16_epi64(bits) : _mm512_cvtepu16_epi64(bits));
  } else {
    const auto bits = (__m256i)x.v;
    if constexpr (sizeof(From) == 1) return result(sign ? _mm512_cvtepi8_epi16(bits) : _mm512_cvtepu8_epi16(bits));
    if constexpr (sizeof(From) == 2) return result(sign ? _mm512_cvtepi16_epi32(bits) : _mm512_cvtepu16_epi32(bits));
    return result(sign ? _mm512_cvtepi32_epi64(bits) : _mm512_cvtepu32_epi64(bits));
  }
}
#endif

template <class To, class From, int N>
ETL_LIKE_INLINE pack<To, N> widen_at_once([[maybe_unused]] pack<From, N> x) {
#if ETL_LIKE_AVX2_INTRINSICS
  const auto result = [](auto bits) { return pack<To, N>::of((register_t<To, N>)bits); };
  constexpr bool sign = std::is_signed_v<From>;
  if constexpr (std::is_floating_point_v<From>) {
    return result(_mm256_cvtps_pd(x.v));
  } else if constexpr (sizeof(x) == 8) {
    const __m128i bits = _mm_cvtsi64_si128(bit_cast<long long>(x.v));
    if constexpr (sizeof(From) == 1) return result(sign ? _mm256_cvtepi8_epi32(bits) : _mm256_cvtepu8_epi32(bits));
    return result(sign ? _mm256_cvtepi16_epi64(bits) : _mm256_cvtepu16_epi64(bits));
  } else {
    const auto bits = (__m128i)x.v;
    if constexpr (sizeof(From) == 1) return result(sign ? _mm256_cvtepi8_epi16(bits) : _mm256_cvtepu8_epi16(bits));
    if constexpr (sizeof(From) == 2) return result(sign ? _mm256_cvtepi16_epi32(bits) : _mm256_cvtepu16_epi32(bits));
    return result(sign ? _mm256_cvtepi32_epi64(bits) : _mm256_cvtepu32_epi64(bits));
  }
#endif
}

// The low half of each lane of two registers, as one register.
template <class To, class From, int N, std::size_t... I>
ETL_LIKE_INLINE pack<To, N> narrow_pair(pack<From, N> x, std::index_sequence<I...>) {
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "etl_like needs a little-endian processor");
  return pack<To, N>::of(shuffled<(2 * I)...>((register_t<To, N>)x.lo.v, (register_t<To, N>)x.hi.v));
}

template <class To, class From, int N>
ETL_LIKE_INLINE auto convert(pack<From, N> x) {
  constexpr bool integers = std::is_integral_v<To> && std::is_integral_v<From>;
  constexpr bool small_integer_end =
      (std::is_integral_v<To> && sizeof(To) < 4) || (std::is_integral_v<From> && sizeof(From) < 4);
  if constexpr (std::same_as<To, From>) {
    return x;
  } else if constexpr (std::same_as<To, bool>) {
    return x != 0;
  } else if constexpr (!integers && small_integer_end) {
    return convert<To>(convert<std::int32_t>(x));
  } else if constexpr (is_split<To, N>) {
    return pack<To, N>(convert<To>(low(x)), convert<To>(high(x)));
  } else if constexpr (widens_at_once<To, From, N>) {
    return widen_at_once<To>(x);
  } else if constexpr (integers && sizeof(To) > 2 * sizeof(From)) {
    using doubled =
        std::conditional_t<std::is_signed_v<From>, signed_t<2 * sizeof(From)>, unsigned_t<2 * sizeof(From)>>;
    return convert<To>(convert<doubled>(x));
  } else if constexpr (integers && 2 * sizeof(To) < sizeof(From)) {
    return convert<To>(convert<signed_t<sizeof(From) / 2>>(x));
  } else if constexpr (is_split<From, N> && integers) {
    return narrow_pair<To>(x, std::make_index_sequence<N>{});
  } else if constexpr (is_split<From, N>) {
    return pack<To, N>(convert<To>(x.lo), convert<To>(x.hi));
  } else {
    return pack<To, N>::of(__builtin_convertvector(x.v, register_t<To, N>));
  }
}

template <class To, class Bits, int N>
ETL_LIKE_INLINE auto convert(mask<Bits, N> m) {
  if constexpr (std::same_as<To, bool>) {
    return m;
  } else {
    return reinterpret<To>(convert<signed_t<sizeof(To)>>(m.bits)) & pack<To, N>(1);
  }
}

template <class Bits, class T, int N>
ETL_LIKE_INLINE pack<T, N> select(mask<Bits, N> m, pack<T, N> a, pack<T, N> b) {
  const auto bits = convert<signed_t<sizeof(T)>>(m.bits);
  if constexpr (is_split<T, N>) {
    using half_mask = mask<signed_t<sizeof(T)>, N / 2>;
    return {select(half_mask{bits.lo}, a.lo, b.lo), select(half_mask{bits.hi}, a.hi, b.hi)};
  } else {
    return pack<T, N>::of(bits.v < 0 ? a.v : b.v);  // a blend looks only at the sign
  }
}

template <class A, class B, int N>
ETL_LIKE_INLINE mask<A, N> operator&&(mask<A, N> a, mask<B, N> b) {
  return {a.bits & convert<A>(b.bits)};
}
template <class A, class B, int N>
ETL_LIKE_INLINE mask<A, N> operator||(mask<A, N> a, mask<B, N> b) {
  return {a.bits | convert<A>(b.bits)};
}
template <class Bits, int N>
ETL_LIKE_INLINE mask<Bits, N> operator!(mask<Bits, N> m) {
  return {m.bits ^ Bits(-1)};
}

template <class Bits, int N>
ETL_LIKE_INLINE mask<Bits, N / 2> low(mask<Bits, N> m) {
  return {low(m.bits)};
}
template <class Bits, int N>
ETL_LIKE_INLINE mask<Bits, N / 2> high(mask<Bits, N> m) {
  return {high(m.bits)};
}

ETL_LIKE_INLINE bool any(bool truth) { return truth; }

template <class Bits, int N>
ETL_LIKE_INLINE bool any(mask<Bits, N> m) {
  [[maybe_unused]] const auto either = [](auto a, auto b) { return decltype(a)(a | b); };
  if constexpr (is_split<Bits, N>) {
    return any(mask<Bits, N / 2>{m.bits.lo | m.bits.hi});
#if ETL_LIKE_AVX512_INTRINSICS
  } else if constexpr (N * sizeof(Bits) == 64) {
    return _mm512_test_epi32_mask((__m512i)m.bits.v, (__m512i)m.bits.v) != 0;
#endif
#if ETL_LIKE_AVX2_INTRINSICS
  } else if constexpr (N * sizeof(Bits) == 32) {
    return _mm256_movemask_epi8((__m256i)m.bits.v) != 0;
#endif
#if defined(__SSE2__) && !ETL_LIKE_DEVICE_PASS
  } else if constexpr (N * sizeof(Bits) == 16) {
    return _mm_movemask_epi8((__m128i)m.bits.v) != 0;
#endif
  } else if constexpr (N * sizeof(Bits) <= 8) {
    return bit_cast<unsigned_t<N * sizeof(Bits)>>(m.bits.v) != 0;
  } else {
    return fold_to<1>(m.bits, either) != 0;
  }
}

// The lane form of half.hpp's conversions, with the 16 bits in lanes of 32.
template <float16 Format, int N>
ETL_LIKE_INLINE pack<std::int32_t, N> encode_wide(pack<float, N> x) {
  using ints = pack<std::int32_t, N>;
  const ints bits = reinterpret<std::int32_t>(x);
  const auto nan = x != x;
  if constexpr (std::same_as<Format, bfloat16>) {
    return (bits + 0x7fff + ((bits >> 16) & 1)) >> 16 | (nan.bits & 0x7fc0);
  } else {
    const ints rest = bits & 0x7fffffff;
    const ints subnormal = reinterpret<std::int32_t>(abs(x) + 0.5F) - (126 << 23);
    const ints normal = (rest + (0xfff - (112 << 23)) + ((rest >> 13) & 1)) >> 13;
    const ints finite = select(rest < (113 << 23), subnormal, lesser(normal, ints(0x7c00)));
    return select(nan, ints(0x7e00), finite) | ((bits >> 16) & 0x8000);
  }
}

template <class Format, int N>
inline constexpr bool converts_half = std::same_as<Format, half> && N >= 8 && ETL_LIKE_AVX2_INTRINSICS &&
#if defined(__F16C__)
                                      true;
#else
                                      false;
#endif

template <float16 Format, int N>
ETL_LIKE_INLINE pack<std::uint16_t, N> encode(pack<float, N> x) {
  if constexpr (!converts_half<Format, N>) {
    return convert<std::uint16_t>(encode_wide<Format>(x));
#if ETL_LIKE_AVX512_INTRINSICS
  } else if constexpr (N == 16) {
    return pack<std::uint16_t, N>::of(
        (register_t<std::uint16_t, N>)_mm512_maskz_cvtps_ph(0xffff, x.v, _MM_FROUND_TO_NEAREST_INT));
#endif
  } else if constexpr (N > 8) {
    return {encode<Format>(low(x)), encode<Format>(high(x))};
  } else {
#if ETL_LIKE_AVX2_INTRINSICS
    return pack<std::uint16_t, N>::of((register_t<std::uint16_t, N>)_mm256_cvtps_ph(x.v, _MM_FROUND_TO_NEAREST_INT));
#endif
  }
}

template <float16 Format, int N>
ETL_LIKE_INLINE pack<float, N> decode(pack<std::uint16_t, N> x) {
  if constexpr (std::same_as<Format, bfloat16>) {
    return reinterpret<float>(convert<std::int32_t>(x) << 16);
  } else if constexpr (!converts_half<Format, N>) {
    const auto bits = convert<std::int32_t>(x);
    const auto rest = bits & 0x7fff;
    const auto normal = reinterpret<float>(((rest << 13) + (112 << 23)) | ((rest >= 0x7c00).bits & 0x7f800000));
    return select(rest < 0x400, convert<float>(rest) * 0x1p-24F, normal) | reinterpret<float>((bits & 0x8000) << 16);
#if ETL_LIKE_AVX512_INTRINSICS
  } else if constexpr (N == 16) {
    return pack<float, N>::of(_mm512_cvtph_ps((__m256i)x.v));
#endif
  } else if constexpr (N > 8) {
    return {decode<Format>(low(x)), decode<Format>(high(x))};
  } else {
#if ETL_LIKE_AVX2_INTRINSICS
    return pack<float, N>::of(_mm256_cvtph_ps((__m128i)x.v));
#endif
  }
}

template <float16 Format, int N>
ETL_LIKE_INLINE pack<float, N> round_to(pack<float, N> x) {
  if constexpr (std::same_as<Format, bfloat16>) {
    return reinterpret<float>(encode_wide<Format>(x) << 16);
  } else {
    return decode<Format>(encode<Format>(x));
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA::simd

ETL_LIKE_END_INTRINSICS
