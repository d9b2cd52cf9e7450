// The solvers of operands that are being differentiated. Each is an external operation that runs the plain function.
#pragma once

#include "etl_like/linalg/solve.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// A variable, as the plain function gives a tensor. Inside `vjp` it has to stay a formula.
template <class E>
auto solver_result(const E& e) {
  static_assert(home_of<E>::is_host, "etl_like: linalg runs on the host; copy the operand with gpu::to_host");
  if constexpr (is_in_vjp<E>) {
    return e;
  } else {
    return eval(e);
  }
}

// Function has a static `of(views...)`, which gives a tensor, and may have `gradient`.
template <class Function>
struct solver_op : external_op, Function {
  static constexpr bool checks = true;

  void operator()(const auto& out, const auto&... operands) const { out.assign(Function::of(operands...)); }
};

template <class Function, class Shape, class First, class... Rest>
auto solver_node(const char* operation, const Shape& shape, const First& first, const Rest&... rest) {
  using type = solved_t<First, Rest...>;
  return make_external<type>(operation, shape, solver_op<Function>{}, cast<type>(first), cast<type>(rest)...);
}

struct solve_function;

// As `solved`.
template <class A, class B>
auto solution_node(const char* operation, const A& a, const B& b) {
  const auto [of_a, of_b] = system_shapes(operation, a, b);
  return solver_node<solve_function>(operation, of_b, broadcast_to(a, of_a), broadcast_to(b, of_b));
}

template <class A>
auto inverse_node(const char* operation, const A& a) {
  return solution_node(operation, a, eye<solved_t<A>>(a.extent(-1)));
}

struct solve_function {
  static auto of(const auto& a, const auto& b) { return linalg::solve(a, b); }

  template <int I>
  static auto gradient(const auto& g, const auto& x, const auto& a, const auto&) {
    auto of_b = solution_node("solve", matrix_transpose(a), g);
    if constexpr (I == 0) {
      return -matmul(of_b, matrix_transpose(x));
    } else {
      return of_b;
    }
  }
};

template <class E>
auto for_each_matrix(const E& numbers) {
  return expand_dims<-1>(expand_dims<-1>(numbers));
}

// The gradient of a determinant. A singular matrix has one too, though it has no inverse.
struct cofactor_function {
  template <class A>
  static tensor<value_t<A>, A::rank> of(const A& a) {
    const auto whole = linalg::det(a);
    if (all(whole != 0 && !isinf(whole)).item()) return for_each_matrix(whole) * matrix_transpose(linalg::inv(a));
    const auto [u, s, vh] = linalg::svd(cast<double>(a));
    const auto others = prod<-1>(where(eye<bool>(a.extent(-1)), 1, expand_dims<-2>(s)));
    return for_each_matrix(sign(linalg::det(u) * linalg::det(vh))) * matmul(u * expand_dims<-2>(others), vh);
  }
};

struct det_function {
  static auto of(const auto& a) { return linalg::det(a); }

  template <int>
  static auto gradient(const auto& g, const auto&, const auto& a) {
    return for_each_matrix(g) * solver_node<cofactor_function>("det", a.shape(), a);
  }
};

struct logabsdet_function {
  static auto of(const auto& a) { return linalg::slogdet(a).logabsdet; }

  template <int>
  static auto gradient(const auto& g, const auto&, const auto& a) {
    return for_each_matrix(g) * matrix_transpose(inverse_node("slogdet", a));
  }
};

// This and the next take their matrices as symmetric, and so give a symmetric gradient, as PyTorch does.
struct cholesky_function {
  static auto of(const auto& a) { return linalg::cholesky(a); }

  template <int>
  static auto gradient(const auto& g, const auto& lower, const auto&) {
    const auto upper = matrix_transpose(lower);
    const auto product = matmul(upper, tril(g));
    const auto inner = (tril(product) + matrix_transpose(tril(product, -1))) / 2;
    return solution_node("cholesky", upper, matrix_transpose(solution_node("cholesky", upper, inner)));
  }
};

// The result has a row of the eigenvalues above the eigenvectors.
struct eigh_function {
  static auto of(const auto& a) {
    const auto [values, vectors] = linalg::eigh(a);
    return eval(concatenate<-2>(expand_dims<-2>(values), vectors));
  }

  static auto values_in(const auto& both) { return slice<-2>(both, 0, 1); }
  static auto vectors_in(const auto& both) { return slice<-2>(both, 1, both.extent(-2)); }

  // Equal eigenvalues do no harm unless the loss tells their vectors apart.
  template <int>
  static auto gradient(const auto& g, const auto& both, const auto& a) {
    const auto vectors = vectors_in(both);
    const auto turns = matmul(matrix_transpose(vectors), vectors_in(g));
    const auto gaps = values_in(both) - matrix_transpose(values_in(both));
    const auto same = eye<bool>(a.extent(-1));
    const auto inner = where(same, values_in(g), chain(turns - matrix_transpose(turns), 0.5 / where(same, 1, gaps)));
    return matmul(matmul(vectors, inner), matrix_transpose(vectors));
  }
};

template <class Sign, class Logarithm>
struct derived_slogdet {
  Sign sign;
  Logarithm logabsdet;
};

template <class Values, class Vectors>
struct derived_eigh {
  Values eigenvalues;
  Vectors eigenvectors;
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::linalg::inline ETL_LIKE_ISA {

/// @name With gradients
/// Of variables these give variables, and inside `vjp` formulas. The gradients of `cholesky` and `eigh` are symmetric.
/// @{
template <expression A, expression B>
  requires detail::carries_gradient<A> || detail::carries_gradient<B>
auto solve(const A& a, const B& b) {
  static_assert(B::rank > 0, "etl_like: solve takes a vector or matrices on the right");
  if constexpr (B::rank == 1) {
    return detail::solver_result(squeeze<-1>(detail::solution_node("solve", a, expand_dims<1>(b))));
  } else {
    return detail::solver_result(detail::solution_node("solve", a, b));
  }
}

template <expression E>
  requires detail::carries_gradient<E>
auto inv(const E& a) {
  return detail::solver_result(detail::inverse_node("inv", a));
}

template <expression E>
  requires detail::carries_gradient<E>
auto det(const E& a) {
  detail::square_shape("det", a);
  return detail::solver_result(detail::solver_node<detail::det_function>("det", detail::batch_shape(a), a));
}

template <expression E>
  requires detail::carries_gradient<E>
auto slogdet(const E& a) {
  auto sign = slogdet(detail::stopped(a)).sign;
  auto logarithm = detail::solver_result(detail::solver_node<detail::logabsdet_function>("slogdet", sign.shape(), a));
  return detail::derived_slogdet<decltype(sign), decltype(logarithm)>{std::move(sign), std::move(logarithm)};
}

template <expression E>
  requires detail::carries_gradient<E>
auto cholesky(const E& a) {
  return detail::solver_result(
      detail::solver_node<detail::cholesky_function>("cholesky", detail::square_shape("cholesky", a), a));
}

template <expression E>
  requires detail::carries_gradient<E>
auto eigh(const E& a) {
  using function = detail::eigh_function;
  auto shape = detail::square_shape("eigh", a);
  ++shape.end()[-2];
  const auto both = detail::solver_result(detail::solver_node<function>("eigh", shape, a));
  auto values = detail::solver_result(squeeze<-2>(function::values_in(both)));
  auto vectors = detail::solver_result(function::vectors_in(both));
  return detail::derived_eigh<decltype(values), decltype(vectors)>{std::move(values), std::move(vectors)};
}
/// @}

}  // namespace etl_like::linalg::inline ETL_LIKE_ISA
