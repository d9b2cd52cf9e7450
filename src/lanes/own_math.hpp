// The maths functions that xsimd has too slowly or with too few digits, on lanes of double.
#pragma once

#include <array>

#include "etl_like/simd/math.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA::simd {

// A number with about twice the digits.
template <class L>
struct two_parts {
  L high, low;
};

template <class L>
ETL_LIKE_INLINE two_parts<L> exact_product(L a, L b) {
  const L high = rounded_product(a, b);
  return {high, fused(a, b, -high)};
}

// `a` must be 0, or else the larger.
template <class L>
ETL_LIKE_INLINE two_parts<L> exact_sum(L a, L b) {
  const L high = a + b;
  return {high, b - (high - a)};
}

// Even and odd powers apart, which halves the latency. The last coefficient is that of x^0.
template <class L, std::size_t Count>
ETL_LIKE_INLINE L polynomial(L x, const std::array<double, Count>& c) {
  const L square = x * x;
  L first = c[0], second = c[1];
#pragma GCC unroll 16
  for (std::size_t i = 2; i < Count; i += 2) {
    first = first * square + c[i];
    if (i + 1 < Count) second = second * square + c[i + 1];
  }
  return Count % 2 == 0 ? first * x + second : second * x + first;
}

template <std::size_t Count>
consteval std::array<double, Count> series(auto coefficient_of) {
  std::array<double, Count> all{};
  for (std::size_t power = 0; power < Count; ++power) all[Count - 1 - power] = coefficient_of(static_cast<int>(power));
  return all;
}

constexpr double factorial(int n) { return n == 0 ? 1 : n * factorial(n - 1); }

// Taylor's coefficients of exp from the power First, and of 2 atanh(s) from s^First, in powers of s^2.
template <int First, std::size_t Count>
inline constexpr auto exp_series = series<Count>([](int n) { return 1 / factorial(First + n); });
template <int First, std::size_t Count>
inline constexpr auto atanh_series = series<Count>([](int n) { return 2.0 / (First + 2 * n); });
// Of sin or cos, likewise.
template <int First, std::size_t Count>
inline constexpr auto wave_series =
    series<Count>([](int n) { return ((First / 2 + n) % 2 == 0 ? 1 : -1) / factorial(First + 2 * n); });

inline constexpr double rounder = 0x1.8p52;  // adding it leaves the nearest whole number in the low bits
inline constexpr double ln2_high = 0x1.62e42feep-1, ln2_low = 0x1.a39ef35793c76p-33, log2_e = 1.4426950408889634;

// A positive, normal x as 2^exponent times a mantissa within a factor of the root of 2 from 1.
template <class L>
struct floating_parts {
  L exponent, mantissa;

  ETL_LIKE_INLINE explicit floating_parts(L x) {
    constexpr std::uint64_t one = 0x3ff0000000000000, least = 0x3fe6a09e667f3bcd, whole = 0x4330000000000000;
    const auto bits = reinterpret<std::uint64_t>(x), biased = (bits + (one - least)) >> 52;
    exponent = reinterpret<double>(biased | whole) - (0x1p52 + 1023);
    mantissa = reinterpret<double>(bits - (biased << 52) + one);
  }
};

// Of a positive, finite x. Doubles have the bits to spare for a result in float.
template <class L>
ETL_LIKE_INLINE L power_for_float(L x, L y) {
  const floating_parts<L> parts(x);
  const L s = (parts.mantissa - 1) / (parts.mantissa + 1);
  const L logarithm = parts.exponent + s * log2_e * polynomial(s * s, atanh_series<1, 7>);
  const L t = lesser(greater(y * logarithm, L(-200)), L(200));
  const L offset = rounded(t + (rounder + 1023)), rest = (t - (offset - (rounder + 1023))) * (ln2_high + ln2_low);
  return polynomial(rest, exp_series<0, 9>) * reinterpret<double>(reinterpret<std::uint64_t>(offset) << 52);
}

// The logarithm of a positive, finite x, to 64 bits: a large power of x magnifies its error 700 times.
template <class L>
ETL_LIKE_INLINE two_parts<L> long_log(L x) {
  const auto is_subnormal = x < smallest_normal<double>;
  const floating_parts<L> parts(x * select(is_subnormal, L(0x1p54), L(1)));
  const L exponent = parts.exponent - select(is_subnormal, L(54), L(0)), above = parts.mantissa - 1;
  const auto below = exact_sum(L(2), above);
  const L inverse = 1 / below.high, s = rounded_product(above, inverse);
  const L s_low = (fused(-s, below.high, above) - s * below.low) * inverse;
  const auto square = exact_product(s, s), cube = exact_product(square.high, s);
  const auto factor = exact_sum(L(2. / 3), rounded_product(square.high, polynomial(square.high, atanh_series<5, 11>)));
  const auto tail = exact_product(cube.high, factor.high);
  const L tail_low =
      tail.low + cube.high * (factor.low + 0x1.5555555555555p-55) + (cube.low + square.low * s) * factor.high;
  const auto fraction = exact_sum(s + s, tail.high),
             all = exact_sum(rounded_product(exponent, L(ln2_high)), fraction.high);
  const L slope = 2 + 2 * square.high * (1 + square.high);  // of 2 atanh(s)
  return exact_sum(all.high, rounded(exponent * ln2_low + (all.low + (fraction.low + (tail_low + s_low * slope)))));
}

