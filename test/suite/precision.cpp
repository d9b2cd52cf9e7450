// The precision of formulas that have no floating tensor in them.
#include "support/checks.hpp"

using namespace suite;

namespace {

template <class E>
oracle::array in_double(const E& e) {
  return to_array(tensor<double, E::rank>(e));
}

template <class T, class E>
bool has_type(const E&) {
  return std::same_as<el::value_t<E>, T>;
}

}  // namespace

TEST_CASE("integers of 32 or 64 bits with a C++ double are double") {
  CHECK_VALUES(1e9 + el::arange(4) * 0.5, vec({1e9, 1e9 + 0.5, 1e9 + 1, 1e9 + 1.5}));
  const tensor<int, 1> t{1700000050};
  const tensor<std::int64_t, 1> ms{1700000001000};
  const tensor<std::uint8_t, 1> bytes{3};
  CHECK_VALUES(t - 1.7e9 > 0, vec({1}));
  CHECK_VALUES(el::cast<std::int64_t>(ms / 1000.0), vec({1700000001}));
  CHECK((el::sum(ms) / 1000.0).item() == 1700000001.0);
  CHECK_VALUES(el::map([] ETL_LIKE_FN(double seconds) { return seconds; }, t + 0.25), vec({1700000050.25}));
  // Wherever in the formula the two stand.
  CHECK_VALUES(t + bytes * 0.1, vec({1700000050 + 3 * 0.1}));
  CHECK_VALUES(el::sqrt(t) * 0.1, vec({std::sqrt(1700000050.0) * 0.1}), 1e-15);
  CHECK_VALUES(el::where(bytes > 0, t, 0.5), vec({1700000050}));
  CHECK_VALUES(el::concatenate(t, ms * 0.001), vec({1700000050, 1700000001}));
  CHECK_VALUES(el::imag(t * std::complex<double>(0, 1)), vec({1700000050}));
  CHECK(has_type<float>(t * 0.5F));
  CHECK(has_type<float>(t + bytes * 0.5F));
  CHECK(has_type<float>(el::sqrt(t)));
  CHECK(has_type<float>(el::take(bytes / 255.0, t) * 2));
}

TEST_CASE("such a formula is rounded where it meets a float, as a C++ double is") {
  const tensor<int, 1> t{1700000050};
  const tensor<float, 1> x{2};
  const auto since = t - 1.7e9;
  CHECK_VALUES(x * since, vec({100}));
  CHECK(has_type<float>(x * since));
  CHECK(has_type<float>(el::exp(x + el::cos(el::pad(since, 0, 0) - el::mean(since)))));
  CHECK(has_type<float>(el::matmul(x, since) + el::dot(x, since) + el::concatenate(x, t, since)));
  CHECK(has_type<float>(el::cast<el::half>(x) * since));
  CHECK(el::allclose(t * 0.1, tensor<float, 1>(t * 0.1), 0, 0));
  // These ask for double.
  CHECK(has_type<double>(x * el::cast<double>(since)));
  CHECK(has_type<double>(x * (el::cast<double>(t) * 0.5)));
  CHECK(has_type<double>(x - el::mean(t)));
  CHECK(has_type<double>(x - el::nanmean(t)));
  CHECK(has_type<double>(x / el::norm(t)));
}

TEST_CASE("its last steps are taken in float where they go to a float, and keep a float's digits") {
  const tensor<int, 1> t{1700000050, 1700000003};
  const tensor<float, 1> one{1};
  using narrowed = decltype(one * el::tanh(t / 1e9));
  CHECK(std::same_as<decltype(std::declval<narrowed>().args.get().second.op), el::detail::tanh_fn>);
  CHECK_VALUES(one * el::tanh(t / 1e9), vec({std::tanh(1.70000005), std::tanh(1.700000003)}), 3e-7);
  CHECK_VALUES(one * el::exp(-(t - 1.7e9)), vec({std::exp(-50.), std::exp(-3.)}), 3e-7);
  CHECK_VALUES((tensor<float, 1>(el::sin(t * 0.5))), vec({std::sin(850000025.), std::sin(850000001.5)}), 1e-6);
  CHECK_VALUES(one * el::cos(t * 0.5), vec({std::cos(850000025.), std::cos(850000001.5)}), 1e-6);
}

