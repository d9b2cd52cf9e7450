// Gradients through complex numbers. Two real operands are the parts of z, so central differences check PyTorch's
// convention.
#include "grad/support.hpp"

namespace nn_test {
namespace {

constexpr std::complex<double> unit{0, 1};

// Both parts of the result count.
auto on_parts(auto f) {
  return [=](auto re, auto im) { return el::real(f(re + unit * im) * std::complex<double>{1, 2}); };
}

TEST_CASE("complex functions of one operand") {
  const std::vector<std::vector<extents>> cases{{{7}, {7}}, {{1}, {3}}};
  const auto check = [&](auto f) { check_vjp<1, 1>(cases, on_parts(f)); };
  check([](auto z) { return z * z + 2 / (z + 5) + el::exp(z) + 3 * el::conj(z); });
  check([](auto z) { return el::abs(z) + 5 * el::imag(z) + el::real(z) + el::sign(z); });
  check([](auto z) { return el::log(z + 3) + el::sqrt(z + 3) + el::sin(z / 4) + 2 * el::tanh(z / 4); });
  check([](auto z) { return 3 * el::asinh(z / 4) + el::acosh(z / 4 + 2) + 5 * el::atan(z / 4) + el::asin(z / 4); });
  check([](auto z) { return el::pow(z + 3, z / 4) + el::where(el::real(z) > 0, el::square(z), -z); });
}

TEST_CASE("complex reductions, products and views") {
  const std::vector<std::vector<extents>> cases{{{3, 3}, {3, 3}}};
  check_vjp<2, 2>(cases, on_parts([](auto z) {
                    return el::mean<0>(z) + el::norm<0>(z) + el::var<0>(z) + el::stddev<0>(z) + el::dot<0>(z, z) +
                           el::asum(z);
                  }));
  check_recorded<2, 2>(cases, on_parts([](auto z) {
                         return el::matmul(z, el::transpose(z)) + el::cumsum<0>(z) * el::roll<1>(z, 1) +
                                el::take<0>(z, el::arange(3) / 2);
                       }));
}

#if !defined(ETL_LIKE_TEST_GPU)
TEST_CASE("the gradient of a sparse product's dense operand") {
  const auto k = el::arange(9);
  const el::csr_matrix<double> a(4, 3, k * k % 4, k % 3, k - 4);
  check_recorded<2>({{{3, 2}}}, [&](auto x) { return el::matmul(a, x); });
  const el::csr_matrix<std::complex<double>> b(4, 3, k * k % 4, k % 3, k + unit);
  check_vjp<1, 1>({{{3}, {3}}}, on_parts([&](auto z) { return el::matmul(b, z); }));
}

TEST_CASE("a gradient takes a sparse matrix's borrowed values as its forward pass did") {
  const int starts[] = {0, 2, 3}, columns[] = {1, 0, 1};
  double values[] = {1, 2, 3};
  const auto a = el::csr_matrix<double>::borrow(2, 2, starts, columns, values);
  const el::tensor<double, 1> start{1, 10};
  const auto lazy = el::value_and_grad([&](auto x) { return el::sum(el::matmul(a, x)); }, start);
  for (const double last : {3.0, 5.0, 7.0}) {
    const el::variable<double, 1> x(start);
    values[2] = last;
    const el::variable<double, 0> loss = el::sum(el::matmul(a, x));
    check_values(std::get<1>(lazy), {2, 1 + last});
    values[2] = -100;
    loss.backward();
    check_values(x.grad(), {2, 1 + last});
  }
}
#endif

}  // namespace
}  // namespace nn_test
