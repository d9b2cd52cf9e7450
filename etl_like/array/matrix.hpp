// Diagonals, triangles and products of vectors. Each works on the last axes, and the others are a batch.
#pragma once

#include "etl_like/array/join.hpp"
#include "etl_like/product/matmul.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// The number of each element's diagonal: its column less its row.
template <class E>
counter_node<2> diagonal_numbers(const E& x) {
  static_assert(E::rank >= 2, "etl_like: this takes matrices; use expand_dims, or eye(n) * v for a diagonal matrix");
  return {{x.extent(-2), x.extent(-1)}, {-1, 1}};
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// Ones on a diagonal, which is above the main one if `k` is positive, and zeros elsewhere.
template <element T>
auto eye(index_t rows, index_t columns, index_t k = 0) {
  return cast<T>(detail::diagonal_numbers(detail::flat_index("eye", shape_t<2>{rows, columns})) == k);
}

/// The identity matrix.
template <element T>
auto eye(index_t size) {
  return eye<T>(size, size);
}

/// `x` with zeros above diagonal `k`.
template <expression E>
auto tril(const E& x, index_t k = 0) {
  return where(detail::diagonal_numbers(x) <= k, x, false);
}

/// `x` with zeros below diagonal `k`.
template <expression E>
auto triu(const E& x, index_t k = 0) {
  return where(detail::diagonal_numbers(x) >= k, x, false);
}

/// Diagonal `k` of the last two axes, as one last axis. Of a tensor it is a view, which can be assigned to.
template <expression E>
auto diagonal(E&& x, index_t k = 0) {
  constexpr int rank = rank_of<E>;
  const auto [rows, columns] = detail::diagonal_numbers(x).shape();
  k = std::clamp(k, -rows, columns);
  const index_t top = std::max<index_t>(-k, 0), left = std::max<index_t>(k, 0),
                count = std::min(rows - top, columns - left);
  shape_t<rank - 1> shape{};
  std::copy_n(x.shape().begin(), rank - 2, shape.begin());
  if constexpr (detail::stored<E> || (detail::is_fixed<std::remove_reference_t<E>> && std::is_lvalue_reference_v<E>)) {
    shape_t<rank - 1> strides{};
    std::copy_n(x.strides().begin(), rank - 1, strides.begin());
    const index_t down = x.strides()[rank - 2], across = x.strides()[rank - 1];
    shape.back() = count;
    strides.back() = down + across;
    auto* first = x.data() + (detail::element_count(shape) == 0 ? 0 : top * down + left * across);
    using type = std::remove_pointer_t<decltype(first)>;
    if constexpr (detail::stored<E> && !detail::part_of_fixed<std::remove_cvref_t<E>>) {
      return view<type, rank - 1, typename std::remove_cvref_t<E>::space>(first, shape, strides, x.owner());
    } else {
      return detail::fixed_part<type, rank - 1>(first, shape, strides);
    }
  } else {
    shape.back() = rows * columns;
    const index_t first = top * columns + left;
    return slice<-1>(reshape(x, shape), first, first + count * (columns + 1), columns + 1);
  }
}

/// The sum of diagonal `k` of the last two axes.
template <expression E>
auto trace(const E& x, index_t k = 0) {
  return sum<-1>(diagonal(x, k));
}

/// The sum of a `fixed` matrix's main diagonal, which is computed at once.
template <element T, index_t Rows, index_t Columns>
auto trace(const fixed<T, Rows, Columns>& x) {
  fixed<T, std::min(Rows, Columns)> terms(uninitialized);
  detail::for_each_place<std::min(Rows, Columns)>([&](index_t i) { terms(i) = x(i, i); });
  return sum(terms);
}

/// The sum of `conj(a) * b` along `Axis`, where their extents must be equal.
template <int Axis = -1, expression A, expression B>
auto vecdot(const A& a, const B& b) {
  static_assert(Axis < 0 || A::rank == B::rank, "etl_like: these ranks differ; count vecdot's axis from the end");
  if (a.extent(Axis) != b.extent(Axis))
    detail::throw_shape_error("vecdot", "the vectors of {} and {} differ in length", a.shape(), b.shape());
  return dot<Axis>(conj(a), b);
}

/// The cross product along the last axis, whose extent must be 3. The others broadcast.
template <expression A, expression B>
auto cross(const A& a, const B& b) {
  static_assert(A::rank > 0 && B::rank > 0, "etl_like: cross takes vectors of three elements");
  if (a.extent(-1) != 3 || b.extent(-1) != 3)
    detail::throw_shape_error("cross", "the last axes of {} and {} must have three elements", a.shape(), b.shape());
  const auto term = [&](index_t i, index_t j) {
    return slice<-1>(a, i, i + 1) * slice<-1>(b, j, j + 1) - slice<-1>(a, j, j + 1) * slice<-1>(b, i, i + 1);
  };
  return concatenate<-1>(term(1, 2), term(2, 0), term(0, 1));
}

/// The cross product of `fixed` vectors, which is computed at once.
template <expression A, expression B>
  requires(detail::fixed_factors<A, B> && A::rank == 1 && B::rank == 1)
ETL_LIKE_INLINE auto cross(const A& a, const B& b) {
  const auto turned = [](const auto& v, index_t by) ETL_LIKE_INLINE_LAMBDA {
    static_assert(std::remove_cvref_t<decltype(v)>::size() == 3, "etl_like: cross takes vectors of three elements");
    return fixed<value_t<decltype(v)>, 3>{v(by), v((by + 1) % 3), v((by + 2) % 3)};
  };
  return turned(+a, 1) * turned(+b, 2) - turned(+a, 2) * turned(+b, 1);
}

}  // namespace etl_like::inline ETL_LIKE_ISA
