// Linear systems, inverses and least squares.
#pragma once

#include "etl_like/linalg/factor.hpp"

namespace etl_like::linalg {

/// What `lstsq` returns, for a solution of rank `Rank` and matrices of rank `MatrixRank`.
template <element T, int Rank, int MatrixRank>
struct lstsq_result {
  tensor<T, Rank> solution;  ///< Of the best, the one with the least norm.
  /// The squared error of each right-hand side. As in NumPy it is empty, unless the matrices have more rows than
  /// columns and full rank.
  tensor<detail::real_t<T>, std::max(Rank - 1, MatrixRank - 1)> residuals;
  tensor<index_t, MatrixRank - 2> rank;                       ///< How many singular values counted.
  tensor<detail::real_t<T>, MatrixRank - 1> singular_values;  ///< In descending order.
};

}  // namespace etl_like::linalg

namespace etl_like::detail::inline ETL_LIKE_ISA {

// The shapes of the matrices and of the right-hand sides, with their batches broadcast.
template <class A, class B>
auto system_shapes(const char* operation, const A& a, const B& b) {
  if (b.extent(-2) != square_shape(operation, a).back())
    throw_shape_error(operation, "the matrices {} do not fit the right-hand sides {}", a.shape(), b.shape());
  shape_t<std::max(A::rank, B::rank)> of_a{};
  std::ranges::copy(broadcast_shapes(operation, batch_shape(a), batch_shape(b)), of_a.begin());
  of_a.end()[-2] = of_a.back() = a.extent(-1);
  auto of_b = of_a;
  of_b.back() = b.extent(-1);
  return std::pair{of_a, of_b};
}

template <class T, class A, class B>
tensor<T, std::max(A::rank, B::rank)> solved(const char* operation, const A& a, const B& b) {
  const auto [of_a, of_b] = system_shapes(operation, a, b);
  column_major<T, std::max(A::rank, B::rank)> factors(of_a, a), solutions(of_b, b);
  lapack<T>::solve(operation, factors, solutions);
  return solutions.matrices();
}

// A reduced singular value decomposition in double, as NumPy's is. In float, the small singular values of an ordinary
// fit are lost in the rounding of the large ones.
template <class T, class E>
struct least_squares : linalg::svd_result<exact_t<T>, E::rank> {
  tensor<bool, E::rank - 1> counts;  // for each singular value

  least_squares(const char* operation, const E& a, std::optional<double> rcond)
      : least_squares::svd_result(singular_values<exact_t<T>>(operation, a, linalg::factors::reduced)) {
    constexpr double epsilon = std::numeric_limits<double>::epsilon();
    const double share = rcond.value_or(static_cast<double>(std::max(a.extent(-2), a.extent(-1))) * epsilon);
    counts = this->s > slice<-1>(this->s, 0, 1) * (share < 0 ? epsilon : share);
  }

  // The solutions for right-hand sides whose coordinates along the columns of u these are.
  template <class Coordinates>
  auto solutions(const Coordinates& c) const {
    return matmul(conj(matrix_transpose(this->vh)), where(expand_dims<-1>(counts), c / expand_dims<-1>(this->s), 0));
  }
};

template <class E>
auto adjoint(const E& x) {
  return conj(matrix_transpose(x));
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::linalg::inline ETL_LIKE_ISA {

/// The x with `matmul(a, x)` = `b`, which is a vector or matrices. Batches broadcast. Throws `error` if a matrix is
/// exactly singular.
template <expression A, expression B>
auto solve(const A& a, const B& b) {
  static_assert(B::rank > 0, "etl_like: solve takes a vector or matrices on the right");
  if constexpr (B::rank == 1) {
    return eval(squeeze<-1>(solve(a, expand_dims<1>(b))));
  } else {
    return detail::solved<detail::solved_t<A, B>>("solve", a, b);
  }
}

/// The inverses. Throws `error` if a matrix is exactly singular.
template <expression E>
tensor<detail::solved_t<E>, E::rank> inv(const E& a) {
  return detail::solved<detail::solved_t<E>>("inv", a, eye<detail::solved_t<E>>(a.extent(-1)));
}

/// The pseudo-inverses, computed in `double`. Singular values up to `rcond` times the greatest count as 0. By default
/// that is `double`'s epsilon times the longer side, and if it is negative, that epsilon alone.
template <expression E>
tensor<detail::solved_t<E>, E::rank> pinv(const E& a, std::optional<double> rcond = {}) {
  const detail::least_squares<detail::solved_t<E>, E> parts("pinv", a, rcond);
  return parts.solutions(detail::adjoint(parts.u));
}

/// The x that brings `matmul(a, x)` nearest to `b`, which is a vector or matrices. `rcond` is as for `pinv`.
template <expression A, expression B>
auto lstsq(const A& a, const B& b, std::optional<double> rcond = {}) {
  static_assert(B::rank > 0, "etl_like: lstsq takes a vector or matrices on the right");
  using type = detail::solved_t<A, B>;
  if constexpr (B::rank == 1) {
    auto found = lstsq(a, expand_dims<1>(b), rcond);
    return lstsq_result<type, A::rank - 1, A::rank>{squeeze<-1>(found.solution), std::move(found.residuals),
                                                    std::move(found.rank), std::move(found.singular_values)};
  } else {
    if (b.extent(-2) != a.extent(-2))
      detail::throw_shape_error("lstsq", "the matrices {} do not fit the right-hand sides {}", a.shape(), b.shape());
    using wide = detail::exact_t<type>;
    const detail::least_squares<type, A> parts("lstsq", a, rcond);
    const auto solution = eval(parts.solutions(matmul(detail::adjoint(parts.u), cast<wide>(b))));
    lstsq_result<type, std::max(A::rank, B::rank), A::rank> found;
    found.solution = solution;
    found.rank = count_nonzero<-1>(parts.counts);
    const bool has_residuals = a.extent(-2) > a.extent(-1) && all(found.rank == a.extent(-1)).item();
    const auto errors = slice<-1>(matmul(cast<wide>(a), solution) - b, 0, has_residuals ? b.extent(-1) : 0);
    found.residuals = sum<-2>(square(abs(errors)));
    found.singular_values = parts.s;
    return found;
  }
}

}  // namespace etl_like::linalg::inline ETL_LIKE_ISA
