// The documented error of sums and variances, their special values, and the complex functions.
#include "support/layouts.hpp"

using namespace suite;

TEST_CASE_TEMPLATE("a sum's error does not grow with length, on any layout", T, float, double) {
  const long double bound = sizeof(T) == 4 ? 5e-6 : 1e-14;
  // Equal terms round the same way each time, which is the worst case.
  for (const T term : {T(0.1), T(1.0 / 3), T(0.7)}) {
    const tensor<T, 1> terms = el::full(term, 3 << 20);
    for (const index_t length : {1, 3, 48, 1024, 1 << 16, 3 << 20}) {
      CAPTURE(length);
      const el::view<const T, 2> x = el::reshape(terms, -1, length);
      for (const el::view<const T, 2>& v : {x, el::transpose(x), el::flip(x)}) {
        const tensor<T, 1> sums = el::sum<1>(v);
        const long double wanted = static_cast<long double>(term) * v.extent(1);
        CHECK(std::all_of(sums.begin(), sums.end(), [&](T got) { return std::abs(got - wanted) <= bound * wanted; }));
      }
    }
  }
}

TEST_CASE("variance keeps its digits beside a large mean, on any layout") {
  for (int seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const oracle::array a = random_input<float, 2>(d, random_shape(d, 2, 100'000)).values() + 30'000;
    const auto x = from_array<float, 2>(a);
    CHECK_VALUES(el::var<1>(x), reduce_away(oracle::var, a, {1}), 1e-5);
    CHECK_VALUES(el::var<1>(el::transpose(x)), reduce_away(oracle::var, a, {0}), 1e-5);
  }
}

TEST_CASE("special values in statistics") {
  // Padded to each loop shape by broadcasting.
  for (const index_t copies : {1, 3, 100}) {
    CAPTURE(copies);
    const auto rows = [&](const oracle::numbers& values) {
      const index_t n = std::ssize(values);
      return el::transpose(from_array<float, 2>(oracle::broadcast(shaped({n, 1}, values), {n, copies})));
    };
    const auto all = [&](double value) { return oracle::broadcast(value, {copies}); };
    CHECK_VALUES(el::var<1>(rows({})), all(oracle::nan));
    CHECK_VALUES(el::var<1>(rows({5})), all(0));
    CHECK_VALUES(el::var<1>(rows({5}), el::ddof{1}), all(oracle::nan));
    CHECK_VALUES(el::var<1>(rows({1, 2}), el::ddof{3}), all(inf));
    CHECK_VALUES(el::var<1>(rows({1, inf})), all(oracle::nan));
    CHECK_VALUES(el::var<1>(rows({1, oracle::nan, 2})), all(oracle::nan));
    CHECK_VALUES(el::stddev<1>(rows(oracle::numbers(1000, 0.1))), all(0));
    CHECK_VALUES(el::stddev<1>(rows(oracle::numbers(1000, 1e15))), all(0));
    CHECK_VALUES(el::logsumexp<1>(rows({1e30, 1e30, -1e30})), all(1e30F));
    CHECK_VALUES(el::logsumexp<1>(rows({-inf, oracle::nan})), all(oracle::nan));
    CHECK_VALUES(el::norm<1>(rows({3e30, 4e30})), all(5e30), 1e-6);
    CHECK_VALUES(el::prod<1>(rows({1e30, 1e30, 1e-30})), all(1e30), 1e-6);
    CHECK_VALUES(el::argmax<1>(rows({1, oracle::nan, inf, oracle::nan})), all(1));
  }
}

// Near 0, libc++'s inverse functions lose digits even in long double.
#if defined(_LIBCPP_VERSION)
constexpr double complex_tolerance = 1e-9;
#else
constexpr double complex_tolerance = 1e-14;
#endif

#define CHECK_COMPLEX(library, standard)                                                                              \
  do {                                                                                                                \
    const tensor<complex, 1> got = library;                                                                           \
    for (index_t i = 0; i < x.size(); ++i) {                                                                          \
      const exact z = x(i), wanted = standard;                                                                        \
      CHECK_MESSAGE(std::abs(exact(got(i)) - wanted) <= complex_tolerance * std::abs(wanted), #library " at ", x(i)); \
    }                                                                                                                 \
  } while (false)
#define CHECK_STANDARD(name) CHECK_COMPLEX(el::name(x), std::name(z))

TEST_CASE("complex functions agree with those of long double, on both sides of each branch cut") {
  using complex = std::complex<double>;
  using exact = std::complex<long double>;
  std::vector<complex> values;
  for (const double re : {-3.0, -0.4, -0.0, 0.0, 1e-9, 0.7, 2.0, 30.0}) {
    for (const double im : {-2.5, -0.3, -0.0, 0.0, 1e-9, 1.5}) {
      if (re != 0 || im != 0) values.emplace_back(re, im);
    }
  }
  const auto x = el::borrow(values);
  CHECK_STANDARD(sqrt);
  CHECK_STANDARD(exp);
  CHECK_STANDARD(log);
  CHECK_STANDARD(sin);
  CHECK_STANDARD(cos);
  CHECK_STANDARD(tan);
  CHECK_STANDARD(asin);
  CHECK_STANDARD(acos);
  CHECK_STANDARD(atan);
  CHECK_STANDARD(sinh);
  CHECK_STANDARD(cosh);
  CHECK_STANDARD(tanh);
  CHECK_COMPLEX(el::log2(x), std::log(z) / std::log(2.0L));
  CHECK_COMPLEX(el::expm1(x), 2.0L * std::exp(z / 2.0L) * std::sinh(z / 2.0L));
  CHECK_COMPLEX(el::log1p(x), std::abs(z) < 0.5 ? 2.0L * std::atanh(z / (2.0L + z)) : std::log(1.0L + z));
  CHECK_COMPLEX(el::pow(x, complex(0.5, 0.25)), std::pow(z, exact(0.5, 0.25)));
  CHECK_COMPLEX(complex(1, 2) / (x * 1e200), exact(1, 2) / (z * 1e200L));
  CHECK_COMPLEX(el::sign(x), z / std::abs(z));
}
