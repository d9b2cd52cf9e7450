// The element-wise functions whose edges are NumPy's own. test/simd measures the error of the rest.
#include "support/against_numpy.hpp"

using namespace suite;

TEST_CASE("floor division and its remainder follow Python") {
  for (const auto& c : calls("division")) {
    const auto a = laid_out<double, 2>(c[0]), b = laid_out<double, 2>(c[1]);
    const auto [quotient, rest] = el::eval(std::tuple{el::floor_divide(a, b), el::remainder(a, b)});
    const oracle::array quotients = to_array(quotient), rests = to_array(rest);
    for (std::size_t i = 0; i < rests.values.size(); ++i) {
      CHECK_VALUES(vec({quotients.values[i]}), vec({c[2].values[i]}), 1e-12);
      CHECK_VALUES(vec({rests.values[i]}), vec({c[3].values[i]}), 1e-12);
      if (c[2].values[i] == 0) CHECK(std::signbit(quotients.values[i]) == std::signbit(c[2].values[i]));
      if (c[3].values[i] == 0) CHECK(std::signbit(rests.values[i]) == std::signbit(c[3].values[i]));
    }
  }
}

TEST_CASE("logaddexp and the tests of numbers") {
  for (const auto& c : calls("logaddexp")) {
    const auto bounded = [](double x) { return std::isfinite(x) ? std::min(x, 9.0) : x; };
    const oracle::array got = to_array(el::logaddexp(laid_out<double, 2>(c[0]), laid_out<double, 2>(c[1])));
    CHECK_VALUES(apply(bounded, got), apply(bounded, c[2]), 1e-11);
  }
  for (const auto& c : calls("tests")) {
    const auto x = from_array<float, 1>(c[0]);
    CHECK_VALUES(el::isfinite(x), c[1]);
    CHECK_VALUES(el::signbit(x), c[2]);
  }
}

TEST_CASE_TEMPLATE("bits and floor division of integers", T, std::int8_t, std::uint8_t) {
  for (const auto& c : calls(std::is_signed_v<T> ? "bits_int8" : "bits_uint8")) {
    const auto a = laid_out<T, 2>(c[0]), b = laid_out<T, 2>(c[1]);
    CHECK_VALUES(a & b, c[2]);
    CHECK_VALUES(a | b, c[3]);
    CHECK_VALUES(a ^ b, c[4]);
    CHECK_VALUES(~a, c[5]);
    CHECK_VALUES(a << b, c[6]);
    CHECK_VALUES(a >> b, c[7]);
    CHECK_VALUES(el::floor_divide(a, b), c[8]);
    CHECK_VALUES(el::remainder(a, b), c[9]);
  }
}

TEST_CASE("on bool the bitwise operators are logical, and wide shifts keep their sign") {
  const tensor<std::int64_t, 1> x{-5, 0, 2, 7};
  static_assert(std::same_as<el::value_t<decltype(~(x > 0) ^ (x < 3))>, bool>);
  CHECK_VALUES(((x > 0) & (x < 3)) | ~(x >= 0), vec({1, 0, 1, 0}));
  CHECK_VALUES(el::logical_xor(x, x > 0), vec({1, 0, 0, 0}));
  tensor<std::int64_t, 1> y = x;
  y <<= 40;
  CHECK_VALUES(y >> (x * 20), vec({-1, 0, 2, 0}));
}

TEST_CASE("the neighbours of a 16-bit float are its own") {
  const tensor<el::half, 1> x{1.F, -2.F, 0.F, inf};
  CHECK_VALUES(el::nextafter(x, 0.5), vec({1 - 0x1p-11, -2 + 0x1p-10, 0x1p-24, 65504}));
}

TEST_CASE("the logarithm, inverse hyperbolics and reciprocal of complex numbers") {
  for (const auto& c : calls("complex")) {
    const tensor<std::complex<double>, 1> z =
        from_array<double, 1>(c[0]) + from_array<double, 1>(c[1]) * std::complex<double>(0, 1);
    const auto all = el::eval(el::stack(el::log10(z), el::asinh(z), el::acosh(z), el::atanh(z), el::reciprocal(z)));
    CHECK_VALUES(el::real(all), c[2], 1e-12);
    CHECK_VALUES(el::imag(all), c[3], 1e-12);
  }
}
