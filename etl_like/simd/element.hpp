// The type that kernels compute an element in, and the way between the two.
#pragma once

#include "etl_like/simd/complex.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// 16-bit floats travel as float, rounded after each operation.
template <class T>
using compute_t =
    std::conditional_t<float16<T>, float, std::conditional_t<complex_number<T>, simd::complex<real_t<T>>, T>>;

template <class T>
ETL_LIKE_FN ETL_LIKE_INLINE compute_t<T> to_compute(const T& value) {
  if constexpr (complex_number<T>) {
    return bit_cast<compute_t<T>>(value);
  } else {
    return value;
  }
}

template <class T>
ETL_LIKE_FN ETL_LIKE_INLINE T to_element(const compute_t<T>& value) {
  if constexpr (complex_number<T>) {
    return T(value.re, value.im);
  } else {
    return value;
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
