// Loads and stores of lanes. Addresses may have any alignment, and a partial access touches only `count` elements.
#pragma once

#include <cstddef>

#include "etl_like/simd/convert.hpp"
#include "etl_like/simd/element.hpp"

ETL_LIKE_BEGIN_INTRINSICS

namespace etl_like::detail::inline ETL_LIKE_ISA::simd {

// The integer that holds an element's bits in memory, where lanes hold something else.
template <class T>
using stored_t =
    std::conditional_t<float16<T>, std::uint16_t, std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>>;

template <class T, int N>
ETL_LIKE_INLINE pack<T, N> load_raw(const std::byte* from) {
  if constexpr (is_complex<T>) {
    return pack<T, N>::load(from);
  } else if constexpr (is_split<T, N>) {
    return {load_raw<T, N / 2>(from), load_raw<T, N / 2>(from + N / 2 * sizeof(T))};
  } else {
    register_t<T, N> value;
    __builtin_memcpy(&value, from, sizeof(value));
    return pack<T, N>::of(value);
  }
}

template <class T, int N>
ETL_LIKE_INLINE pack<T, N> load_halves(const std::byte* low, const std::byte* high) {
#if ETL_LIKE_AVX2_INTRINSICS
  if constexpr (N * sizeof(T) == 32) {
    return pack<T, N>::of((register_t<T, N>)_mm256_loadu2_m128(reinterpret_cast<const float*>(high),
                                                               reinterpret_cast<const float*>(low)));
  }
#endif
  return {load_raw<T, N / 2>(low), load_raw<T, N / 2>(high)};
}

template <class T, int N>
ETL_LIKE_INLINE void store_raw(std::byte* to, pack<T, N> x) {
  if constexpr (is_split<T, N>) {
    store_raw(to, x.lo);
    store_raw(to + N / 2 * sizeof(T), x.hi);
  } else {
    const register_t<T, N> value = x.v;
    __builtin_memcpy(to, &value, sizeof(value));
  }
}

// Copies `count` <= N elements in pieces of fixed size: a call to memcpy would spill every register of the loop.
template <std::size_t Size, int N>
ETL_LIKE_INLINE void copy_some(std::byte* to, const std::byte* from, int count) {
  if (count >= N) {
    __builtin_memcpy(to, from, N * Size);
    if (count == N) return;
    to += N * Size, from += N * Size, count -= N;
  }
  if constexpr (N > 1) copy_some<Size, N / 2>(to, from, count);
}

template <class T, int N>
ETL_LIKE_INLINE pack<T, N> load_raw(const std::byte* from, int count) {
#if ETL_LIKE_AVX512_INTRINSICS
  if constexpr (sizeof(T) >= 4 && N * sizeof(T) == 64) {
    const auto places = (__m512i)iota<std::int32_t, 16>().v;
    const __mmask16 wanted =
        _mm512_cmplt_epi32_mask(places, _mm512_set1_epi32(count * static_cast<int>(sizeof(T) / 4)));
    return pack<T, N>::of((register_t<T, N>)_mm512_maskz_loadu_ps(wanted, from));
  }
#endif
#if ETL_LIKE_AVX2_INTRINSICS
  if constexpr (sizeof(T) >= 4 && N * sizeof(T) > 32) {
    return {load_raw<T, N / 2>(from, count), load_raw<T, N / 2>(from + N / 2 * sizeof(T), count - N / 2)};
  } else if constexpr (sizeof(T) >= 4 && N * sizeof(T) == 32) {
    const auto wanted = (iota<std::int32_t, 8>() < count * static_cast<int>(sizeof(T) / 4)).bits;
    return pack<T, N>::of(
        (register_t<T, N>)_mm256_maskload_ps(reinterpret_cast<const float*>(from), (__m256i)wanted.v));
  }
#endif
  if (count >= N) return load_raw<T, N>(from);
  std::byte staged[N * sizeof(T)]{};
  copy_some<sizeof(T), N / 2>(staged, from, count);
  return load_raw<T, N>(staged);
}

template <class T>
ETL_LIKE_INLINE compute_t<T> load_one(const std::byte* from) {
  std::conditional_t<float16<T>, T, compute_t<T>> value;
  __builtin_memcpy(static_cast<void*>(&value), from, sizeof(T));
  return value;
}

template <int N, class T>
ETL_LIKE_INLINE lanes_t<T, N> broadcast(T value) {
  if constexpr (N > 1 && std::same_as<T, bool>) {
    return {pack<std::int8_t, N>(value ? -1 : 0)};
  } else {
    return value;
  }
}

// With a count, the other lanes are 0.
template <class T, int N, std::same_as<int>... Count>
ETL_LIKE_INLINE lanes_t<compute_t<T>, N> load(const std::byte* from, Count... count) {
  if constexpr (N == 1) {
    return load_one<T>(from);
  } else if constexpr (float16<T>) {
    return decode<T>(load_raw<std::uint16_t, N>(from, count...));
  } else if constexpr (complex_number<T>) {
    return pack<compute_t<T>, N>::load(from, count...);
  } else {
    return convert<T>(load_raw<stored_t<T>, N>(from, count...));
  }
}

template <class T, class L>
ETL_LIKE_INLINE auto to_stored(L x) {
  if constexpr (float16<T>) {
    return encode<T>(x);
  } else if constexpr (complex_number<T>) {
    return x.stored();
  } else {
    return convert<stored_t<T>>(x);
  }
}

template <class T, class L>
ETL_LIKE_INLINE void store(std::byte* to, L x) {
  if constexpr (width_of<L> == 1) {
    const std::conditional_t<float16<T>, T, compute_t<T>> value = x;
    __builtin_memcpy(to, &value, sizeof(T));
  } else {
    store_raw(to, to_stored<T>(x));
  }
}

// AMD's masked store takes longer than these few plain ones.
template <class T, class L>
ETL_LIKE_INLINE void store(std::byte* to, L x, int count) {
  if (count == width_of<L>) return store<T>(to, x);
  if constexpr (width_of < L >> 1) {
    std::byte staged[width_of<L> * sizeof(T)];
    store<T>(staged, x);
    copy_some<sizeof(T), width_of<L> / 2>(to, staged, count);
  }
}

template <class T, int N>
ETL_LIKE_INLINE void stream_raw(std::byte* to, pack<T, N> x) {
  if constexpr (is_split<T, N> || N * sizeof(T) > 32) {
    stream_raw(to, low(x));
    stream_raw(to + N / 2 * sizeof(T), high(x));
#if ETL_LIKE_AVX2_INTRINSICS
  } else if constexpr (N * sizeof(T) == 32) {
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to), (__m256i)x.v);
#endif
#if defined(__SSE2__) && !ETL_LIKE_DEVICE_PASS
  } else if constexpr (N * sizeof(T) == 16) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to), (__m128i)x.v);
