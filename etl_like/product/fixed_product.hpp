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
  for_each_place<M * N / lanes>([&](index_t place) ETL_LIKE_INLINE_LAMBDA {
    const index_t row = place * lanes / N, column = place * lanes % N;
    const auto term = [&](index_t k) ETL_LIKE_INLINE_LAMBDA {
      const auto factor = simd::load<T, lanes>(reinterpret_cast<const std::byte*>(b + k * N + column));
      return simd::multiply(decltype(factor)(to_compute(a[row * K + k])), factor);
    };
    auto total = term(0);
    for_each_place<K - 1>([&](index_t k) ETL_LIKE_INLINE_LAMBDA { total = simd::add(total, term(k + 1)); });
    simd::store<T>(reinterpret_cast<std::byte*>(c + place * lanes), total);
  });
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
  if constexpr (A::rank == 2 && columns == 1) {
    multiply_at_once<1, depth, rows>(result.data(), right.data(), rearrange_at_once<std::array{1, 0}>(left).data());
  } else {
    multiply_at_once<rows, depth, columns>(result.data(), left.data(), right.data());
  }
  return map_into<fixed_of<T, shape>>(cast_fn<T>{}, result);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