// Of a positive, finite x.
template <class L>
ETL_LIKE_INLINE L power_for_double(L x, L y) {
  const auto logarithm = long_log(x);
  const auto t = exact_product(y, logarithm.high);
  const L t_low = select(abs(t.high) < 800, t.low + y * logarithm.low, L(0)),
          t_high = lesser(greater(t.high, L(-800)), L(800));
  const L offset = rounded(fused(t_high, L(log2_e), L(rounder + 2 * 1023))), n = offset - (rounder + 2 * 1023);
  const auto r = exact_sum(fused(n, L(-ln2_high), t_high), fused(n, L(-ln2_low), t_low));
  const auto start = exact_sum(L(1), r.high);
  const L value =
      start.high + (start.low + r.low * start.high + r.high * r.high * polynomial(r.high, exp_series<2, 13>));
  // As in `exp`, 2^n comes in two factors.
  const auto both = reinterpret<std::uint64_t>(offset), first = both >> 1;
  return value * reinterpret<double>(first << 52) * reinterpret<double>((both - first) << 52);
}

// x to the power of `halves` / 2, which is not 0, by a few products and at most a root and a quotient.
template <class L>
ETL_LIKE_INLINE L plain_power(L x, int halves) {
  L power = halves % 2 == 0 ? x : sqrt(x);
  for (int left = abs(halves); left > 2; left -= 2) power *= x;
  return halves < 0 ? 1 / power : power;
}

// The same with what each step rounds away, which is right while all are normal numbers.
template <class L>
ETL_LIKE_INLINE two_parts<L> long_power(L x, int halves) {
  two_parts<L> power{x, 0};
  int left = abs(halves) - 2;
  if (halves % 2 != 0) {
    const L root = sqrt(x), short_by = fused(-root, root, x) * 0.5;
    power = left < 0 ? two_parts<L>{root, short_by / root} : exact_product(root, x);
    if (left > 0) power.low = fused(short_by, root, power.low);
  }
  for (; left > 1; left -= 2) {
    const auto next = exact_product(power.high, x);
    power = {next.high, fused(power.low, x, next.low)};
  }
  if (halves > 0) return power;
  const L inverse = 1 / power.high;
  return {inverse, rounded_product(fused(-inverse, power.low, fused(-inverse, power.high, L(1))), inverse)};
}

// Below 1 it is x + x P(x^2), and from there 1 - exp(Q(x - 1)). Both are least-squares fits, Q's weighted by erfc.
template <class L>
ETL_LIKE_INLINE L error_function(L x) {
  const L size = abs(x);
  L result = x + x * horner(x * x, -0x1.abe1004c263f1p-31, 0x1.d7298f0290a90p-27, -0x1.5c08c58c8ded0p-23,
                            0x1.b97ffcd589cc3p-20, -0x1.f4ca4de40ff53p-17, 0x1.f9a2ba5a675fap-14,
                            -0x1.c02db035571f1p-11, 0x1.565bccf8bd912p-8, -0x1.b82ce311f49a9p-6, 0x1.ce2f21a040a5ep-4,
                            -0x1.812746b0379b4p-2, 0x1.06eba8214db68p-3);
  if (!any(size >= 1)) return result;
  constexpr std::array later{
      -0x1.50366c02d33aap-38, 0x1.02709f7a0ae45p-33,  -0x1.66088c24fd70cp-30, 0x1.219cde9aa1796p-27,
      -0x1.1c1559b32323ep-25, 0x1.eb954e0ed0094p-25,  0x1.babfe4aff8bc7p-23,  -0x1.1e5e975b2a80dp-19,
      0x1.4491120b1c70dp-17,  -0x1.c8567331c8440p-16, 0x1.b92f487fb14e6p-16,  0x1.f1b04210beb36p-13,
      -0x1.033f5a1e5ae5bp-9,  0x1.48c9d382d0288p-7,   -0x1.5477f099e1d73p-5,  -0x1.afabc11a2aba4p-1};
  const L t = lesser(size, L(6)) - 1;
  const L tail = exp((polynomial(t, later) * t - 0x1.51c9b0006c225p+1) * t - 0x1.d97fbf27aa2a1p+0);
  return select(size >= 1, with_sign_of(x, 1 - tail), result);
}

enum class wave { sin, cos, tan };

// Up to here three parts of pi / 2 are enough, however near a multiple of it the angle is.
inline constexpr double largest_angle = 0x1p40;

template <wave Which, class L>
ETL_LIKE_INLINE L wave_of(L x) {
  const L offset = rounded(fused(x, L(0.6366197723675814), L(rounder))), quarters = offset - rounder;
  const L first = fused(quarters, L(-0x1.921fb54442d18p+0), x);
  const auto second = exact_product(quarters, L(-0x1.1a62633145c07p-54));
  const L r = first + second.high;
  const L low = fused(quarters, L(0x1.f1976b7ed8fbcp-110), lost_in_sum(first, second.high, r) + second.low);
  const L z = rounded_product(r, r);
  const auto start = exact_sum(L(1), rounded_product(z, L(-0.5)));
  const L sine = r + (low * start.high + r * z * polynomial(z, wave_series<3, 8>));
  const L cosine = start.high + (start.low - r * low + z * z * polynomial(z, wave_series<4, 7>));
  const auto turn = reinterpret<std::int64_t>(offset) + (Which == wave::cos ? 1 : 0);
  const auto is_odd = (turn & 1) != 0;
  L result = select(is_odd, cosine, sine);
  if constexpr (Which == wave::tan) {
    result = result / select(is_odd, -sine, cosine);
  } else {
    result = result ^ reinterpret<double>((turn & 2) << 62);
  }
  return Which == wave::cos ? result : select(x == 0, x, result);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA::simd
