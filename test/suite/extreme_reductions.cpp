// A reduction whose result fits its type gives it, though sums or squares on the way would not fit.
#include "etl_like/image.hpp"
#include "support/checks.hpp"

using namespace suite;

namespace {

// Scaling by a power of two is exact, so the answer is that of ordinary values, scaled.
template <class T, class F>
void check_scaled(const tensor<T, 2>& x, int exponent, F reduce) {
  CAPTURE(exponent);
  const tensor<T, 2> scaled = x * std::ldexp(T{1}, exponent);
  oracle::array got = to_array(reduce(scaled));
  for (double& value : got.values) value = std::ldexp(value, -exponent);
  check_same(__FILE__, __LINE__, got, to_array(el::reference(reduce(x))), sizeof(T) == 4 ? 1e-5 : 1e-13);
}

template <int Axis, class T>
void check_statistics(const tensor<T, 2>& x) {
  constexpr int top = std::numeric_limits<T>::max_exponent - 1;
  check_scaled(x, top, [](const auto& v) { return el::mean<Axis>(v); });
  for (const int exponent : {top, top * 6 / 10, -top * 6 / 10})
    check_scaled(x, exponent, [](const auto& v) { return el::stddev<Axis>(v); });
  for (const int exponent : {top - 8, -top * 6 / 10})
    check_scaled(x, exponent, [](const auto& v) { return el::norm<Axis>(v); });
}

}  // namespace

TEST_CASE("means, variances and norms at the ends of the range") {
  const tensor<float, 1> huge{3e38F, 3e38F};
  CHECK_VALUES(el::mean(huge), double{3e38F});
  CHECK_VALUES(el::var(huge), 0);
  CHECK_VALUES(el::var(tensor<float, 1>{1.8e19F, -1.8e19F}), 3.24e38, 1e-6);
  CHECK_VALUES(el::sum(tensor<float, 1>{3e38F, 3e38F, 3e38F, -3e38F, -3e38F}), double{3e38F});
  CHECK_VALUES(el::sum(huge), double{inf});
  CHECK_VALUES(el::mean(tensor<double, 1>(el::full(1.7e308, 1001))), 1.7e308);
  CHECK_VALUES(el::sum(tensor<double, 1>{1e308, 1e308, 1e308, -1e308, -1e308}), 1e308);
  CHECK_VALUES(el::stddev(tensor<double, 1>{1e308, -1e308}), 1e308, 1e-15);
  CHECK_VALUES(el::norm(tensor<double, 1>{3e170, 4e170}), 5e170, 1e-15);
  CHECK_VALUES(el::norm(tensor<double, 1>{3e-170, 4e-170}), 5e-170, 1e-15);
  CHECK_VALUES(el::norm(tensor<double, 1>{3e170, inf}), double{inf});
  CHECK_VALUES(el::norm(tensor<double, 1>{3e170, suite::nan}), double{suite::nan});
  CHECK_VALUES(el::norm(tensor<std::complex<double>, 1>{{3e170, 4e170}}), 5e170, 1e-15);
  CHECK_VALUES(el::stddev(tensor<std::complex<double>, 1>{{3e-170, 4e-170}, {0, 0}}), 2.5e-170, 1e-15);
  CHECK_VALUES(
      el::imag(el::sum(tensor<std::complex<float>, 1>{{0, 3e38F}, {0, 3e38F}, {0, 3e38F}, {0, -3e38F}, {0, -3e38F}})),
      double{3e38F});
  CHECK(el::norm(el::fixed<double, 2>{3e170, 4e170}).item() == doctest::Approx(5e170));
  CHECK(el::norm(el::fixed<double, 2>{3e-170, 4e-170}).item() * 1e170 == doctest::Approx(5));

  const tensor<float, 1> gaps{3e38F, suite::nan, 2e38F};
  CHECK_VALUES(el::nanmean(gaps), 2.5e38, 1e-6);
  CHECK_VALUES(el::nanstd(gaps), 5e37, 1e-6);
  CHECK_VALUES(el::nanstd(tensor<float, 1>{3e38F, -3e38F, 3e38F}), std::sqrt(8.) * 1e38, 1e-6);
  const tensor<float, 4> image = el::reshape(tensor<float, 1>{3e38F, 2e38F, 3e38F, 2e38F}, 1, 1, 2, 2);
  CHECK_VALUES(el::image::mean(image, el::image::nchw), shaped({1, 1}, {2.5e38}), 1e-6);
  CHECK_VALUES(el::image::stddev(image, el::image::nchw), shaped({1, 1}, {5e37}), 1e-6);
}

TEST_CASE_TEMPLATE("the same along rows and down columns of any length", T, float, double) {
  const index_t longest = space::is_host ? 9001 : 301;
  for (const auto& [rows, columns] : {std::pair<index_t, index_t>{3, 2}, {37, 70}, {longest, 3}, {2, longest}}) {
    const index_t size = rows * columns;
    CAPTURE(size);
    tensor<T, 2> x = el::uniform<T>(el::seed{rows}, rows, columns) * 2 - 0.5;
    el::slice<1>(x, 0, 1) = 0;
    check_statistics<0>(x);
    check_statistics<1>(x);
  }
}

TEST_CASE("logsumexp keeps an infinity, wherever it is used") {
  for (const float edge : {-inf, inf}) {
    for (const index_t columns : {1, 2, 40}) {
      const tensor<float, 2> x = el::full(edge, 5000, columns);
      CHECK_VALUES(el::logsumexp<1>(x) * 2, oracle::broadcast(edge, {5000}));
      CHECK_VALUES(el::logsumexp<0>(el::slice<0>(x, 0, 3)), oracle::broadcast(edge, {columns}));
    }
  }
}