#endif
  } else {
    store_raw(to, x);
  }
}

// A store that bypasses the cache, to an address aligned to 32 bytes or the lanes' size. Other threads see it after
// end_streaming.
template <class T, class L>
ETL_LIKE_INLINE void stream(std::byte* to, L x) {
  if constexpr (width_of<L> == 1) {
    store<T>(to, x);
  } else {
    stream_raw(to, to_stored<T>(x));
  }
}

inline void end_streaming() {
#if defined(__SSE2__) && !ETL_LIKE_DEVICE_PASS
  _mm_sfence();
#endif
}

// Lanes as an array of elements, for functions that take one element at a time.
template <class T, int N>
struct spilled {
  T values[N];

  spilled() = default;
  template <class L>
  ETL_LIKE_INLINE explicit spilled(L x) {
    store<T>(reinterpret_cast<std::byte*>(values), x);
  }
  ETL_LIKE_INLINE auto lanes() const { return load<T, N>(reinterpret_cast<const std::byte*>(values)); }
};

// Calls `f` for the first `count` lanes only, since the rest hold padding that it must never see.
template <class Result, int N, class F, class... Ts>
ETL_LIKE_INLINE auto each_lane(const F& f, int count, const spilled<Ts, N>&... arguments) {
  spilled<Result, N> result{};
  for (int i = 0; i < count; ++i) result.values[i] = f(arguments.values[i]...);
  return result.lanes();
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA::simd

ETL_LIKE_END_INTRINSICS
