// The order in which every sort and search sees elements: -0 equals 0, and NaN is the greatest.
#pragma once

#include "etl_like/op/convert.hpp"

namespace etl_like {

/// The direction of a sort.
enum class sort_order {
  ascending,   ///< The least first.
  descending,  ///< The greatest first.
};

inline constexpr sort_order ascending = sort_order::ascending;    ///< For `sort`, `argsort` and `topk`.
inline constexpr sort_order descending = sort_order::descending;  ///< For `sort`, `argsort` and `topk`.

}  // namespace etl_like

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class T>
constexpr void require_sortable() {
  static_assert(!complex_number<T>,
                "etl_like: complex numbers have no order; sort or search real(x), imag(x) or abs(x)");
}

template <class T>
using sort_key_t = unsigned_t<sizeof(T)>;

// An unsigned number of the same size, in the same order.
template <class T>
ETL_LIKE_FN ETL_LIKE_INLINE sort_key_t<T> key_of(T value) {
  using key = sort_key_t<T>;
  constexpr key sign = key{1} << (8 * sizeof(T) - 1);
  const auto bits = bit_cast<key>(value);
  if constexpr (floating<T>) {
    constexpr int fraction = std::numeric_limits<T>::digits - 1;
    constexpr key infinity = key(sign - 1) >> fraction << fraction;
    const key size = bits & key(sign - 1), negative = key(0 - (bits >> (8 * sizeof(T) - 1)));
    return key(key(sign + key(size ^ negative) - negative) | key(size > infinity ? -1 : 0));
  } else {
    return std::is_signed_v<T> ? key(bits ^ sign) : bits;
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
