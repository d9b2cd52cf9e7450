// The gradients of linalg's solvers.
#include "etl_like/linalg.hpp"
#include "grad/support.hpp"

namespace nn_test {
namespace {

namespace linalg = el::linalg;

TEST_CASE("solve, inv, det and slogdet") {
  check_recorded<3, 2>({{{2, 3, 3}, {3, 2}}}, FUNCTION(linalg::solve));
  check_vjp<2, 1>({{{3, 3}, {3}}}, FUNCTION(linalg::solve));
  check_recorded<3>({{{2, 3, 3}}}, [](const auto& a) {
    const auto [sign, logarithm] = linalg::slogdet(a);
    return el::eval(el::sum<1, 2>(linalg::inv(a)) + linalg::det(a) + sign * logarithm);
  });

  const variable<2> w{{2}};
  const variable<1> x = linalg::solve(w, tensor<double, 1>{1});
  el::sum(x).backward();
  check_values(w.grad(), {-0.25});
  CHECK_THROWS_AS(linalg::inv(w * 0), linalg::error);
}

TEST_CASE("a singular matrix's determinant has a gradient") {
  const variable<3> a{{{1, 2}, {2, 4}}, {{0, 1}, {3, 0}}};
  el::sum(linalg::det(a)).backward();
  check_values(a.grad(), {4, -2, -2, 1, 0, -3, -1, 0}, 1e-12);
}

TEST_CASE("cholesky and eigh give PyTorch's gradients") {
  const auto check = [](const char* name, const auto& f) {
    check_against_pytorch(name, erased<double, 3>(f, recorded(f), std::make_index_sequence<1>{}), {{2, 3, 3}}, 1e-10);
  };
  check("cholesky", [](const auto& a) { return linalg::cholesky(a + 8 * el::eye<double>(3)); });
  check("eigenvalues", [](const auto& a) { return linalg::eigh(a).eigenvalues; });
  check("eigenvectors", [](const auto& a) { return el::square(linalg::eigh(a).eigenvectors); });

  const variable<2> same = el::eye<double>(2);
  el::sum(linalg::eigh(same).eigenvalues).backward();
  check_values(same.grad(), {1, 0, 0, 1}, 1e-12);
}

}  // namespace
}  // namespace nn_test
