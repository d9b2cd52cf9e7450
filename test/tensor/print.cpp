// Printing. On a fresh stream, each text is what NumPy 2.4 prints for the same array.
#include <iomanip>
#include <sstream>

#include "support/checks.hpp"

using namespace suite;

namespace {

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

}  // namespace

TEST_CASE("tensors, views and expressions print as in NumPy") {
  CHECK(text(tensor<float, 2>{{1, 2.5F, 3}, {-4, 5, 6}}) ==
        "[[ 1.   2.5  3. ]\n"
        " [-4.   5.   6. ]]");
  CHECK(text(tensor<float, 1>{0.1F, 1.F / 3, inf, -inf, suite::nan}) ==
        "[0.1        0.33333334        inf       -inf        nan]");
  CHECK(text(tensor<float, 1>{1e-5F, 1, 123.5F}) == "[1.000e-05 1.000e+00 1.235e+02]");
  CHECK(text(tensor<float, 1>{1e6F, 2e6F}) == "[1.e+06 2.e+06]");
  CHECK(text(tensor<double, 1>{1e7, 2e7}) == "[10000000. 20000000.]");
  CHECK(text(tensor<double, 1>{1.0 / 3, -2.0 / 3, 0}) == "[ 0.33333333 -0.66666667  0.        ]");
  CHECK(text(tensor<double, 1>{1e100, -1.5, oracle::nan}) == "[ 1.0e+100 -1.5e+000       nan]");
  CHECK(text(tensor<double, 1>{-0.0, 1000}) == "[  -0. 1000.]");
  CHECK(text(tensor<el::half, 1>{0.1, 2.5, 33.3}) == "[ 0.1  2.5 33.3]");
  CHECK(text(tensor<bool, 1>{true, false}) == "[ True False]");
  CHECK(text(tensor<bool, 1>{true, true}) == "[ True  True]");
  CHECK(text(tensor<std::int8_t, 1>{-128, 65, 0}) == "[-128   65    0]");
  CHECK(text(tensor<std::complex<double>, 1>{{1, -2}, {0.5, 10.25}}) == "[1.  -2.j   0.5+10.25j]");
  CHECK(text(tensor<float, 2>(3, 0)) == "[]");
  CHECK(text(tensor<float, 0>{2.F}) == "2.0");
  CHECK(text(tensor<float, 0>{1e6F}) == "1e+06");
  CHECK(text(tensor<el::half, 1>{1000}) == "[1.e+03]");
  CHECK(text(tensor<double, 0>{1e-7}) == "1e-07");
  CHECK(text(tensor<std::complex<double>, 0>{std::complex<double>(1, -2)}) == "(1-2j)");
  CHECK(text(from_array<std::int32_t, 3>(counting({2, 2, 3}))) ==
        "[[[ 0  1  2]\n"
        "  [ 3  4  5]]\n"
        "\n"
        " [[ 6  7  8]\n"
        "  [ 9 10 11]]]");
  CHECK(text(from_array<std::int32_t, 1>(counting({40}))) ==
        "[ 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22 23\n"
        " 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39]");
  CHECK(text(from_array<double, 2>(counting({2, 12}) / 8)) ==
        "[[0.    0.125 0.25  0.375 0.5   0.625 0.75  0.875 1.    1.125 1.25  1.375]\n"
        " [1.5   1.625 1.75  1.875 2.    2.125 2.25  2.375 2.5   2.625 2.75  2.875]]");
  CHECK(text(el::arange(1001)) == "[   0    1    2 ...  998  999 1000]");
  CHECK(text(el::transpose(from_array<std::int32_t, 2>(counting({40, 30})))) ==
        "[[   0   30   60 ... 1110 1140 1170]\n"
        " [   1   31   61 ... 1111 1141 1171]\n"
        " [   2   32   62 ... 1112 1142 1172]\n"
        " ...\n"
        " [  27   57   87 ... 1137 1167 1197]\n"
        " [  28   58   88 ... 1138 1168 1198]\n"
        " [  29   59   89 ... 1139 1169 1199]]");
  CHECK(text(from_array<std::int32_t, 3>(counting({200, 1, 7}))) ==
        "[[[   0    1    2 ...    4    5    6]]\n"
        "\n"
        " [[   7    8    9 ...   11   12   13]]\n"
        "\n"
        " [[  14   15   16 ...   18   19   20]]\n"
        "\n"
        " ...\n"
        "\n"
        " [[1379 1380 1381 ... 1383 1384 1385]]\n"
        "\n"
        " [[1386 1387 1388 ... 1390 1391 1392]]\n"
        "\n"
        " [[1393 1394 1395 ... 1397 1398 1399]]]");
}

