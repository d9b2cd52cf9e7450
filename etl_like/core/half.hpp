// The two 16-bit floating types, stored as plain bits so that every compiler and device lays them out alike.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "etl_like/core/config.hpp"

namespace etl_like {
namespace detail {

template <class To, class From>
ETL_LIKE_FN ETL_LIKE_INLINE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

// Folds the 11 low bits of a large 64-bit integer, or of lanes of them, into the next, so that a double holds the rest.
template <class L>
ETL_LIKE_FN ETL_LIKE_INLINE L fit_to_double(L x) {
  constexpr int low_bits = 0x7ff;
  return (x | ((x & low_bits) + low_bits)) & ~low_bits;
}

// Truncates, and sets the last bit if anything was lost, so that a second rounding gives the result of a single one.
template <class T>
ETL_LIKE_FN float round_to_odd(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return value;
  } else if constexpr (std::is_integral_v<T>) {
    if constexpr (sizeof(T) >= 8) {
      if (const T top = value >> 52; top != 0 && top != T(-1)) value = fit_to_double(value);
    }
    return round_to_odd(static_cast<double>(value));
  } else {
    const auto nearest = static_cast<float>(value);
    const auto back = static_cast<T>(nearest);
    if (back == value || value != value) return nearest;
    const bool rounded_away = value > 0 ? back > value : back < value;
    return bit_cast<float>((bit_cast<std::uint32_t>(nearest) - (rounded_away ? 1U : 0U)) | 1U);
  }
}

struct binary16_format {
  static constexpr int digits = 11;
  static constexpr int max_exponent = 16;

  // A GPU converts in one instruction.
#if defined(__HIP_DEVICE_COMPILE__)
  ETL_LIKE_FN static float decode(std::uint16_t bits) { return static_cast<float>(bit_cast<_Float16>(bits)); }
  ETL_LIKE_FN static std::uint16_t encode(float value) { return bit_cast<std::uint16_t>(static_cast<_Float16>(value)); }
#elif defined(__CUDA_ARCH__)
  ETL_LIKE_FN static float decode(std::uint16_t bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }

  ETL_LIKE_FN static std::uint16_t encode(float value) {
    std::uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
  }
#else
  ETL_LIKE_FN static float decode(std::uint16_t bits) {
    const std::uint32_t sign = (bits & 0x8000U) << 16;
    const std::uint32_t rest = bits & 0x7fffU;
    if (rest >= 0x7c00U) return bit_cast<float>(sign | 0x7f800000U | (rest << 13));
    if (rest >= 0x0400U) return bit_cast<float>(sign | ((rest << 13) + (112U << 23)));
    return bit_cast<float>(sign | bit_cast<std::uint32_t>(static_cast<float>(rest) * 0x1p-24F));
  }

  ETL_LIKE_FN static std::uint16_t encode(float value) {
    const auto bits = bit_cast<std::uint32_t>(value);
    const std::uint32_t rest = bits & 0x7fffffffU;
    std::uint32_t result = 0;
    if (rest >= (143U << 23)) {
      result = rest > 0x7f800000U ? 0x7e00U : 0x7c00U;
    } else if (rest < (113U << 23)) {
      // Beside 0.5 a float's last place is 2^-24, the subnormal step, so the addition does the rounding.
      result = bit_cast<std::uint32_t>(bit_cast<float>(rest) + 0.5F) - (126U << 23);
    } else {
      result = (rest - (112U << 23) + 0xfffU + ((rest >> 13) & 1U)) >> 13;
    }
    return static_cast<std::uint16_t>(result | ((bits >> 16) & 0x8000U));
  }
#endif
};

struct brain16_format {
  static constexpr int digits = 8;
  static constexpr int max_exponent = 128;

  ETL_LIKE_FN static float decode(std::uint16_t bits) { return bit_cast<float>(std::uint32_t{bits} << 16); }

