// Lanes of one element: the scalar twin of each SIMD function, for GPUs and for types that have no vectors.
#pragma once

#include <cmath>
#include <limits>

#include "etl_like/core/element.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA::simd {

// Lanes are a scalar, or a pack or mask of N.
template <class L>
struct lane_traits {
  using scalar = L;
  static constexpr int width = 1;
};
template <class L>
using scalar_t = typename lane_traits<L>::scalar;
template <class L>
inline constexpr int width_of = lane_traits<L>::width;

template <class T>
concept plain = std::is_arithmetic_v<T>;

// Constants and not calls, so that device code can use them.
template <class T>
inline constexpr T highest =
    std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity() : std::numeric_limits<T>::max();
template <class T>
inline constexpr T lowest =
    std::numeric_limits<T>::has_infinity ? -std::numeric_limits<T>::infinity() : std::numeric_limits<T>::min();
template <class T>
inline constexpr T smallest_normal = std::numeric_limits<T>::min();
template <class T>
inline constexpr T not_a_number = std::numeric_limits<T>::quiet_NaN();

// Unsigned and at least as wide as int, so that arithmetic on it wraps.
template <class T>
using wrapping_t = std::conditional_t<std::is_integral_v<T>, unsigned_t<(sizeof(T) < 4 ? 4 : sizeof(T))>, T>;

// The same value, with its origin hidden from the compiler. That would otherwise fuse a product into the addition
// after it, in some kernels and not in others, and so give one subformula two values.
template <plain T>
ETL_LIKE_FN ETL_LIKE_INLINE T rounded(T x) {
#if !defined(__CUDA_ARCH__)
  if constexpr (std::is_floating_point_v<T>) asm("" : ETL_LIKE_FLOAT_REGISTER(x));
#endif
  return x;
}

// NVIDIA's assembler sees through that, but never fuses an instruction that names its rounding.
#if defined(__CUDA_ARCH__)
#define ETL_LIKE_RETURN_UNFUSED(name)         \
  if constexpr (std::same_as<L, float>)       \
    return __f##name##_rn(a, b);              \
  else if constexpr (std::same_as<L, double>) \
    return __d##name##_rn(a, b);              \
  else
#else
#define ETL_LIKE_RETURN_UNFUSED(name)
#endif

#define ETL_LIKE_ARITHMETIC(name, op, instruction)                                       \
  template <class L>                                                                     \
  ETL_LIKE_FN ETL_LIKE_INLINE L name(L a, L b) {                                         \
    ETL_LIKE_RETURN_UNFUSED(instruction) return L(wrapping_t<L>(a) op wrapping_t<L>(b)); \
  }
ETL_LIKE_ARITHMETIC(add, +, add)
ETL_LIKE_ARITHMETIC(subtract, -, sub)
ETL_LIKE_ARITHMETIC(multiply, *, mul)
#undef ETL_LIKE_ARITHMETIC
#undef ETL_LIKE_RETURN_UNFUSED

// A product that no addition absorbs.
template <class L>
ETL_LIKE_FN ETL_LIKE_INLINE L rounded_product(L a, L b) {
  return rounded(multiply(a, b));
}

// What `sum`, which is a + b, has rounded away: Knuth's two-sum.
template <class L>
ETL_LIKE_FN ETL_LIKE_INLINE L lost_in_sum(L a, L b, L sum) {
  const L taken = sum - a;
  return (a - (sum - taken)) + (b - taken);
}

__extension__ using uint128 = unsigned __int128;
template <class T>
using twice_as_wide_t = std::conditional_t<sizeof(T) == 8, uint128, unsigned_t<2 * sizeof(T)>>;

// The upper half of the whole product.
template <std::unsigned_integral T>
ETL_LIKE_INLINE T multiply_high(T a, T b) {
  return static_cast<T>(twice_as_wide_t<T>{a} * b >> (8 * sizeof(T)));
}

template <class L>
ETL_LIKE_FN ETL_LIKE_INLINE L negate(L a) {
  if constexpr (std::is_integral_v<L>) {
    return subtract(L(0), a);
  } else {
    return -a;
  }
}

template <class L>
ETL_LIKE_FN ETL_LIKE_INLINE L divide(L a, L b) {
  if constexpr (std::is_integral_v<L>) {
    if (b == 0) return 0;
    if (std::is_signed_v<L> && b == L(-1)) return negate(a);
  }
  return L(a / b);
}

// The remainder of that division, so it has the sign of `a`.
template <plain T>
ETL_LIKE_FN ETL_LIKE_INLINE T remainder(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return b == 0 || (std::is_signed_v<T> && b == T(-1)) ? T(0) : T(a % b);
  } else {
    return std::fmod(a, b);
  }
}

template <class T>
ETL_LIKE_FN ETL_LIKE_INLINE T select(bool condition, T a, T b) {
  return condition ? a : b;
}

// Either gives `b` if one is NaN, as the x86 instructions do.
template <plain T>
ETL_LIKE_FN ETL_LIKE_INLINE T lesser(T a, T b) {
  return a < b ? a : b;
}
template <plain T>
ETL_LIKE_FN ETL_LIKE_INLINE T greater(T a, T b) {
  return a > b ? a : b;
}

