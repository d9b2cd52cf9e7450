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

TEST_CASE("a product, and the sum of a fixed, may leave the range on the way") {
  CHECK_VALUES(el::prod(tensor<double, 1>{1e-200, 1e-200, 3e200, 1e200}), 3, 1e-15);
  CHECK_VALUES(el::prod(tensor<double, 1>{1e200, 1e200, 0}), 0);
  CHECK_VALUES(el::prod(tensor<double, 1>{1e200, -1e200, 1e-10}), -double{inf});
  CHECK_VALUES(el::prod(tensor<double, 1>{inf, 0}), double{suite::nan});
  CHECK_VALUES(el::real(el::prod(tensor<std::complex<double>, 1>{{0, 1e200}, {0, 1e200}, {1e-300, 0}})), -1e100, 1e-15);
  CHECK_VALUES(el::imag(el::prod(tensor<std::complex<double>, 1>{{1e308, 1e308}, {4, 0}, {1e-10, 0}})), 4e298, 1e-15);
  for (const index_t half : {20, 3000}) {
    const tensor<float, 2> x = el::where(el::arange(2 * half) < half, 0x1p-100F, 0x1p100F) * el::ones<float>(3, 1);
    CHECK_VALUES(el::prod<1>(x), vec({1, 1, 1}));
    CHECK_VALUES(el::prod<0>(el::eval(el::transpose(x))), vec({1, 1, 1}));
  }
  CHECK(el::sum(el::fixed<float, 3>{3e38F, -3e38F, 3e38F}).item() == 3e38F);
  CHECK(el::sum(el::fixed<double, 4>{1e308, -1e308, 1e308, -1e308}).item() == 0);
  CHECK(el::prod(el::fixed<double, 3>{0x1p-600, 0x1p-600, 0x1p900}).item() == 0x1p-300);
}

TEST_CASE_TEMPLATE("a running total comes back from out of range, in any arrangement of lines", T, float, double) {
  const T huge = std::ldexp(T{1}, std::numeric_limits<T>::max_exponent - 1);
  for (const auto& [outer, length, inner] :
       {el::shape_t<3>{1, 24, 1}, {2, 24, 21}, {20, 90, 2}, {1, space::is_host ? 20'000 : 600, 2}}) {
    const index_t size = outer * length * inner;
    CAPTURE(size);
    // Ten steps away from the start, and ten steps back at the end, in the lines of the last column.
    const auto at = el::along<1, 3>(el::arange(length));
    const auto is_last = el::broadcast_to(el::arange(inner) == inner - 1, el::shape_t<3>{outer, length, inner});
    const tensor<int, 3> steps = el::where(is_last, el::where(at < 10, 1, el::where(at >= length - 10, -1, 0)), 0);
    const tensor<std::int64_t, 3> away = el::cumsum<1>(steps);
    const auto by_distance = [&](T none, T one, T more) {
      return to_array(el::where(away == 0, none, el::where(away == 1, one, more)));
    };
    CHECK_VALUES(el::cumsum<1>(el::cast<T>(steps) * huge), by_distance(0, huge, inf));
    const tensor<T, 3> factors = el::where(steps == 0, T{1}, el::where(steps > 0, huge, 1 / huge));
    CHECK_VALUES(el::cumprod<1>(factors), by_distance(1, huge, inf));
    CHECK_VALUES(el::cumprod<1>(1 / factors), by_distance(1, 1 / huge, 0));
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
