// Products of fixed vectors and matrices, computed at once.
#pragma once

#include "etl_like/expr/views.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class A, class B>
concept fixed_factors = is_fixed<node_t<const A&>> && is_fixed<node_t<const B&>> && A::rank <= 2 && B::rank <= 2;

// c [M, N] = a [M, K] times b [K, N]. A row of c is one pack, if there is a pack of that size.
template <index_t M, index_t K, index_t N, class T>
ETL_LIKE_INLINE void multiply_at_once(T* c, const T* a, const T* b) {
  constexpr int lanes = fills_a_pack<T, N> ? N : 1;
  const auto piece = [&](index_t place) ETL_LIKE_INLINE_LAMBDA {
    const index_t row = place * lanes / N, column = place * lanes % N;
    const auto term = [&](index_t k) ETL_LIKE_INLINE_LAMBDA {
      const auto factor = simd::load<T, lanes>(reinterpret_cast<const std::byte*>(b + k * N + column));
      return simd::multiply(decltype(factor)(to_compute(a[row * K + k])), factor);
    };
    auto total = term(0);
    for_each_place<K - 1>([&](index_t k) ETL_LIKE_INLINE_LAMBDA { total = simd::add(total, term(k + 1)); });
    return total;
  };
  if constexpr (M == 4 && lanes == 4) {
    store_4_by_4(c, piece(0), piece(1), piece(2), piece(3));
  } else {
    for_each_place<M * N / lanes>([&](index_t place) ETL_LIKE_INLINE_LAMBDA {
      simd::store<T>(reinterpret_cast<std::byte*>(c + place * lanes), piece(place));
    });
  }
}

// c [4] = a [4, 4] times b [4]. Adding lanes in pairs takes fewer shuffles than transposing.
template <class T>
ETL_LIKE_INLINE void apply_4_by_4(T* c, const T* a, const T* b) {
  const auto four = [](const T* from) ETL_LIKE_INLINE_LAMBDA {
    return simd::load_raw<T, 4>(reinterpret_cast<const std::byte*>(from)).v;
  };
  // A shuffle of doubles is quick only within halves of a register.
  const auto paired = [](auto p, auto q) ETL_LIKE_INLINE_LAMBDA {
    if constexpr (sizeof(T) == 4) {
      return simd::shuffled<0, 2, 4, 6>(p, q) + simd::shuffled<1, 3, 5, 7>(p, q);
    } else {
      return simd::shuffled<0, 5, 2, 7>(p, q) + simd::shuffled<1, 4, 3, 6>(p, q);
    }
  };
  const auto top = paired(four(a) * four(b), four(a + 4) * four(b));
  const auto low = paired(four(a + 8) * four(b), four(a + 12) * four(b));
  const auto sums =
      sizeof(T) == 4 ? paired(top, low) : simd::shuffled<0, 1, 6, 7>(top, low) + simd::shuffled<2, 3, 4, 5>(top, low);
  simd::store_raw(reinterpret_cast<std::byte*>(c), simd::pack<T, 4>::of(sums));
}

template <class T, class A, class B>
ETL_LIKE_INLINE auto matmul_at_once(const A& a, const B& b) {
  constexpr index_t depth = B::shape()[0], rows = A::size() / depth, columns = B::size() / depth;
  static_assert(A::shape().back() == depth,
                "etl_like: matmul needs as many columns on the left as rows on the right; use transpose");
  constexpr auto shape =
      shape_along<(A::rank == 2 ? 2U : 0U) | (B::rank == 2 ? 1U : 0U), false>(shape_t<2>{rows, columns});
  using sums = rule::no_bool<std::conditional_t<float16<T>, float, T>>;
  const fixed_of<sums, A::shape()> left = a;
  const fixed_of<sums, B::shape()> right = b;
  fixed_of<sums, shape> result(uninitialized);
  if constexpr (four_in_a_register<sums> && rows == 4 && depth == 4 && columns == 1) {
    apply_4_by_4(result.data(), left.data(), right.data());
  } else if constexpr (A::rank == 2 && columns == 1) {
    multiply_at_once<1, depth, rows>(result.data(), right.data(), rearrange_at_once<std::array{1, 0}>(left).data());
  } else {
    multiply_at_once<rows, depth, columns>(result.data(), left.data(), right.data());
  }
  return map_into<fixed_of<T, shape>>(cast_fn<T>{}, result);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
