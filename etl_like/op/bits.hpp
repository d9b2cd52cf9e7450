// Functors on the bits of integers.
#pragma once

#include "etl_like/op/logic.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

#define ETL_LIKE_BITWISE_FUNCTOR(name, op)                     \
  struct name##_fn : functor<rule::arithmetic> {               \
    template <class L>                                         \
    ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L a, L b) const { \
      return L(a op b);                                        \
    }                                                          \
  };
ETL_LIKE_BITWISE_FUNCTOR(bitwise_and, &)
ETL_LIKE_BITWISE_FUNCTOR(bitwise_or, |)
ETL_LIKE_BITWISE_FUNCTOR(bitwise_xor, ^)
#undef ETL_LIKE_BITWISE_FUNCTOR

struct bitwise_invert_fn : functor<rule::arithmetic> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x) const {
    return L(~x);
  }
};

// A count that is negative or not less than the width shifts every bit out, as in NumPy.
template <bool Left>
struct shift_fn : functor<rule::arithmetic> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L x, L count) const {
    using T = simd::scalar_t<L>;
    constexpr T last = 8 * sizeof(T) - 1;
    const auto fits = L(count & last) == count;
    const L moved = simd::shifted<Left>(x, simd::select(fits, count, L(last)));
    return !Left && std::is_signed_v<T> ? moved : simd::select(fits, moved, L(0));
  }
};
using left_shift_fn = shift_fn<true>;
using right_shift_fn = shift_fn<false>;

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
