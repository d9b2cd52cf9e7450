// N lanes of any arithmetic type. A formula that mixes types needs the same lane count in each, which one register
// cannot give, so a pack is part of a register, one register, or two halves.
#pragma once

#include <utility>

#include "etl_like/simd/intrinsics.hpp"
#include "etl_like/simd/scalar.hpp"

ETL_LIKE_BEGIN_INTRINSICS

namespace etl_like::detail::inline ETL_LIKE_ISA::simd {

inline constexpr int vector_bytes = ETL_LIKE_VECTOR_BYTES;

template <class T, int N>
struct register_of {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias
  typedef T type __attribute__((vector_size(N * sizeof(T))));
};
template <class T, int N>
using register_t = typename register_of<T, N>::type;

// Lanes I... of `a` followed by `b`. nvcc drops the `...` from the built-in's arguments on its way to the host
// compiler.
template <std::size_t... I, class Register>
ETL_LIKE_INLINE auto shuffled(Register a, Register b) {
#if defined(__NVCC__)
  using lane = std::remove_cvref_t<decltype(a[0])>;
  constexpr std::size_t count = sizeof(Register) / sizeof(lane);
  return register_t<lane, sizeof...(I)>{(I < count ? a[I % count] : b[I % count])...};
#else
  return __builtin_shufflevector(a, b, I...);
#endif
}

// a[First], b[First], a[First + 1], b[First + 1], ...
template <int First, class Register, std::size_t... I>
ETL_LIKE_INLINE Register interleave(Register a, Register b, std::index_sequence<I...>) {
  return shuffled<(First + I / 2 + I % 2 * sizeof...(I))...>(a, b);
}

// a[First], a[First + 2], ..., b[First], b[First + 2], ...
template <int First, class Register, std::size_t... I>
ETL_LIKE_INLINE Register deinterleave(Register a, Register b, std::index_sequence<I...>) {
  return shuffled<(First + 2 * I)...>(a, b);
}

template <class T, int N>
inline constexpr bool is_split = N * sizeof(T) > vector_bytes;

template <class T, int N>
struct pack;

template <class T, int N, bool Split = is_split<T, N>>
struct pack_storage {
  register_t<T, N> v;
};
template <class T, int N>
struct pack_storage<T, N, true> {
  pack<T, N / 2> lo, hi;
};

// A truth value for each lane, held as all ones or all zeros in integers as wide as the lanes that were compared.
template <class Bits, int N>
struct mask {
  pack<Bits, N> bits;
};

template <class T, int N>
struct lane_traits<pack<T, N>> {
  using scalar = T;
  static constexpr int width = N;
};
template <class Bits, int N>
struct lane_traits<mask<Bits, N>> {
  using scalar = bool;
  static constexpr int width = N;
};

// A scalar mixes with lanes of its own kind or a higher one: 0.5 beside integer lanes would silently be 0.
template <class S, class T>
concept fits_lanes = std::is_integral_v<S> || (std::is_floating_point_v<S> && std::is_floating_point_v<T>);

#define ETL_LIKE_PACK_ARITHMETIC(op, Lane)                                                 \
  friend ETL_LIKE_INLINE pack operator op(pack a, pack b) {                                \
    if constexpr (split) {                                                                 \
      return {a.lo op b.lo, a.hi op b.hi};                                                 \
    } else {                                                                               \
      return of((register_t<T, N>)((register_t<Lane, N>)a.v op(register_t<Lane, N>) b.v)); \
    }                                                                                      \
  }                                                                                        \
  friend ETL_LIKE_INLINE pack& operator op## = (pack & a, pack b) { return a = a op b; }

#define ETL_LIKE_PACK_COMPARISON(op)                                           \
  friend ETL_LIKE_INLINE mask<bits_type, N> operator op(pack a, pack b) {      \
    if constexpr (split) {                                                     \
      return {{(a.lo op b.lo).bits, (a.hi op b.hi).bits}};                     \
    } else {                                                                   \
      return {pack<bits_type, N>::of((register_t<bits_type, N>)(a.v op b.v))}; \
    }                                                                          \
  }

template <class T, int N>
struct pack : pack_storage<T, N> {
  static constexpr bool split = is_split<T, N>;
  using bits_type = signed_t<sizeof(T)>;
  using wrapping = std::conditional_t<std::is_integral_v<T>, unsigned_t<sizeof(T)>, T>;

  pack() = default;

  template <fits_lanes<T> S>
  ETL_LIKE_INLINE pack(S value) {
    if constexpr (split) {
      this->lo = this->hi = pack<T, N / 2>(value);
    } else {
      this->v = static_cast<T>(value) - register_t<T, N>{};  // subtracting, unlike adding, keeps -0
    }
  }

  template <int Half>
  ETL_LIKE_INLINE pack(pack<T, Half> low, pack<T, Half> high) {
    if constexpr (split) {
      this->lo = low;
      this->hi = high;
    } else {
      join(low, high, std::make_index_sequence<N>{});
    }
  }

