// The slopes of the element-wise functions. Several share a formula, with unlike weights, to spare the compiler.
#include "grad/support.hpp"

namespace nn_test {
namespace {

// It takes expressions, or the lanes of a vectorized function. nvcc would warn of expressions under ETL_LIKE_FN.
struct smooth {
  template <class X>
  constexpr auto operator()(X x) const {
    return el::sin(x) + 2 * el::cos(x) + 3 * el::tanh(x) + 5 * el::exp(x) + 7 * el::sigmoid(x) - el::square(x);
  }
};

// Inputs lie in [-2, 2].
TEST_CASE("functions of one operand") {
  check_vjp<1>({{{9}}}, [](auto x) {
    return el::sin(x) + 2 * el::cos(x) + 3 * el::tan(x / 2) + 5 * el::atan(x) + 7 * el::asin(x / 3) + el::acos(x / 4) +
           el::sinh(x) - 2 * el::cosh(x) + 3 * el::tanh(x) + 5 * el::asinh(x) + el::acosh(x + 4) + el::atanh(x / 3);
  });
  check_vjp<1>({{{9}}}, [](auto x) {
    const auto p = x + 3;
    return el::exp(x) + 2 * el::expm1(-x) + 3 * el::log(p) + 5 * el::log1p(p) + 7 * el::log2(p) + 11 * el::log10(p) +
           el::sqrt(p) + 2 * el::rsqrt(p) + 3 * el::cbrt(x) + 5 * el::reciprocal(p) + el::erf(x) + el::sigmoid(x);
  });
  check_vjp<1>({{{9}}}, [](auto x) {
    return el::abs(x) + el::sign(x) * x + el::floor(x) + el::ceil(x) * x + el::round(x) + el::trunc(x) + el::real(x) +
           el::imag(x) + 2 * el::conj(x) + el::cast<int>(x) * x;
  });
}

TEST_CASE("slopes of rank 0, whose operands the C library's functions would take too") {
  check_vjp<1>({{{3}}}, [](auto x) {
    const auto s = el::mean(x);
    return el::sin(s) + el::erf(s) + el::pow(s + 3, s) + el::logaddexp(s, 1);
  });
}

TEST_CASE("special functions, and lgamma's second derivative") {
  check_vjp<1>({{{9}}}, [](auto x) { return el::erfc(x) + el::lgamma(x + 3) + el::lgamma(x / 5 - 1.5); });
  check_vjp<1>({{{9}}}, [](auto x) {
    const auto total = [](auto own) { return el::sum(el::lgamma(own + 3) + el::lgamma(own / 5 - 1.5)); };
    return std::get<0>(el::grad(total, x));
  });
  const auto digamma = el::grad([](auto x) { return el::sum(el::lgamma(x)); }, tensor<double, 1>{1, 0.5});
  check_values(std::get<0>(digamma), {-std::numbers::egamma, -std::numbers::egamma - 2 * std::numbers::ln2}, 1e-15);
}

TEST_CASE("functions of several operands, which broadcast at run time") {
  check_vjp<2, 2>({{{3, 4}, {3, 4}}, {{3, 1}, {1, 4}}, {{1, 1}, {2, 3}}, {{0, 3}, {1, 3}}}, [](auto a, auto b) {
    return a * b - a / (b + 3) + el::pow(a + 3, b) + el::atan2(a, b) + 2 * el::hypot(a, b) + el::logaddexp(a, b);
  });
  check_vjp<1, 1, 0>({{{9}, {9}, {}}}, [](auto a, auto b, auto c) {
    return el::maximum(a, b) + 2 * el::minimum(a, c) + 3 * el::clip(a, b, c) + el::where(a > b, a * c, b) + a % b +
           5 * el::remainder(a, b) + el::floor_divide(a, b) + 7 * el::copysign(a, b) + el::nextafter(a, b);
  });
}

TEST_CASE("gradients have their operands' types") {
  const tensor<float, 1> x{1, 2};
  const tensor<double, 1> y{3, 5};
  const tensor<int, 1> n{2, 4};
  const auto [dx, dy, dn, dc] =
      el::grad([](auto p, auto q, auto k, auto c) { return el::sum(p * q * k) * c; }, x, y, n, 2.0);
  static_assert(std::same_as<el::value_t<decltype(dx)>, float> && std::same_as<el::value_t<decltype(dy)>, double>);
  check_values(dx, {12, 40});
  check_values(dy, {4, 16});
  check_values(dn, {0, 0});
  check_values(dc, {46});
  CHECK_THROWS_WITH_AS(el::vjp(smooth{}, tensor<float, 1>(3), x), "vjp: dy has the shape [3], but needs [2]",
                       el::shape_error);
}

TEST_CASE("the branch that where does not take adds exactly 0") {
  const tensor<double, 1> x{-1, 0, 4, not_a_number};
  const auto root = [](auto p) { return el::where(p > 0, el::sqrt(p) + el::flip(el::log(el::flip(p))), 0); };
  check_values(std::get<0>(el::vjp(root, 1, x)), {0, 0, 0.5, 0});

  const variable<1> leaf = x, apart = el::sqrt(leaf);
  variable<0>(el::sum(el::where(leaf > 0, apart, 0))).backward();
  check_values(leaf.grad(), {0, 0, 0.25, 0});
}

// Newton's method for a square root, which assigns to its lanes.
struct root_of {
  template <class L>
  ETL_LIKE_FN L operator()(L a, L b) const {
    const L target = el::where(a > 0, a + L(1), 1 - a * b * b);
    L guess = el::maximum(b, 1);
    for (int step = 0; step < 3; ++step) guess += (target / guess - guess) * 0.5;
    return guess * smooth{}(b);
  }
};

TEST_CASE("vectorized functions, twice over") {
  const auto f = [](auto a, auto b) { return el::map(el::vectorized(root_of{}), a, b); };
  check_vjp<2, 1>({{{2, 5}, {5}}}, f);
  const auto once = [](auto x) { return el::map(el::vectorized(smooth{}), x); };
  check_vjp<1>({{{5}}}, [=](auto x) { return std::get<0>(el::vjp(once, x, x)); });
}

TEST_CASE("gradients of gradients") {
  const auto slope = [](auto f) { return [=](auto x) { return std::get<0>(el::grad(f, x)); }; };
  const auto quartic = [](auto x) { return el::square(x * x); };
  check_values(slope(slope(slope(quartic)))(tensor<double, 0>(3.0)), {72});
  check_values(slope(slope([](auto x) { return nn::softplus(x); }))(tensor<double, 0>()), {0.25});

  check_vjp<2>({{{3, 4}}}, slope([](auto x) {
                 return el::sum(el::sin(x - el::mean<0>(x)) * el::logsumexp<1>(x, el::keepdims)) +
                        el::var(el::slice<1>(x, 1, 3));
               }));

  // The inner call must take x as a constant, though the outer one differentiates it.
  const auto nested = [](auto x) { return x * std::get<0>(el::grad([&](auto y) { return x * y * y; }, x)); };
  check_values(slope(nested)(tensor<double, 0>(2.0)), {24});
}

struct cube {
  ETL_LIKE_FN double operator()(double x) const { return x * x * x; }
};

TEST_CASE("stop_gradient and custom_vjp") {
  const tensor<double, 1> x{1, 2, 3};
  check_values(std::get<0>(el::vjp([](auto p) { return p * el::stop_gradient(el::map(cube{}, p)); }, 1, x)),
               {1, 8, 27});

  // Its backward pass evaluates what it is given.
  const auto scaled_cube = el::custom_vjp([](auto p, auto s) { return el::map(cube{}, p) * s; },
                                          [](auto dy, auto p, auto s) {
                                            const auto stored = el::eval(dy);
                                            return std::tuple{3 * stored * p * p * s, el::sum(stored * p * p * p)};
                                          });
  const auto f = [=](auto p, auto s) { return el::sin(scaled_cube(p / 2, s)) * p; };
  check_vjp<1, 0>({{{4}, {}}}, f);
  check_recorded<1, 0>({{{4}, {}}}, f);

  const auto wrong = el::custom_vjp([](auto p) { return p; }, [](auto dy, auto) { return el::slice<0>(dy, 0, 1); });
  CHECK_THROWS_WITH_AS(el::vjp(wrong, x, x), "custom_vjp: a gradient has the shape [1], but needs [3]",
                       el::shape_error);
}

}  // namespace
}  // namespace nn_test
