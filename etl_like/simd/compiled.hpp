// The long maths functions, on whole registers. The library holds them once for each width of register, so a user's
// file neither parses xsimd nor compiles them.
#pragma once

#include "etl_like/core/config.hpp"

// Calls X(name) for each of them.
// clang-format off
#define ETL_LIKE_COMPILED_FUNCTIONS(X)                                                                  \
  X(cbrt) X(log) X(log2) X(log10) X(log1p) X(expm1) X(erf) X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) \
  X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh)
// clang-format on

namespace etl_like::detail::compiled {

// The width is in the name, so a file built for any instruction set calls code that its processor can run.
template <class T, int Bytes>
struct registers {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias
  typedef T type __attribute__((vector_size(Bytes)));

#define ETL_LIKE_DECLARE(name) static type name(type x);
  ETL_LIKE_COMPILED_FUNCTIONS(ETL_LIKE_DECLARE)
#undef ETL_LIKE_DECLARE
  static type atan2(type y, type x);
  static type remainder(type a, type b);
  static type pow(type base, type exponent);
  static type power(type base, T exponent);
};

extern template struct registers<float, ETL_LIKE_VECTOR_BYTES>;
extern template struct registers<double, ETL_LIKE_VECTOR_BYTES>;

}  // namespace etl_like::detail::compiled