  template <class Register>
  static ETL_LIKE_INLINE pack of(Register value) {
    pack result;
    result.v = value;
    return result;
  }

  ETL_LIKE_PACK_ARITHMETIC(+, wrapping)
  ETL_LIKE_PACK_ARITHMETIC(-, wrapping)
  ETL_LIKE_PACK_ARITHMETIC(*, wrapping)
  ETL_LIKE_PACK_ARITHMETIC(&, bits_type)
  ETL_LIKE_PACK_ARITHMETIC(|, bits_type)
  ETL_LIKE_PACK_ARITHMETIC(^, bits_type)
  ETL_LIKE_PACK_COMPARISON(==)
  ETL_LIKE_PACK_COMPARISON(!=)
  ETL_LIKE_PACK_COMPARISON(<)
  ETL_LIKE_PACK_COMPARISON(<=)
  ETL_LIKE_PACK_COMPARISON(>)
  ETL_LIKE_PACK_COMPARISON(>=)

  friend ETL_LIKE_INLINE pack operator/(pack a, pack b) {
    if constexpr (split) {
      return {a.lo / b.lo, a.hi / b.hi};
    } else if constexpr (std::is_integral_v<T>) {
      for (int i = 0; i < N; ++i) a.v[i] = divide<T>(a.v[i], b.v[i]);
      return a;
    } else {
      return of(a.v / b.v);
    }
  }
  friend ETL_LIKE_INLINE pack& operator/=(pack& a, pack b) { return a = a / b; }

  friend ETL_LIKE_INLINE pack operator-(pack a) { return std::is_integral_v<T> ? pack(0) - a : a ^ pack(T(-T(0))); }

  friend ETL_LIKE_INLINE pack operator~(pack a)
    requires std::integral<T>
  {
    return a ^ T(-1);
  }

  friend ETL_LIKE_INLINE pack operator<<(pack a, int count) {
    if constexpr (split) {
      return {a.lo << count, a.hi << count};
    } else {
      return of((register_t<T, N>)((register_t<wrapping, N>)a.v << count));
    }
  }
  friend ETL_LIKE_INLINE pack operator>>(pack a, int count) {
    if constexpr (split) {
      return {a.lo >> count, a.hi >> count};
    } else {
      return of(a.v >> count);
    }
  }

 private:
  template <class Half, std::size_t... I>
  ETL_LIKE_INLINE void join(Half low, Half high, std::index_sequence<I...>) {
    this->v = shuffled<I...>(low.v, high.v);
  }
};

#undef ETL_LIKE_PACK_ARITHMETIC
#undef ETL_LIKE_PACK_COMPARISON

template <int First, class T, int N, std::size_t... I>
ETL_LIKE_INLINE pack<T, N / 2> half_from(pack<T, N> x, std::index_sequence<I...>) {
  if constexpr (is_split<T, N>) {
    return First == 0 ? x.lo : x.hi;
  } else {
    return pack<T, N / 2>::of(shuffled<(First + I)...>(x.v, x.v));
  }
}
template <class T, int N>
ETL_LIKE_INLINE pack<T, N / 2> low(pack<T, N> x) {
  return half_from<0>(x, std::make_index_sequence<N / 2>{});
}
template <class T, int N>
ETL_LIKE_INLINE pack<T, N / 2> high(pack<T, N> x) {
  return half_from<N / 2>(x, std::make_index_sequence<N / 2>{});
}

// The same bits as lanes of another type of the same size.
template <class To, class From, int N>
ETL_LIKE_INLINE pack<To, N> reinterpret(pack<From, N> x) {
  if constexpr (is_split<From, N>) {
    return {reinterpret<To>(x.lo), reinterpret<To>(x.hi)};
  } else {
    return pack<To, N>::of((register_t<To, N>)x.v);
  }
}

template <class T, int N>
ETL_LIKE_INLINE pack<T, N> rounded(pack<T, N> x) {
  if constexpr (std::is_integral_v<T> || ETL_LIKE_DEVICE_PASS) {
    return x;
  } else if constexpr (is_split<T, N>) {
    return {rounded(x.lo), rounded(x.hi)};
  } else {
    register_t<T, N> value = x.v;
    asm("" : ETL_LIKE_FLOAT_REGISTER(value));
    return pack<T, N>::of(value);
  }
}

template <bool Left, class T, int N>
ETL_LIKE_INLINE pack<T, N> shifted(pack<T, N> x, pack<T, N> count) {
  if constexpr (is_split<T, N>) {
    return {shifted<Left>(x.lo, count.lo), shifted<Left>(x.hi, count.hi)};
  } else {
    using bits = register_t<unsigned_t<sizeof(T)>, N>;
    return pack<T, N>::of(Left ? (register_t<T, N>)((bits)x.v << (bits)count.v) : x.v >> count.v);
  }
}

template <int Lane, class T, int N>
ETL_LIKE_INLINE T lane_of(pack<T, N> x) {
  if constexpr (is_split<T, N>) {
    return lane_of<Lane % (N / 2)>(Lane < N / 2 ? x.lo : x.hi);
  } else {
    return x.v[Lane];
  }
}

// Lanes of T; one lane is T itself.
template <class T, int N>
using lanes_t =
    std::conditional_t<N == 1, T, std::conditional_t<std::same_as<T, bool>, mask<std::int8_t, N>, pack<T, N>>>;

// First, First + 1, ...
template <class T, int N, int First = 0>
ETL_LIKE_INLINE lanes_t<T, N> iota() {
  if constexpr (N == 1) {
    return T(First);
  } else if constexpr (is_split<T, N>) {
    return {iota<T, N / 2, First>(), iota<T, N / 2, First + N / 2>()};
  } else {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return pack<T, N>::of(register_t<T, N>{T(First + I)...});
    }(std::make_index_sequence<N>{});
  }
}