// `value`, or NaN where `source` is.
template <plain T>
ETL_LIKE_FN ETL_LIKE_INLINE T spread_nan(T source, T value) {
  return source != source ? source : value;
}

template <plain T>
ETL_LIKE_FN ETL_LIKE_INLINE T abs(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fabs(x);
  } else if constexpr (std::is_signed_v<T>) {
    return x < 0 ? negate(x) : x;
  } else {
    return x;
  }
}

// As static_cast. A floating value must fit the integer that it becomes.
template <plain To, plain From>
ETL_LIKE_FN ETL_LIKE_INLINE To convert(From x) {
  return static_cast<To>(x);
}

// Rounds to the nearest value of a 16-bit format, staying a float.
template <float16 Format>
ETL_LIKE_FN ETL_LIKE_INLINE float round_to(float x) {
  return Format(x);
}

#define ETL_LIKE_SCALAR_TWIN(name, standard) \
  template <std::floating_point T>           \
  ETL_LIKE_FN ETL_LIKE_INLINE T name(T x) {  \
    return std::standard(x);                 \
  }
ETL_LIKE_SCALAR_TWIN(sqrt, sqrt)
ETL_LIKE_SCALAR_TWIN(cbrt, cbrt)
ETL_LIKE_SCALAR_TWIN(exp, exp)
ETL_LIKE_SCALAR_TWIN(expm1, expm1)
ETL_LIKE_SCALAR_TWIN(log, log)
ETL_LIKE_SCALAR_TWIN(log1p, log1p)
ETL_LIKE_SCALAR_TWIN(log2, log2)
ETL_LIKE_SCALAR_TWIN(log10, log10)
ETL_LIKE_SCALAR_TWIN(sin, sin)
ETL_LIKE_SCALAR_TWIN(cos, cos)
ETL_LIKE_SCALAR_TWIN(tan, tan)
ETL_LIKE_SCALAR_TWIN(asin, asin)
ETL_LIKE_SCALAR_TWIN(acos, acos)
ETL_LIKE_SCALAR_TWIN(atan, atan)
ETL_LIKE_SCALAR_TWIN(sinh, sinh)
ETL_LIKE_SCALAR_TWIN(cosh, cosh)
ETL_LIKE_SCALAR_TWIN(tanh, tanh)
ETL_LIKE_SCALAR_TWIN(asinh, asinh)
ETL_LIKE_SCALAR_TWIN(acosh, acosh)
ETL_LIKE_SCALAR_TWIN(atanh, atanh)
ETL_LIKE_SCALAR_TWIN(erf, erf)
ETL_LIKE_SCALAR_TWIN(floor, floor)
ETL_LIKE_SCALAR_TWIN(ceil, ceil)
ETL_LIKE_SCALAR_TWIN(round, rint)
#undef ETL_LIKE_SCALAR_TWIN

template <std::floating_point T>
ETL_LIKE_FN ETL_LIKE_INLINE T atan2(T y, T x) {
  return std::atan2(y, x);
}

// The same bits as another type of the same size.
template <plain To, plain From>
ETL_LIKE_FN ETL_LIKE_INLINE To reinterpret(From x) {
  return bit_cast<To>(x);
}

// The count must be less than the width. A signed number brings its sign in from the left.
template <bool Left, std::integral T>
ETL_LIKE_FN ETL_LIKE_INLINE T shifted(T x, T count) {
  return Left ? T(wrapping_t<T>(x) << count) : T(x >> count);
}

// The normal distribution's probability below x.
template <std::floating_point T>
ETL_LIKE_FN ETL_LIKE_INLINE T normal_below(T x) {
  return std::erfc(x * T(-0.70710678118654752440)) / 2;
}

template <class L, std::unsigned_integral Exponent>
ETL_LIKE_FN ETL_LIKE_INLINE L power_by_squaring(L base, Exponent exponent) {
  L result(1);
  for (; exponent != 0; exponent >>= 1) {
    if ((exponent & 1U) != 0) result = multiply(result, base);
    base = multiply(base, base);
  }
  return result;
}

// An integer to a negative power truncates, as division does.
template <plain T>
ETL_LIKE_FN inline T pow(T base, T exponent) {
  if constexpr (std::is_floating_point_v<T>) {
    return exponent == 2 ? base * base : std::pow(base, exponent);
  } else {
    if constexpr (std::is_signed_v<T>) {
      if (exponent < 0 && base != 1 && base != -1) return 0;
    }
    return power_by_squaring(base, static_cast<std::make_unsigned_t<T>>(exponent));
  }
}

// These propagate NaN.
template <class L>
ETL_LIKE_FN ETL_LIKE_INLINE L minimum(L a, L b) {
  return spread_nan(b, lesser(b, a));
}
template <class L>
ETL_LIKE_FN ETL_LIKE_INLINE L maximum(L a, L b) {
  return spread_nan(b, greater(b, a));
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA::simd