  ETL_LIKE_FN static std::uint16_t encode(float value) {
    const auto bits = bit_cast<std::uint32_t>(value);
    if (value != value) return static_cast<std::uint16_t>((bits >> 16) | 0x40U);
    return static_cast<std::uint16_t>((bits + 0x7fffU + ((bits >> 16) & 1U)) >> 16);
  }
};

}  // namespace detail

/// A 16-bit float: use `half` or `bfloat16`. It converts to and from `float`, rounding to nearest even.
template <class Format>
struct basic_float16 {
  std::uint16_t bits;  ///< The encoding.

  basic_float16() = default;

  /// Rounds any arithmetic value once.
  template <class T>
    requires std::is_arithmetic_v<T>
  ETL_LIKE_FN basic_float16(T value) : bits(Format::encode(detail::round_to_odd(value))) {}

  /// Converts from the other 16-bit format.
  template <class Other>
  ETL_LIKE_FN explicit basic_float16(basic_float16<Other> other) : bits(Format::encode(other)) {}

  /// The exact value.
  ETL_LIKE_FN operator float() const { return Format::decode(bits); }

  /// The number with this encoding.
  ETL_LIKE_FN static constexpr basic_float16 from_bits(std::uint16_t encoding) {
    basic_float16 result{};
    result.bits = encoding;
    return result;
  }

  /// @name Arithmetic, computed in `float` and rounded once
  /// @{
  ETL_LIKE_FN friend basic_float16 operator-(basic_float16 a) { return from_bits(a.bits ^ 0x8000U); }
  ETL_LIKE_FN basic_float16& operator+=(float other) { return *this = float(*this) + other; }
  ETL_LIKE_FN basic_float16& operator-=(float other) { return *this = float(*this) - other; }
  ETL_LIKE_FN basic_float16& operator*=(float other) { return *this = float(*this) * other; }
  ETL_LIKE_FN basic_float16& operator/=(float other) { return *this = float(*this) / other; }
  /// @}
};

/// @name Arithmetic between two numbers of one 16-bit format keeps that format
/// @{
template <class F>
ETL_LIKE_FN basic_float16<F> operator+(basic_float16<F> a, basic_float16<F> b) {
  return a += b;
}
template <class F>
ETL_LIKE_FN basic_float16<F> operator-(basic_float16<F> a, basic_float16<F> b) {
  return a -= b;
}
template <class F>
ETL_LIKE_FN basic_float16<F> operator*(basic_float16<F> a, basic_float16<F> b) {
  return a *= b;
}
template <class F>
ETL_LIKE_FN basic_float16<F> operator/(basic_float16<F> a, basic_float16<F> b) {
  return a /= b;
}
/// @}

using half = basic_float16<detail::binary16_format>;     ///< IEEE 754 binary16.
using bfloat16 = basic_float16<detail::brain16_format>;  ///< The upper half of a `float`.

}  // namespace etl_like

/// @cond
template <class Format>
class std::numeric_limits<etl_like::basic_float16<Format>> {
  using type = etl_like::basic_float16<Format>;
  static constexpr int fraction = Format::digits - 1;
  static constexpr int infinite = (2 * Format::max_exponent - 1) << fraction;

 public:
  static constexpr bool is_specialized = true, is_signed = true, is_integer = false, is_exact = false;
  static constexpr bool has_infinity = true, has_quiet_NaN = true, is_bounded = true;
  static constexpr int radix = 2, digits = Format::digits, digits10 = fraction * 3 / 10, max_digits10 = digits10 + 2;
  static constexpr int max_exponent = Format::max_exponent, min_exponent = 3 - max_exponent;

  static constexpr type min() { return type::from_bits(1 << fraction); }
  static constexpr type max() { return type::from_bits(infinite - 1); }
  static constexpr type lowest() { return type::from_bits(0x8000 | (infinite - 1)); }
  static constexpr type epsilon() { return type::from_bits((max_exponent - 1 - fraction) << fraction); }
  static constexpr type infinity() { return type::from_bits(infinite); }
  static constexpr type quiet_NaN() { return type::from_bits(infinite | (1 << (fraction - 1))); }
  static constexpr type denorm_min() { return type::from_bits(1); }
};
/// @endcond
