// Every operator and element-wise function, on each back end, against the standard library.
#include "support/checks.hpp"

using namespace suite;

namespace {

// Long enough for a main loop and a partial vector.
constexpr index_t length = 77;

oracle::array spread(double low, double high) { return counting({length}) * ((high - low) / (length - 1)) + low; }

// One kernel serves a whole family, which is chosen by the row.
template <class... Es>
auto rows_of(const Es&... rows) {
  const auto row = el::expand_dims<1>(el::arange<std::int32_t>(sizeof...(Es)));
  const auto choose = [&](const auto& self, int number, const auto& first, const auto&... rest) {
    if constexpr (sizeof...(rest) == 0) {
      return first;
    } else {
      return el::where(row == number, first, self(self, number + 1, rest...));
    }
  };
  return to_array(choose(choose, 0, rows...));
}

oracle::array row(const oracle::array& table, index_t number) {
  const auto first = table.values.begin() + number * table.shape[1];
  return vec({first, first + table.shape[1]});
}

}  // namespace

#define CHECK_FUNCTION(name, x, plain) \
  CHECK_VALUES(el::name(x), oracle::apply([](double v) -> double { return plain; }, to_array(x)), 1e-6)

TEST_CASE("roots, exponentials and logarithms") {
  const auto x = from_array<float, 1>(spread(0.05, 9));
  CHECK_FUNCTION(sqrt, x, std::sqrt(v));
  CHECK_FUNCTION(rsqrt, x, 1 / std::sqrt(v));
  CHECK_FUNCTION(cbrt, x, std::cbrt(v));
  CHECK_FUNCTION(exp, x, std::exp(v));
  CHECK_FUNCTION(expm1, x, std::expm1(v));
  CHECK_FUNCTION(log, x, std::log(v));
  CHECK_FUNCTION(log1p, x, std::log1p(v));
  CHECK_FUNCTION(log2, x, std::log2(v));
  CHECK_VALUES(el::pow(x, 2.5), oracle::apply([](double v) { return std::pow(v, 2.5); }, to_array(x)), 1e-6);
}

TEST_CASE("trigonometry and S-shaped functions") {
  const auto x = from_array<float, 1>(spread(-1, 1));
  CHECK_FUNCTION(sin, x, std::sin(v));
  CHECK_FUNCTION(cos, x, std::cos(v));
  CHECK_FUNCTION(tan, x, std::tan(v));
  CHECK_FUNCTION(asin, x, std::asin(v));
  CHECK_FUNCTION(acos, x, std::acos(v));
  CHECK_FUNCTION(atan, x, std::atan(v));
  CHECK_FUNCTION(sinh, x, std::sinh(v));
  CHECK_FUNCTION(cosh, x, std::cosh(v));
  CHECK_FUNCTION(tanh, x, std::tanh(v));
  CHECK_FUNCTION(erf, x, std::erf(v));
  CHECK_FUNCTION(sigmoid, x, 1 / (1 + std::exp(-v)));
}

TEST_CASE("signs and rounding, with ties to even") {
  const tensor<float, 1> x{-2.5F, -1.5F, -0.25F, 0, 0.5F, 1.5F, 2.5F, 1e10F, -inf, suite::nan};
  CHECK_FUNCTION(abs, x, std::abs(v));
  CHECK_FUNCTION(square, x, v * v);
  CHECK_FUNCTION(floor, x, std::floor(v));
  CHECK_FUNCTION(ceil, x, std::ceil(v));
  CHECK_FUNCTION(isnan, x, std::isnan(v));
  CHECK_FUNCTION(isinf, x, std::isinf(v));
  CHECK_VALUES(el::sign(x), vec({-1, -1, -1, 0, 1, 1, 1, 1, -1, oracle::nan}));
  CHECK_VALUES(el::round(x), vec({-2, -2, 0, 0, 0, 2, 2, 1e10, -inf, oracle::nan}));
}

TEST_CASE("minimum, maximum and clip propagate NaN from either side") {
  const tensor<float, 1> a{1, 5, suite::nan, 2}, b{3, 4, 0, suite::nan};
  CHECK_VALUES(el::minimum(a, b), vec({1, 4, oracle::nan, oracle::nan}));
  CHECK_VALUES(el::maximum(a, b), vec({3, 5, oracle::nan, oracle::nan}));
  CHECK_VALUES(el::clip(a, 1.5, 4), vec({1.5, 4, oracle::nan, 2}));
}

