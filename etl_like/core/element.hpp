// Which types a tensor holds, and what is known about each.
#pragma once

#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "etl_like/core/half.hpp"

namespace etl_like {

/// Extents, strides and indices.
using index_t = std::int64_t;

namespace detail {

template <class T, class... Candidates>
concept one_of = (std::same_as<T, Candidates> || ...);

template <class T>
concept float16 = one_of<T, half, bfloat16>;
template <class T>
concept floating = float16<T> || one_of<T, float, double>;
template <class T>
concept integer = std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= 8;
template <class T>
concept complex_number = one_of<T, std::complex<float>, std::complex<double>>;
template <class T>
concept single_precision = one_of<T, float, std::complex<float>>;
template <class T>
concept double_precision = one_of<T, double, std::complex<double>>;

// The element type of the same kind with the most digits, for floating and complex ones.
template <class T>
using exact_t = std::conditional_t<floating<T>, double, std::conditional_t<complex_number<T>, std::complex<double>, T>>;

}  // namespace detail

/// A type that a tensor can hold: `bool`, an integer, `half`, `bfloat16`, `float`, `double` or a `std::complex`.
template <class T>
concept element = std::same_as<T, bool> || detail::integer<T> || detail::floating<T> || detail::complex_number<T>;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"  // GCC takes the enumerator bfloat16 for the type
/// An element type as a run-time value.
enum class dtype : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128
};
#pragma GCC diagnostic pop

/// The run-time name of the element type `T`.
template <element T>
inline constexpr dtype dtype_of = [] {
  if constexpr (detail::integer<T>) {
    const int step = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
    return static_cast<dtype>(static_cast<int>(std::is_signed_v<T> ? dtype::int8 : dtype::uint8) + step);
  } else if constexpr (detail::complex_number<T>) {
    return sizeof(T) == 8 ? dtype::complex64 : dtype::complex128;
  } else if constexpr (detail::float16<T>) {
    return std::same_as<T, half> ? dtype::float16 : dtype::bfloat16;
  } else {
    return sizeof(T) == 1 ? dtype::boolean : sizeof(T) == 4 ? dtype::float32 : dtype::float64;
  }
}();

/// NumPy's name for the type, such as "float32".
const char* name_of(dtype type);

/// Bytes in one element.
std::size_t size_of(dtype type);

namespace detail {

// Calls `f(std::type_identity<T>{})` with the element type that `type` names.
template <class F>
decltype(auto) visit_dtype(dtype type, F&& f) {
  switch (type) {
    case dtype::boolean: return f(std::type_identity<bool>{});
    case dtype::int8: return f(std::type_identity<std::int8_t>{});
    case dtype::int16: return f(std::type_identity<std::int16_t>{});
    case dtype::int32: return f(std::type_identity<std::int32_t>{});
    case dtype::int64: return f(std::type_identity<std::int64_t>{});
    case dtype::uint8: return f(std::type_identity<std::uint8_t>{});
    case dtype::uint16: return f(std::type_identity<std::uint16_t>{});
    case dtype::uint32: return f(std::type_identity<std::uint32_t>{});
    case dtype::uint64: return f(std::type_identity<std::uint64_t>{});
    case dtype::float16: return f(std::type_identity<half>{});
    case dtype::bfloat16: return f(std::type_identity<bfloat16>{});
    case dtype::float32: return f(std::type_identity<float>{});
    case dtype::float64: return f(std::type_identity<double>{});
    case dtype::complex64: return f(std::type_identity<std::complex<float>>{});
    default: return f(std::type_identity<std::complex<double>>{});
  }
}

template <std::size_t Bytes>
using signed_t = std::conditional_t<
    Bytes == 1, std::int8_t,
    std::conditional_t<Bytes == 2, std::int16_t, std::conditional_t<Bytes == 4, std::int32_t, std::int64_t>>>;
template <std::size_t Bytes>
using unsigned_t = std::make_unsigned_t<signed_t<Bytes>>;

template <class T>
struct real_part {
  using type = T;
};
template <class T>
struct real_part<std::complex<T>> {
  using type = T;
};
template <class T>
using real_t = typename real_part<T>::type;

template <class...>
inline constexpr bool never = false;

}  // namespace detail
}  // namespace etl_like
