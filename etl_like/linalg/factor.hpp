// Factorisations and determinants.
#pragma once

#include <numbers>

#include "etl_like/linalg/lapack.hpp"

namespace etl_like::linalg {

/// The size of the square factors of `qr` and `svd`, for matrices of m by n.
enum class factors {
  reduced,   ///< Only the first min(m, n) vectors.
  complete,  ///< All of them.
};

/// What `slogdet` returns, for matrices of rank `Rank`.
template <element T, int Rank>
struct slogdet_result {
  tensor<T, Rank - 2> sign;                       ///< Of magnitude 1, or 0 if the matrix is singular.
  tensor<detail::real_t<T>, Rank - 2> logabsdet;  ///< The logarithm of the determinant's magnitude.
};

/// What `qr` returns.
template <element T, int Rank>
struct qr_result {
  tensor<T, Rank> q;  ///< Its columns are orthonormal.
  tensor<T, Rank> r;  ///< Upper triangular.
};

/// What `eigh` returns.
template <element T, int Rank>
struct eigh_result {
  tensor<detail::real_t<T>, Rank - 1> eigenvalues;  ///< In ascending order.
  tensor<T, Rank> eigenvectors;                     ///< A column for each, of length 1.
};

/// What `svd` returns.
template <element T, int Rank>
struct svd_result {
  tensor<T, Rank> u;                      ///< Its columns are the left singular vectors.
  tensor<detail::real_t<T>, Rank - 1> s;  ///< The singular values, in descending order.
  tensor<T, Rank> vh;                     ///< Its rows are the conjugates of the right singular vectors.
};

}  // namespace etl_like::linalg

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class E>
auto determinants(const char* operation, const E& a) {
  using type = solved_t<E>;
  column_major<type, E::rank> work(square_shape(operation, a), a);
  std::pair parts{tensor<exact_t<type>, E::rank - 2>(batch_shape(a)), tensor<double, E::rank - 2>(batch_shape(a))};
  lapack<type>::determinants(work, parts.first.data(), parts.second.data());
  return parts;
}

template <class T, class E>
linalg::svd_result<T, E::rank> singular_values(const char* operation, const E& a, linalg::factors size) {
  const index_t rows = a.extent(-2), columns = a.extent(-1), least = std::min(rows, columns);
  const bool all = size == linalg::factors::complete;
  column_major<T, E::rank> u(batch_shape(a, rows, all ? rows : least)),
      vh(batch_shape(a, all ? columns : least, columns));
  column_major<T, E::rank> work(a.shape(), a);
  tensor<real_t<T>, E::rank - 1> values(batch_shape(a, least));
  lapack<T>::svd(operation, work, u, values.data(), vh);
  return {u.matrices(), std::move(values), vh.matrices()};
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::linalg::inline ETL_LIKE_ISA {

/// The determinants, which are 0 for singular matrices. Only the result itself can overflow.
template <expression E>
tensor<detail::solved_t<E>, E::rank - 2> det(const E& a) {
  auto [values, exponents] = detail::determinants("det", a);
  // In two steps, since 2 to the whole exponent may not fit where the product does.
  const auto half_way = floor(exponents / 2);
  return where(values == 0, values, values * pow(2.0, half_way) * pow(2.0, exponents - half_way));
}

/// The determinants as signs and logarithms, which do not overflow.
template <expression E>
slogdet_result<detail::solved_t<E>, E::rank> slogdet(const E& a) {
  const auto [values, exponents] = detail::determinants("slogdet", a);
  return {sign(values), log(abs(values)) + exponents * std::numbers::ln2};
}

/// The lower triangular L with `a` = L times its conjugate transpose. Only the lower triangle of `a` is read. Throws
/// `error` unless it is positive definite.
template <expression E>
tensor<detail::solved_t<E>, E::rank> cholesky(const E& a) {
  detail::column_major<detail::solved_t<E>, E::rank> work(detail::square_shape("cholesky", a), a);
  detail::lapack<detail::solved_t<E>>::cholesky(work);
  return tril(work.matrices());
}

/// `a` as `matmul(q, r)`.
template <expression E>
qr_result<detail::solved_t<E>, E::rank> qr(const E& a, factors size = factors::reduced) {
  using type = detail::solved_t<E>;
  const index_t rows = a.extent(-2), kept = size == factors::complete ? rows : std::min(rows, a.extent(-1));
  detail::column_major<type, E::rank> q(detail::batch_shape(a, rows, kept)), work(a.shape(), a);
  detail::lapack<type>::qr(work, q);
  return {q.matrices(), triu(slice<-2>(work.matrices(), 0, kept))};
}

/// The eigenvalues and eigenvectors of symmetric or Hermitian matrices, of which only the lower triangle is read.
/// Throws `error` if that holds NaN or an infinity.
template <expression E>
eigh_result<detail::solved_t<E>, E::rank> eigh(const E& a) {
  using type = detail::solved_t<E>;
  detail::column_major<type, E::rank> work(detail::square_shape("eigh", a), tril(a));
  tensor<detail::real_t<type>, E::rank - 1> values(detail::batch_shape(a, a.extent(-1)));
  detail::lapack<type>::eigh(work, values.data());
  return {std::move(values), work.matrices()};
}

/// The singular value decomposition. With `factors::reduced`, `a` is `matmul(u * expand_dims<-2>(s), vh)`. Throws
/// `error` if `a` holds NaN or an infinity.
template <expression E>
svd_result<detail::solved_t<E>, E::rank> svd(const E& a, factors size = factors::complete) {
  return detail::singular_values<detail::solved_t<E>>("svd", a, size);
}

}  // namespace etl_like::linalg::inline ETL_LIKE_ISA