// a < b ? a : b, or with Least off a > b ? a : b. Beside a constant, GCC compares and blends where x86 has one
// instruction.
template <bool Least, class T, int N>
ETL_LIKE_INLINE pack<T, N> pick(pack<T, N> a, pack<T, N> b) {
  if constexpr (is_split<T, N>) {
    return {pick<Least>(a.lo, b.lo), pick<Least>(a.hi, b.hi)};
#if ETL_LIKE_AVX512_INTRINSICS
  } else if constexpr (std::same_as<T, float> && N == 16) {
    return pack<T, N>::of(Least ? _mm512_min_ps(a.v, b.v) : _mm512_max_ps(a.v, b.v));
  } else if constexpr (std::same_as<T, double> && N == 8) {
    return pack<T, N>::of(Least ? _mm512_min_pd(a.v, b.v) : _mm512_max_pd(a.v, b.v));
#endif
#if defined(__AVX__) && !ETL_LIKE_DEVICE_PASS
  } else if constexpr (std::same_as<T, float> && N == 8) {
    return pack<T, N>::of(Least ? _mm256_min_ps(a.v, b.v) : _mm256_max_ps(a.v, b.v));
  } else if constexpr (std::same_as<T, double> && N == 4) {
    return pack<T, N>::of(Least ? _mm256_min_pd(a.v, b.v) : _mm256_max_pd(a.v, b.v));
#endif
#if defined(__SSE2__) && !ETL_LIKE_DEVICE_PASS
  } else if constexpr (std::same_as<T, float> && N == 4) {
    return pack<T, N>::of(Least ? _mm_min_ps(a.v, b.v) : _mm_max_ps(a.v, b.v));
  } else if constexpr (std::same_as<T, double> && N == 2) {
    return pack<T, N>::of(Least ? _mm_min_pd(a.v, b.v) : _mm_max_pd(a.v, b.v));
#endif
  } else if constexpr (Least) {
    return pack<T, N>::of(a.v < b.v ? a.v : b.v);
  } else {
    return pack<T, N>::of(a.v > b.v ? a.v : b.v);
  }
}

template <class T, int N>
ETL_LIKE_INLINE pack<T, N> lesser(pack<T, N> a, pack<T, N> b) {
  return pick<true>(a, b);
}
template <class T, int N>
ETL_LIKE_INLINE pack<T, N> greater(pack<T, N> a, pack<T, N> b) {
  return pick<false>(a, b);
}

// All ones is a NaN, so one OR does the work of a blend.
template <class T, int N>
ETL_LIKE_INLINE pack<T, N> spread_nan(pack<T, N> source, pack<T, N> value) {
  if constexpr (std::is_integral_v<T>) {
    return value;
  } else {
    return value | reinterpret<T>((source != source).bits);
  }
}

template <class T, int N>
ETL_LIKE_INLINE pack<T, N> abs(pack<T, N> x) {
  if constexpr (std::is_floating_point_v<T>) {
    return x & reinterpret<T>(pack<signed_t<sizeof(T)>, N>(highest<signed_t<sizeof(T)>>));
  } else {
    return std::is_signed_v<T> ? greater(x, -x) : x;
  }
}

// Combines lanes pairwise until there are M. Halves are combined, so the order depends only on N.
template <int M, class L, class Combine>
ETL_LIKE_INLINE auto fold_to(L x, Combine combine) {
  if constexpr (width_of<L> == M) {
    return x;
  } else if constexpr (width_of<L> == 2) {
    return combine(scalar_t<L>(x.v[0]), scalar_t<L>(x.v[1]));
  } else if constexpr (M == 1 && sizeof(L) == 16 && width_of<L> == 4) {
    // Half a register has fewer instructions than a whole one, so the last steps stay whole.
    x = combine(x, L::of(shuffled<2, 3, 2, 3>(x.v, x.v)));
    return scalar_t<L>(combine(x, L::of(shuffled<1, 1, 3, 3>(x.v, x.v))).v[0]);
  } else {
    return fold_to<M>(combine(low(x), high(x)), combine);
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA::simd

ETL_LIKE_END_INTRINSICS
