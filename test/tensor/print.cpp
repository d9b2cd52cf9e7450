// Printing. Each text is what NumPy 2.4 prints for the same array.
#include <sstream>

#include "support/checks.hpp"

using namespace suite;

namespace {

template <class E>
std::string text(const E& e) {
  std::ostringstream out;
  out << e;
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
