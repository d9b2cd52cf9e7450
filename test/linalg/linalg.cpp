// Against NumPy where the answer is unique, and by multiplying the factors back where it is not.
#include "etl_like/linalg.hpp"

#include "support/against_numpy.hpp"
#include "support/fork.hpp"
#include "support/skip.hpp"

using namespace suite;

namespace la = el::linalg;

TEST_CASE_TEMPLATE("square systems", T, float, double) {
  const double tolerance = sizeof(T) == 4 ? 1e-4 : 1e-11;
  for (const auto& c : calls("square")) {
    const auto a = laid_out<T, 3>(c[0]);
    CHECK_VALUES(la::solve(a, laid_out<T, 2>(c[1])), c[2], tolerance);
    CHECK_VALUES(la::inv(a), c[3], tolerance);
    CHECK_VALUES(la::det(a), c[4], tolerance);
    const auto [sign, logarithm] = la::slogdet(el::eval(-a));
    CHECK_VALUES(sign, c[5]);
    CHECK_VALUES(logarithm, c[6], tolerance);
    const tensor<T, 3> gram = el::matmul(a, el::matrix_transpose(a));
    CHECK_VALUES(la::cholesky(gram), c[7], tolerance);
    CHECK_VALUES(la::eigh(gram).eigenvalues, c[8], tolerance);
  }
}

TEST_CASE("least squares, of full rank and not") {
  for (const auto& c : calls("least_squares")) {
    const auto a = laid_out<double, 2>(c[0]), b = laid_out<double, 2>(c[1]);
    CHECK_VALUES(la::pinv(a), c[2], 1e-11);
    const auto [solution, residuals, rank, values] = la::lstsq(a, b);
    CHECK_VALUES(solution, c[3], 1e-11);
    CHECK_VALUES(residuals, c[4], 1e-11);
    CHECK_VALUES(rank, c[5]);
    CHECK_VALUES(values, c[6], 1e-11);
    CHECK_VALUES(la::lstsq(a, b(el::range{}, 0)).solution, to_array(solution(el::range{}, 0)), 1e-11);
  }
}

TEST_CASE("factors multiply back, and are orthonormal") {
  using number = std::complex<double>;
  using batch = tensor<number, 3>;
  const auto adjoint = [](const batch& x) { return batch(el::conj(el::matrix_transpose(x))); };
  const auto times = [](const batch& x, const batch& y) { return batch(el::matmul(x, y)); };
  const auto near = [](const batch& x, const batch& y) { return x.shape() == y.shape() && el::allclose(x, y); };
  const auto is_orthonormal = [&](const batch& x) {
    return near(times(adjoint(x), x), el::broadcast_to(el::eye<number>(x.extent(2)), 2, x.extent(2), x.extent(2)));
  };
  for (const auto& [rows, columns] : {std::pair{5, 3}, {3, 5}, {4, 4}, {0, 2}, {2, 0}}) {
    const auto parts = el::eval(el::normal<double>(el::seed{rows}, 2, 2, rows, columns));
    const batch a = parts[0] + parts[1] * number(0, 1);
    const index_t least = std::min(rows, columns);
    for (const auto size : {la::factors::reduced, la::factors::complete}) {
      const auto [q, r] = la::qr(a, size);
      CHECK(q.extent(2) == (size == la::factors::complete ? rows : least));
      CHECK((is_orthonormal(q) && near(times(q, r), a) && near(r, el::triu(r))));
      const auto [u, s, vh] = la::svd(a, size);
      CHECK(vh.extent(1) == (size == la::factors::complete ? columns : least));
      CHECK((is_orthonormal(u) && is_orthonormal(adjoint(vh))));
      CHECK(near(times(el::slice<2>(u, 0, least) * el::expand_dims<1>(s), el::slice<1>(vh, 0, least)), a));
    }
    const batch gram = times(a, adjoint(a));
    const auto [values, vectors] = la::eigh(gram);
    CHECK((is_orthonormal(vectors) && near(times(vectors * el::expand_dims<1>(values), adjoint(vectors)), gram)));
    CHECK(near(times(times(a, la::pinv(a)), a), a));
  }
}

