// Loops whose index is a constant in each turn, so that an array that it indexes can live in registers.
#pragma once

#include <utility>

#include "etl_like/core/config.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class F, int... I>
ETL_LIKE_INLINE void call_with_each([[maybe_unused]] const F& f, std::integer_sequence<int, I...>) {
  (f(I), ...);
}

// Calls f(0), f(1), ..., f(Count - 1).
template <int Count, class F>
ETL_LIKE_INLINE void unrolled(const F& f) {
  call_with_each(f, std::make_integer_sequence<int, Count>{});
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