TEST_CASE("arithmetic broadcasts, and has assigning forms") {
  const oracle::array p = counting({3, 1}, 1), q = counting({length}, 2);
  const auto a = from_array<double, 2>(p);
  const auto b = from_array<double, 1>(q);
  tensor<double, 2> y = (-a + 2) * b - +b / a;
  const oracle::array wanted = (2 - p) * q - q / p;
  CHECK_VALUES(y, wanted, 1e-14);
  (((y += a) *= b) -= 1) /= 4;
  CHECK_VALUES(y, ((wanted + p) * q - 1) / 4, 1e-13);
}

TEST_CASE("comparisons, logic and where") {
  const tensor<float, 1> a{1, 2, 3, suite::nan}, b{2, 2, 2, 2};
  CHECK_VALUES(rows_of(a == b, a != b, (a < b), a <= b, (a > b), a >= b, a > 1 && a < 3, a < 2 || a > 2, !(a - b)),
               shaped({9, 4}, {0, 1, 0, 0, 1, 0, 1, 1, 1, 0, 0, 0, 1, 1, 0, 0, 0, 0,
                               1, 0, 0, 1, 1, 0, 0, 1, 0, 0, 1, 0, 1, 0, 0, 1, 0, 0}));
  CHECK_VALUES(el::where(a > 2, a, 0.5F * b), vec({1, 1, 3, 1}));
  CHECK(el::allclose(b, b + 1e-6F));
  CHECK_FALSE(el::allclose(b, b + 1e-4F));
  CHECK_FALSE(el::allclose(a, a + 1e-6F));  // NaN is close to nothing
}

TEST_CASE("integers wrap, and no division signals") {
  constexpr std::int32_t least = std::numeric_limits<std::int32_t>::min();
  const tensor<std::int32_t, 1> a{least, 7, -7, 7, least + 1}, b{-1, 2, 2, 0, -2};
  const oracle::array table = rows_of(a / b, a % b, a + b, a * b, el::abs(a), el::pow(b, 3));
  CHECK_VALUES(row(table, 0), vec({least, 3, -3, 0, 1073741823}));
  CHECK_VALUES(row(table, 1), vec({0, 1, -1, 0, -1}));
  CHECK_VALUES(row(table, 2), vec({2147483647, 9, -5, 7, 2147483647}));
  CHECK_VALUES(row(table, 3), vec({least, 14, -14, 0, -2}));
  CHECK_VALUES(row(table, 4), vec({least, 7, 7, 7, 2147483647}));
  CHECK_VALUES(row(table, 5), vec({-1, 8, 8, 0, -8}));
}

TEST_CASE("integers compare by value") {
  const tensor<std::uint8_t, 1> bytes{0, 200, 255};
  CHECK_VALUES(bytes < 256 && bytes > -1, vec({1, 1, 1}));
  CHECK_VALUES(bytes + bytes, vec({0, 144, 254}));
  CHECK_THROWS(bytes + 256);
  const tensor<std::uint64_t, 1> huge{~0ULL, 0, 5};
  const tensor<std::int64_t, 1> signs{-1, -1, 6};
  CHECK_VALUES(huge > signs, vec({1, 1, 0}));
}

TEST_CASE("cast truncates and saturate_cast rounds") {
  const tensor<float, 1> x{-300, -1.5F, 0.5F, 2.5F, 3.5F, 127.6F, 1e20F, suite::nan};
  CHECK_VALUES(el::cast<std::int32_t>(x), vec({-300, -1, 0, 2, 3, 127, 2147483647, 0}));
  CHECK_VALUES(el::saturate_cast<std::int8_t>(x), vec({-128, -2, 0, 2, 4, 127, 127, 0}));
  CHECK_VALUES(el::saturate_cast<std::uint8_t>(tensor<std::int16_t, 1>{-5, 7, 300}), vec({0, 7, 255}));
}

TEST_CASE("16-bit floats round after each operation") {
  const tensor<el::half, 1> h{2048, 1, 65504};
  CHECK_VALUES(h + 1 + 1, vec({2048, 3, 65504}));
  CHECK_VALUES(h + h, vec({4096, 2, inf}));
  const tensor<el::bfloat16, 1> b{256, 1, -3};
  CHECK_VALUES(b + 1 + 1, vec({256, 3, -1}));
  CHECK_VALUES(b + h, vec({2304, 2, 65501}));
}

TEST_CASE("complex numbers") {
  using z = std::complex<float>;
  const tensor<z, 1> a{z(3, 4), z(0, -2)}, b{z(1, -1), z(0, 1)};
  const oracle::array table = rows_of(el::real(a * b), el::imag(el::conj(a) / b), el::abs(a), el::imag(el::sqrt(a)));
  CHECK_VALUES(table, shaped({4, 2}, {7, 2, -0.5, 0, 5, 2, 1, -1}), 1e-6);
  CHECK(fetch(a * z(0, 1) + 1)(0) == z(-3, 3));
}
