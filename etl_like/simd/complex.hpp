// The complex number that kernels compute with, since device code cannot call std::complex.
#pragma once

#include "etl_like/simd/scalar.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA::simd {

// Two numbers below this can be added.
template <class T>
inline constexpr T near_overflow = std::numeric_limits<T>::max() / 4;

template <class T>
struct complex {
  T re, im;

  complex() = default;
  ETL_LIKE_FN constexpr complex(T real, T imaginary = 0) : re(real), im(imaginary) {}

  ETL_LIKE_FN friend complex operator-(complex a) { return {-a.re, -a.im}; }
  ETL_LIKE_FN friend complex operator+(complex a, complex b) { return {a.re + b.re, a.im + b.im}; }
  ETL_LIKE_FN friend complex operator-(complex a, complex b) { return {a.re - b.re, a.im - b.im}; }
  // With a product left unrounded, z times its conjugate would not be real.
  ETL_LIKE_FN friend complex operator*(complex a, complex b) {
    return {rounded_product(a.re, b.re) - rounded_product(a.im, b.im),
            rounded_product(a.re, b.im) + rounded_product(a.im, b.re)};
  }
  ETL_LIKE_FN friend bool operator==(complex a, complex b) { return a.re == b.re && a.im == b.im; }
  ETL_LIKE_FN friend bool operator!=(complex a, complex b) { return !(a == b); }

  // Smith's method: dividing through by the larger part avoids overflow.
  ETL_LIKE_FN friend complex operator/(complex a, complex b) {
    if (b.im == 0) return {a.re / b.re, a.im / b.re};
    const bool is_huge = greater(greater(abs(b.re), abs(b.im)), greater(abs(a.re), abs(a.im))) > near_overflow<T>;
    if (abs(b.re) < abs(b.im)) {
      a = {a.im, -a.re};
      b = {b.im, -b.re};
    }
    if (is_huge) {
      a = {a.re / 4, a.im / 4};
      b = {b.re / 4, b.im / 4};
    }
    const T ratio = b.im / b.re;
    const T scale = b.re + rounded_product(b.im, ratio);
    return {(a.re + rounded_product(a.im, ratio)) / scale, (a.im - rounded_product(a.re, ratio)) / scale};
  }
};

// nvcc spells a specialisation for the host compiler as it was first written, which may not be valid elsewhere.
static_assert(sizeof(complex<float>) == 8 && sizeof(complex<double>) == 16);

template <class L>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<complex<T>> = true;

template <class T>
ETL_LIKE_FN ETL_LIKE_INLINE complex<T> rounded(complex<T> z) {
  return {rounded(z.re), rounded(z.im)};
}

template <class T>
ETL_LIKE_FN complex<T> times_i(complex<T> z) {
  return {-z.im, z.re};
}

template <class T>
ETL_LIKE_FN T abs(complex<T> z) {
  return std::hypot(z.re, z.im);
}

template <class T>
ETL_LIKE_FN complex<T> sqrt(complex<T> z) {
  if (abs(z.im) == highest<T>) return {highest<T>, z.im};
  if (z == T(0)) return {0, z.im};
  const T root = greater(abs(z.re), abs(z.im)) > near_overflow<T> ? 2 : 1, share = 1 / (2 * root * root);
  const T larger = root * sqrt(abs(z.re) * share + abs(complex<T>(z.re * share, z.im * share)));
  const T smaller = abs(z.im) / (2 * larger);
  return z.re >= 0 ? complex<T>(larger, std::copysign(smaller, z.im))
                   : complex<T>(smaller, std::copysign(larger, z.im));
}

// Past this, exp(-x) is nothing beside exp(x), and 1 is nothing beside it either.
inline constexpr int dominant_exponent = 40;

// exp(x) * factor, which may be finite, or 0, where exp(x) alone overflows.
template <class T>
ETL_LIKE_FN T exp_times(T x, T factor) {
  if (factor == 0) return factor;
  if (!(x > dominant_exponent)) return exp(x) * factor;
  const T root = exp(x / 2);
  return root * factor * root;
}

// {sinh(x) * a, cosh(x) * b}, likewise.
template <class T>
ETL_LIKE_FN complex<T> hyperbolic_times(T x, T a, T b) {
  if (!(abs(x) > dominant_exponent)) return {sinh(x) * a, cosh(x) * b};
  return {exp_times(abs(x), (x < 0 ? -a : a) / 2), exp_times(abs(x), b / 2)};
}

template <class T>
ETL_LIKE_FN complex<T> exp(complex<T> z) {
  return {exp_times(z.re, cos(z.im)), exp_times(z.re, sin(z.im))};
}

