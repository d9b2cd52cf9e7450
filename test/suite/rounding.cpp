// A subformula has one value, in whichever kernel it is computed. This file is built with -O2, from which GCC fuses
// multiplications into additions.
#include "support/checks.hpp"

using namespace suite;

namespace {

// Values whose products are all inexact.
template <class T>
tensor<T, 2> awkward(index_t rows, index_t columns) {
  return from_array<T, 2>(oracle::sqrt(counting({rows, columns}, 2) * 1.1));
}

struct scale_by_third {
  template <class L>
  ETL_LIKE_FN L operator()(L x) const {
    return x * L(0.3F);
  }
};

}  // namespace

TEST_CASE("softmax of a product, as the README writes it") {
  const tensor<float, 2> x{{1.7e10F, 3e9F, 0}};
  const auto scaled = x * 0.3F;
  const auto e = el::exp(scaled - el::max<1>(scaled, el::keepdims));
  CHECK_VALUES(e / el::sum<1>(e, el::keepdims), shaped({1, 3}, {1, 0, 0}));
}

TEST_CASE_TEMPLATE("a product less its own least value is 0 there", T, float, double) {
  for (const index_t columns : {1, 5, 200}) {
    const auto u = awkward<T>(40, columns);
    const auto s = u * 0.1;
    const oracle::array roots = to_array(el::sqrt(s - el::min<1>(s, el::keepdims)));
    CHECK_VALUES(oracle::reduce(oracle::min, roots, {1}), oracle::broadcast(0, {40, 1}));
    CHECK(std::isfinite(oracle::sum(roots.values)));
  }
}

TEST_CASE_TEMPLATE("equal products cancel", T, float, double) {
  const auto a = awkward<T>(3, 77), b = a;
  CHECK_VALUES(el::sqrt(a * a - b * b), oracle::broadcast(0, {3, 77}));
  CHECK_VALUES(-el::square(a) + el::square(b), oracle::broadcast(0, {3, 77}));
}

TEST_CASE("a function that ends in a product gives the value that it would store") {
  const auto a = awkward<float>(3, 77);
  const auto third = el::map(el::vectorized(scale_by_third{}), a);
  CHECK_VALUES(third - el::eval(third), oracle::broadcast(0, {3, 77}));
}

TEST_CASE("a complex number times its conjugate is real") {
  using complex = std::complex<float>;
  const tensor<complex, 1> z{complex(0.1F, 0.7F), complex(1.3F, -0.9F), complex(1e3F / 3, 1e3F / 7)};
  CHECK_VALUES(el::imag(z * el::conj(z)), vec({0, 0, 0}));
}

TEST_CASE("a 64-bit integer is rounded once to 16 bits") {
  constexpr std::int64_t tie = (1LL << 62) + (1LL << 54);
  constexpr double down = 0x1p62, up = 1.0078125 * 0x1p62;
  const tensor<std::int64_t, 1> x{tie + 1, tie, tie - 1, -tie - 1, -tie, 1 - tie, 257, -1};
  CHECK_VALUES(el::cast<el::bfloat16>(x), vec({up, down, down, -up, -down, -down, 256, -1}));
  const tensor<std::uint64_t, 1> top{2ULL * tie + 1, 2ULL * tie, ~0ULL, 3};
  CHECK_VALUES(el::cast<el::bfloat16>(top), vec({2 * up, 2 * down, 0x1p64, 3}));
  CHECK(float(el::bfloat16(tie + 1)) == up);
  CHECK(float(el::bfloat16(-tie - 1)) == -up);
  CHECK(float(el::bfloat16(tie)) == down);
#ifndef __CUDACC__  // nvcc warns of any long double in a function that a kernel could call
  CHECK(float(el::half(1 + 0x1p-11L + 0x1p-60L)) == (std::numeric_limits<long double>::digits > 60 ? 1 + 0x1p-10 : 1));
#endif
}