TEST_CASE("integers are solved in double, and a determinant overflows only if it must") {
  const tensor<int, 2> a{{2, 1}, {1, 3}};
  CHECK_VALUES(la::solve(a, tensor<int, 1>{1, 2}), vec({0.2, 0.6}), 1e-15);
  CHECK(la::det(el::eval(el::eye<double>(4) * tensor<double, 1>{1e200, 1e200, 1e-300, 1e-100})).item() ==
        doctest::Approx(1));
  CHECK(la::det(tensor<double, 2>{{1, 2}, {2, 4}}).item() == 0);
}

TEST_CASE("what cannot be solved says why") {
  tensor<double, 3> a{{{1, 0}, {0, 1}}, {{1, 2}, {2, 4}}};
  CHECK_THROWS_WITH_AS(la::inv(a), "inv: matrix 1 of the batch is singular", la::error);
  CHECK_THROWS_WITH_AS(la::cholesky(a), "cholesky: matrix 1 of the batch is not positive definite", la::error);
  CHECK_THROWS_WITH_AS(la::det(tensor<double, 2>(2, 3)), "det: the matrices of [2, 3] are not square", el::shape_error);
  CHECK_THROWS_AS(la::solve(a, tensor<double, 2>(3, 1)), el::shape_error);
  a(0, 1, 0) = oracle::nan;
  CHECK_THROWS_WITH_AS(la::pinv(a[0]), "pinv: the matrix holds NaN or an infinity", la::error);
  CHECK_THROWS_AS(la::eigh(a), la::error);
  CHECK_THROWS_WITH_AS(la::cholesky(a), doctest::Contains("matrix 0"), la::error);
}

TEST_CASE("a line through floats is fitted as NumPy fits it, in double") {
  const auto check_fit = [](const tensor<float, 1>& x, double intercept, double slope) {
    const tensor<float, 2> a = el::stack<1>(el::ones_like(x), x);
    const tensor<float, 1> y = intercept + slope * x;
    const auto found = la::lstsq(a, y);
    static_assert(std::same_as<decltype(found.solution), tensor<float, 1>>);
    CHECK_VALUES(found.solution, vec({intercept, slope}), 1e-6);
    CHECK_VALUES(found.rank, 2);
    CHECK_VALUES(el::matmul(la::pinv(a), y), vec({intercept, slope}), 1e-3);
  };
  check_fit(el::arange(100000) % 200, 5, 2);
  check_fit(el::arange(1990, 2020), -985, 0.5);
}

TEST_CASE("a singular value of 0 never counts, and a tiny one does not overflow") {
  const tensor<float, 2> a{{2, 0}, {0, 0}};
  CHECK_VALUES(la::lstsq(a, tensor<float, 1>{4, 1}, -1).solution, vec({2, 0}));
  CHECK_VALUES(la::pinv(a, -1), shaped({2, 2}, {0.5, 0, 0, 0}));
  CHECK_VALUES(la::lstsq(tensor<double, 2>{{1e-310}}, tensor<double, 1>{2e-310}).solution, vec({2}), 1e-9);
}

TEST_CASE("a workspace too large for a float to count exactly") {
  CHECK(el::all(la::eigh(el::eye<float>(2895)).eigenvalues == 1).item());
}

TEST_CASE("a fork leaves a thread that is solving to finish" * doctest::test_suite("process")) {
  if (is_sanitized) return skip("AddressSanitizer's allocator may be locked at a fork");
  const tensor<double, 2> a = 2 * el::eye<double>(300);
  CHECK(succeeds_in_children(25, [&] { return la::inv(a)(299, 299) == 0.5; }));
}
