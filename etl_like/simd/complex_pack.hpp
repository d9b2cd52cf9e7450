// Complex numbers on lanes: a pack of real parts and one of imaginary parts. Each function has the bits of its scalar
// twin in complex.hpp, except that `exp` calls the maths functions of packs.
#pragma once

#include "etl_like/simd/math.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA::simd {

// Lanes First, First + 2, ... of `a` followed by `b`.
template <int First, class T, int N>
ETL_LIKE_INLINE pack<T, N> every_other(pack<T, N> a, pack<T, N> b) {
  if constexpr (is_split<T, N>) {
    return {every_other<First>(a.lo, a.hi), every_other<First>(b.lo, b.hi)};
  } else {
    return pack<T, N>::of(deinterleave<First>(a.v, b.v, std::make_index_sequence<N>{}));
  }
}

// a[0], b[0], a[1], b[1], ...
template <class T, int N>
ETL_LIKE_INLINE pack<T, 2 * N> in_turns(pack<T, N> a, pack<T, N> b) {
  if constexpr (is_split<T, N>) {
    return {in_turns(a.lo, b.lo), in_turns(a.hi, b.hi)};
  } else {
    return {pack<T, N>::of(interleave<0>(a.v, b.v, std::make_index_sequence<N>{})),
            pack<T, N>::of(interleave<N / 2>(a.v, b.v, std::make_index_sequence<N>{}))};
  }
}

template <class T, int N>
struct pack<complex<T>, N> {
  using part = pack<T, N>;

  part re, im;

  pack() = default;
  ETL_LIKE_INLINE pack(part real, part imaginary) : re(real), im(imaginary) {}
  ETL_LIKE_INLINE pack(complex<T> z) : re(z.re), im(z.im) {}
  template <plain S>
  ETL_LIKE_INLINE pack(S real) : re(real), im(0) {}

  // In memory the parts take turns.
  template <class... Count>
  static ETL_LIKE_INLINE pack load(const std::byte* from, Count... count) {
    const part first = load_raw<T, N>(from, 2 * count...);
    const part second = load_raw<T, N>(from + N * sizeof(T), (2 * count > N ? 2 * count - N : 0)...);
    return {every_other<0>(first, second), every_other<1>(first, second)};
  }
  ETL_LIKE_INLINE pack<T, 2 * N> stored() const { return in_turns(re, im); }

  friend ETL_LIKE_INLINE pack operator-(pack a) { return {-a.re, -a.im}; }
  friend ETL_LIKE_INLINE pack operator+(pack a, pack b) { return {a.re + b.re, a.im + b.im}; }
  friend ETL_LIKE_INLINE pack operator-(pack a, pack b) { return {a.re - b.re, a.im - b.im}; }
  friend ETL_LIKE_INLINE pack operator*(pack a, pack b) {
    return {rounded_product(a.re, b.re) - rounded_product(a.im, b.im),
            rounded_product(a.re, b.im) + rounded_product(a.im, b.re)};
  }
  friend ETL_LIKE_INLINE auto operator==(pack a, pack b) { return a.re == b.re && a.im == b.im; }
  friend ETL_LIKE_INLINE auto operator!=(pack a, pack b) { return !(a == b); }

  friend ETL_LIKE_INLINE pack operator/(pack a, pack b) {
    const auto is_real = b.im == 0, turns = abs(b.re) < abs(b.im);
    const auto is_huge = greater(greater(abs(b.re), abs(b.im)), greater(abs(a.re), abs(a.im))) > near_overflow<T>;
    const part share = select(is_huge && !is_real, part(0.25), part(1));
    const auto prepared = [&](pack z) ETL_LIKE_INLINE_LAMBDA {
      return pack(rounded_product(select(turns, z.im, z.re), share),
                  rounded_product(select(turns, -z.re, z.im), share));
    };
    a = prepared(a), b = prepared(b);
    const part ratio = b.im / b.re, scale = select(is_real, b.re, b.re + rounded_product(b.im, ratio));
    return {select(is_real, a.re, a.re + rounded_product(a.im, ratio)) / scale,
            select(is_real, a.im, a.im - rounded_product(a.re, ratio)) / scale};
  }
};

template <class T, int N>
inline constexpr bool is_complex<pack<complex<T>, N>> = true;

template <class T, int N>
ETL_LIKE_INLINE pack<complex<T>, N> rounded(pack<complex<T>, N> z) {
  return {rounded(z.re), rounded(z.im)};
}

template <class Bits, class T, int N>
ETL_LIKE_INLINE pack<complex<T>, N> select(mask<Bits, N> m, pack<complex<T>, N> a, pack<complex<T>, N> b) {
  return {select(m, a.re, b.re), select(m, a.im, b.im)};
}

// To another complex type.
template <class To, class T, int N>
ETL_LIKE_INLINE pack<To, N> convert(pack<complex<T>, N> z) {
  return {convert<decltype(To::re)>(z.re), convert<decltype(To::re)>(z.im)};
}

template <class T, int N>
ETL_LIKE_INLINE void store_raw(std::byte* to, pack<complex<T>, N> z) {
  store_raw(to, z.stored());
}

// `combine` must treat the two parts apart, as a sum does.
template <int M, class T, int N, class Combine>
ETL_LIKE_INLINE lanes_t<complex<T>, M> fold_to(pack<complex<T>, N> z, Combine combine) {
  return {fold_to<M>(z.re, combine), fold_to<M>(z.im, combine)};
}

template <class T, int N>
ETL_LIKE_INLINE pack<complex<T>, N> exp(pack<complex<T>, N> z) {
  const auto is_large = z.re > dominant_exponent;
  const pack<T, N> first = exp(select(is_large, z.re / 2, z.re)), second = select(is_large, first, pack<T, N>(1));
  const auto times = [&](pack<T, N> factor)
                         ETL_LIKE_INLINE_LAMBDA { return select(factor == 0, factor, first * factor * second); };
  return {times(cos(z.im)), times(sin(z.im))};
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA::simd