TEST_CASE("setprecision gives that many significant digits") {
  using std::setprecision;
  using doubles = tensor<double, 1>;
  CHECK(text(setprecision(15), doubles{1.000000000001}) == "[1.000000000001]");
  CHECK(text(setprecision(15), doubles{1.000000000001e-9, 2}) == "[1.000000000001e-09 2.000000000000e+00]");
  CHECK(text(setprecision(3), doubles{3.14159, -27.18, 0.5, oracle::nan}) == "[  3.14 -27.2    0.5     nan]");
  CHECK(text(setprecision(3), doubles{0.00012345}) == "[0.000123]");
  CHECK(text(setprecision(3), doubles{999.9, 12.34}) == "[1.00e+03 1.23e+01]");
  CHECK(text(setprecision(0), doubles{2.7}) == "[3.]");
  CHECK(text(setprecision(12), tensor<float, 1>{0.1F}) == "[0.10000000149]");
  CHECK(text(setprecision(12), tensor<el::half, 1>{0.1}) == "[0.0999755859375]");
  CHECK(text(setprecision(2), tensor<el::bfloat16, 1>{3.14}) == "[3.1]");
  CHECK(text(setprecision(13), tensor<std::complex<double>, 1>{{1.000000000001, -2.0 / 3}}) ==
        "[1.000000000001-0.6666666666667j]");
  CHECK(text(setprecision(2), tensor<std::complex<double>, 0>{std::complex<double>(1.26, -2)}) == "(1.3-2j)");
  CHECK(text(setprecision(2), tensor<std::int32_t, 1>{12345}) == "[12345]");
}

TEST_CASE("fixed and scientific give that many decimals") {
  const tensor<double, 1> t{1e-5, -1234.5678, 2, -oracle::nan};
  CHECK(text(std::fixed, std::setprecision(2), t) == "[    0.00 -1234.57     2.00      nan]");
  CHECK(text(std::fixed, std::setprecision(0), t) == "[    0. -1235.     2.    nan]");
  CHECK(text(std::scientific, std::setprecision(2), t) == "[ 1.00e-05 -1.23e+03  2.00e+00       nan]");
  CHECK(text(std::fixed, tensor<float, 1>{0.5F}) == "[0.500000]");
  CHECK(text(std::fixed, std::setprecision(1), tensor<std::complex<float>, 1>{{1, 2.26F}}) == "[1.0+2.3j]");
}

TEST_CASE("the digits asked for are those that the stream gives a double") {
  for (const double value : {0.0, 0.1, -2.0 / 3, 9.9996, 0.000099996, 123456.789, 1.7e308, 5e-324}) {
    for (const auto notation : {std::defaultfloat, std::fixed, std::scientific}) {
      for (const int digits : {0, 1, 4, 9, 17, 500}) {
        const std::string expected = text(notation, std::setprecision(digits), value);
        CHECK(text(notation, std::setprecision(digits), tensor<double, 0>{value}) == expected);
        const std::string row = text(notation, std::setprecision(digits), tensor<double, 1>{value});
        CHECK(std::strtod(row.c_str() + 1, nullptr) == std::strtod(expected.c_str(), nullptr));
      }
    }
  }
}
