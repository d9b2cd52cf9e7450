// The compiled calls of LAPACK, and the copies that give it its layout.
#pragma once

#include "etl_like/etl_like.hpp"

/// Solvers and factorisations, as in `numpy.linalg`. The last two axes are matrices, and the others a batch. Each is
/// computed at once, on the host. Integers give `double`, and 16-bit floats `float`.
namespace etl_like::linalg {

/// A matrix that is singular or not positive definite, or for which an iteration did not converge. The message says
/// which of a batch it is.
struct error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace etl_like::linalg

namespace etl_like::detail {

// Dense column-major matrices, end to end.
template <class T>
struct lapack_batch {
  T* data;
  index_t count, rows, columns;

  T* operator[](index_t number) const { return data + number * rows * columns; }
};

// For float, double and their complex types. Each call overwrites `a`.
template <class T>
struct lapack {
  using batch = lapack_batch<T>;

  // `b` becomes the solutions.
  static void solve(const char* operation, batch a, batch b);
  // Each determinant is its mantissa times 2 to its exponent.
  static void determinants(batch a, exact_t<T>* mantissas, double* exponents);
  // These two read the lower triangle, and leave their result in `a`.
  static void cholesky(batch a);
  static void eigh(batch a, real_t<T>* values);
  // `a` gets R in its upper triangle.
  static void qr(batch a, batch q);
  static void svd(const char* operation, batch a, batch u, real_t<T>* values, batch vh);
};

inline namespace ETL_LIKE_ISA {

template <class... Es>
using solved_t = statistic_t<scalar_node<common_t<Es...>>>;

// Matrices as LAPACK wants them, which are their transposes in row-major order.
template <class T, int Rank>
class column_major {
 public:
  explicit column_major(const shape_t<Rank>& shape) : transposed_(swapped(shape)) {}

  template <expression E>
  column_major(const shape_t<Rank>& shape, const E& source) : transposed_(uninitialized, swapped(shape)) {
    static_assert(home_of<E>::is_host, "etl_like: linalg runs on the host; copy the operand with gpu::to_host");
    if constexpr (home_of<E>::is_host) matrix_transpose(transposed_) = source;
  }

  auto matrices() const { return matrix_transpose(transposed_); }

  operator lapack_batch<T>() {
    return {transposed_.data(), checked_count("linalg", extents_ref(transposed_.shape()).first(Rank - 2)),
            transposed_.extent(-1), transposed_.extent(-2)};
  }

 private:
  static shape_t<Rank> swapped(shape_t<Rank> shape) {
    std::swap(shape[Rank - 2], shape[Rank - 1]);
    return shape;
  }

  tensor<T, Rank> transposed_;
};

// The batch's shape, followed by these extents.
template <class E, class... Extents>
auto batch_shape(const E& a, Extents... extents) {
  static_assert(E::rank >= 2, "etl_like: linalg takes matrices, or batches of them; use expand_dims");
  shape_t<E::rank - 2 + sizeof...(Extents)> shape{};
  std::ranges::copy(make_shape(extents...), std::copy_n(a.shape().begin(), E::rank - 2, shape.begin()));
  return shape;
}

template <class E>
auto square_shape(const char* operation, const E& a) {
  const auto shape = batch_shape(a, a.extent(-1), a.extent(-1));
  if (shape != a.shape()) throw_shape_error(operation, "the matrices of {} are not square", a.shape());
  return shape;
}

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like::detail