TEST_CASE("a factor that no float holds gives the float that it should") {
  const tensor<std::int64_t, 1> n{0, 1'000'000'000'000'000'000};
  const auto scaled_up = [](const auto& e, double by) { return el::cast<double>(tensor<float, 1>(e)) * by; };
  CHECK_VALUES(scaled_up(n / 1e39, 1e21), vec({0, 1}), 3e-7);
  CHECK_VALUES(scaled_up(1e-50 * n, 1e32), vec({0, 1}), 3e-7);
  CHECK_VALUES(scaled_up(1e39 / n, 1e-21), vec({inf, 1}), 3e-7);
  CHECK_VALUES(scaled_up(n * 1e300, 1), vec({0, inf}));
  CHECK_VALUES(scaled_up(n / -1e-300, 1), vec({0, -inf}));
}

TEST_CASE("narrow integers beside a double operand") {
  const tensor<double, 1> x{0.25, -1};
  const tensor<std::int16_t, 1> n{3, 4};
  CHECK_VALUES(x + (x > 0) * 0.1, vec({0.25 + 0.1, -1}));
  CHECK_VALUES(x + el::sqrt(n), vec({0.25 + std::sqrt(3.0), 1}), 1e-15);
  // 3 * 0.1 is above 0.3 in double and equal to it in float, but a mask must not depend on where it goes.
  const auto mask = n * 0.1 > 0.3;
  CHECK_VALUES(mask, vec({0, 1}));
  CHECK_VALUES(el::where(mask, x, 7) + x * mask, vec({7, -2}));
  const tensor<std::complex<double>, 1> z(2);
  CHECK_VALUES(el::imag(z + n * std::complex<double>(0, 0.1)), vec({3 * 0.1, 4 * 0.1}));
}

TEST_CASE("narrow integers into a double destination") {
  const auto tenths = el::arange<std::int16_t>(4) * 0.1;
  const oracle::array wanted = counting({4}) * 0.1;
  CHECK(has_type<float>(tenths));
  CHECK_VALUES(in_double(tenths), wanted);
  CHECK_VALUES(el::cast<double>(tenths), wanted);
  CHECK_VALUES(el::reference(tenths), wanted);
  CHECK_VALUES(in_double(el::flip(el::reshape(tenths, 2, 2))), shaped({2, 2}, {3 * 0.1, 0.2, 0.1, 0}));
  CHECK_VALUES(in_double(el::max(tenths) - tenths), 3 * 0.1 - wanted);
  CHECK_VALUES(in_double(el::cumsum<0>(tenths)), vec({0, 0.1, 0.3, 0.6}), 1e-15);
  CHECK_VALUES(in_double(el::norm(tenths)), std::sqrt(0.14), 1e-15);

  tensor<double, 1> precise;
  tensor<float, 1> rough;
  el::tie(precise, rough) = std::tuple{tenths, tenths};
  CHECK_VALUES(precise, wanted);
  CHECK_VALUES(rough, vec({0, 0.1F, 0.2F, 3 * 0.1F}));
}

TEST_CASE("a float that was asked for stays one") {
  const tensor<std::int16_t, 1> n{3};
  const tensor<float, 1> zero{0};
  const oracle::array rough = vec({3 * 0.1F});
  CHECK_VALUES(in_double(el::cast<float>(n) * 0.1), rough);
  CHECK_VALUES(in_double(el::cast<float>(n * 0.1)), rough);
  CHECK_VALUES(in_double(zero + n * 0.1), rough);
  CHECK(el::allclose(n * 0.1, el::eval(n * 0.1), 0, 0));
}

TEST_CASE("an integer bound beyond the type's range has no effect") {
  const tensor<std::uint8_t, 1> x{0, 9, 255};
  CHECK_VALUES(el::clip(x, 5, 1000), vec({5, 9, 255}));
  CHECK_VALUES(el::clip(x, -5, 200), vec({0, 9, 200}));
  CHECK_VALUES(el::minimum(1000, el::maximum(x, -1)), vec({0, 9, 255}));
  CHECK_THROWS_AS(el::maximum(x, 1000), std::out_of_range);
  CHECK_THROWS_AS(el::clip(x, -9, -1), std::out_of_range);
}

TEST_CASE("the greatest of no elements throws only if it is needed") {
  const tensor<float, 2> x(3, 0);
  const auto e = el::exp(x - el::max<1>(x, el::keepdims));
  CHECK_VALUES(e / el::sum<1>(e, el::keepdims), shaped({3, 0}, {}));
  CHECK_VALUES(el::reference(e), shaped({3, 0}, {}));
  CHECK_THROWS_WITH_AS(fetch(el::max<1>(x) + 1), "max: there are no elements along axis [1] of [3, 0]",
                       el::shape_error);
}