template <class T>
ETL_LIKE_FN complex<T> expm1(complex<T> z) {
  if (z.re > dominant_exponent) return exp(z) - T(1);
  const T half_sine = sin(z.im / 2);
  return {expm1(z.re) * cos(z.im) - 2 * half_sine * half_sine, exp(z).im};
}

template <class T>
ETL_LIKE_FN complex<T> log(complex<T> z) {
  const T size = abs(z);
  const T real = size < highest<T> ? log(size) : log(abs(complex<T>(z.re / 2, z.im / 2))) + log(T(2));
  return {real, std::atan2(z.im, z.re)};
}

template <class T>
ETL_LIKE_FN complex<T> log1p(complex<T> z) {
  const complex<T> whole = log(complex<T>(1 + z.re, z.im));
  return {abs(z) < T(0.5) ? log1p(z.re * (2 + z.re) + z.im * z.im) / 2 : whole.re, whole.im};
}

template <class T>
ETL_LIKE_FN complex<T> log2(complex<T> z) {
  return log(z) / log(T(2));
}

template <class T>
ETL_LIKE_FN complex<T> log10(complex<T> z) {
  return log(z) / log(T(10));
}

// By squaring, which is exact wherever the products are.
template <class T>
ETL_LIKE_FN complex<T> whole_power(complex<T> base, unsigned exponent) {
  complex<T> result = T(1);
  for (; exponent != 0; exponent >>= 1, base = base * base) {
    if ((exponent & 1U) != 0) result = result * base;
  }
  return result;
}

template <class T>
ETL_LIKE_FN complex<T> pow(complex<T> base, complex<T> exponent) {
  if (exponent == T(0)) return T(1);
  if (base == T(0) && exponent.re > 0) return base;
  if (exponent.im == 0) {
    const T n = exponent.re;
    const bool is_whole = n == floor(n);
    if (base.im == 0 && (is_whole || base.re > 0)) return pow(base.re, n);
    if (is_whole && abs(n) < T(1U << 31)) {
      const complex<T> power = whole_power(base, static_cast<unsigned>(abs(n)));
      const T size = abs(power.re) + abs(power.im);
      if (size < highest<T> && size >= smallest_normal<T>) return n < 0 ? T(1) / power : power;
    }
  }
  return exp(exponent * log(base));
}

template <class T>
ETL_LIKE_FN complex<T> sinh(complex<T> z) {
  return hyperbolic_times(z.re, cos(z.im), sin(z.im));
}
template <class T>
ETL_LIKE_FN complex<T> cosh(complex<T> z) {
  const complex<T> swapped = hyperbolic_times(z.re, sin(z.im), cos(z.im));
  return {swapped.im, swapped.re};
}

template <class T>
ETL_LIKE_FN complex<T> tanh(complex<T> z) {
  if (2 * abs(z.re) > dominant_exponent) return {tanh(z.re), 4 * sin(z.im) * cos(z.im) * exp(-2 * abs(z.re))};
  const T sine = sinh(z.re), cosine = cos(z.im), size = sine * sine + cosine * cosine;
  return {sine * cosh(z.re) / size, sin(z.im) * cosine / size};
}

template <class T>
ETL_LIKE_FN complex<T> sin(complex<T> z) {
  return -times_i(sinh(times_i(z)));
}
template <class T>
ETL_LIKE_FN complex<T> cos(complex<T> z) {
  return cosh(times_i(z));
}
template <class T>
ETL_LIKE_FN complex<T> tan(complex<T> z) {
  return -times_i(tanh(times_i(z)));
}

// Kahan's forms, which keep the sign of zero on the branch cuts.
template <class T>
ETL_LIKE_FN complex<T> asin(complex<T> z) {
  const complex<T> below = sqrt(complex<T>(1 - z.re, -z.im));
  const complex<T> above = sqrt(complex<T>(1 + z.re, z.im));
  return {std::atan2(z.re, (below * above).re), std::asinh(below.re * above.im - below.im * above.re)};
}

template <class T>
ETL_LIKE_FN complex<T> acos(complex<T> z) {
  return {2 * std::atan2(sqrt(complex<T>(1 - z.re, -z.im)).re, sqrt(complex<T>(1 + z.re, z.im)).re), -asin(z).im};
}

template <class T>
ETL_LIKE_FN complex<T> atan(complex<T> z) {
  return times_i(log1p(-times_i(z)) - log1p(times_i(z))) / T(2);
}

template <class T>
ETL_LIKE_FN complex<T> asinh(complex<T> z) {
  return -times_i(asin(times_i(z)));
}

template <class T>
ETL_LIKE_FN complex<T> acosh(complex<T> z) {
  const complex<T> angle = acos(z);
  return {abs(angle.im), std::copysign(angle.re, z.im)};
}

template <class T>
ETL_LIKE_FN complex<T> atanh(complex<T> z) {
  return (log1p(z) - log1p(-z)) / T(2);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA::simd
