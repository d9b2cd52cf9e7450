// Integer arithmetic, conversions and reductions at the ends of each type's range, against 128-bit arithmetic.
#include "support/layouts.hpp"

using namespace suite;

namespace {

__extension__ using wide = __int128;

// Each power of two and its neighbours, of both signs, wrapped into T.
template <class T>
tensor<T, 1> edges() {
  std::vector<T> values;
  for (const int power : {0, 1, 3, 7, 8, 15, 16, 24, 31, 32, 53, 63}) {
    for (const int offset : {-1, 0, 1}) {
      for (const int sign : {1, -1}) values.push_back(static_cast<T>(sign * ((wide{1} << power) + offset)));
    }
  }
  return el::borrow(values);
}

template <class T>
T clamped(long double value) {
  using limits = std::numeric_limits<T>;
  return std::isnan(value) ? 0 : static_cast<T>(std::clamp<long double>(value, limits::min(), limits::max()));
}

// How many of got(i, j) differ from plain(a(i), b(j)) wrapped into the result's type.
template <class T, class A, class B>
int mistakes(const tensor<T, 2>& got, const tensor<A, 1>& a, const tensor<B, 1>& b, wide (*plain)(wide, wide)) {
  int wrong = 0;
  for (index_t i = 0; i < a.size(); ++i) {
    for (index_t j = 0; j < b.size(); ++j) wrong += got(i, j) != static_cast<T>(plain(a(i), b(j)));
  }
  return wrong;
}

template <class To, class From>
void check_conversion() {
  const auto x = edges<From>();
  const tensor<To, 1> wrapped = el::cast<To>(x), saturated = el::saturate_cast<To>(x);
  for (index_t i = 0; i < x.size(); ++i) {
    CHECK(wrapped(i) == static_cast<To>(x(i)));
    CHECK(saturated(i) == clamped<To>(x(i)));
  }
}

template <class To, class From>
void check_from_floating() {
  std::vector<From> values{inf, -inf, suite::nan, 0.5, -0.5, 1.5, 2.5, -2.5, 126.5, 127.5, 255.5, -128.5, 1e30F};
  for (const std::int64_t edge : edges<std::int64_t>()) {
    const auto near = static_cast<From>(edge);
    values.insert(values.end(), {near, std::nextafter(near, From(0)), 2 * near, 2 * std::nextafter(near, From(0))});
  }
  const tensor<To, 1> truncated = el::cast<To>(el::borrow(values)), rounded = el::saturate_cast<To>(el::borrow(values));
  for (index_t i = 0; i < truncated.size(); ++i) {
    CAPTURE(values[i]);
    CHECK(truncated(i) == clamped<To>(std::trunc(values[i])));
    CHECK(rounded(i) == clamped<To>(std::rint(values[i])));
  }
}

}  // namespace

#define CHECK_PAIRS(library, plain) \
  CHECK(mistakes(el::eval(library), left, b, [](wide p, [[maybe_unused]] wide q) -> wide { return plain; }) == 0)

TEST_CASE_TEMPLATE("arithmetic wraps, and division truncates", T, std::int8_t, std::uint16_t, std::int64_t) {
  const auto left = edges<T>(), b = edges<T>();
  const auto a = el::expand_dims<1>(left);
  CHECK_PAIRS(a * b - (a + b), p * q - (p + q));
  CHECK_PAIRS(a / b, q == 0 ? 0 : p / q);
  CHECK_PAIRS(a % b, q == 0 ? 0 : p % q);
  CHECK_PAIRS(el::maximum(a, b) * el::sign(b) + el::abs(b), std::max(p, q) * ((q > 0) - (q < 0)) + (q < 0 ? -q : q));
}

TEST_CASE("comparisons go by value, whatever the signs") {
  const auto left = edges<std::uint64_t>();
  const auto a = el::expand_dims<1>(left);
  const auto b = edges<std::int32_t>();
  CHECK_PAIRS(a < b, p < q);
  CHECK_PAIRS(b >= a, q >= p);
  CHECK_PAIRS(a == b, p == q);
  CHECK_VALUES((tensor<std::int32_t, 1>{16777217, 16777216} > 16777216.F), vec({1, 0}));
}

TEST_CASE("an integer scalar that does not fit throws") {
  tensor<std::uint8_t, 1> bytes{1, 2};
  CHECK_THROWS_WITH_AS(bytes * 256, "multiply: the scalar 256 does not fit uint8; cast the tensor to a wider type",
                       std::out_of_range);
  CHECK_THROWS_AS(bytes + -1, std::out_of_range);
  CHECK_THROWS_AS(bytes = 300, std::out_of_range);
  CHECK_THROWS_AS((tensor<std::int64_t, 1>(1) + ~0ULL), std::out_of_range);
  CHECK_VALUES(bytes, vec({1, 2}));
}

TEST_CASE("conversions between integers wrap or saturate") {
  check_conversion<std::int8_t, std::uint64_t>();
  check_conversion<std::uint8_t, std::int32_t>();
  check_conversion<std::uint64_t, std::int8_t>();
  check_conversion<std::int64_t, std::uint16_t>();
  check_conversion<std::int32_t, std::uint32_t>();
}

TEST_CASE("floats truncate or round to integers, saturating") {
  check_from_floating<std::uint8_t, float>();
  check_from_floating<std::uint32_t, float>();
  check_from_floating<std::int64_t, float>();
  check_from_floating<std::int16_t, double>();
  check_from_floating<std::uint32_t, double>();
  check_from_floating<std::uint64_t, double>();
}

TEST_CASE_TEMPLATE("sums of the extreme value do not overflow their lanes", T, std::int8_t, std::uint8_t, std::int16_t,
                   std::uint32_t) {
  const T extreme = std::is_signed_v<T> ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
  for (const oracle::extents& shape : {oracle::extents{3, 70'001}, {70'001, 3}, {1030, 300}}) {
    const auto x = from_array<T, 2>(oracle::broadcast(extreme, shape));
    CHECK_VALUES(el::sum<1>(x), oracle::broadcast(double{extreme} * shape[1], {shape[0]}));
    CHECK_VALUES(el::sum<1>(el::transpose(x)), oracle::broadcast(double{extreme} * shape[0], {shape[1]}));
  }
}

TEST_CASE("bool is a byte that holds 0 or 1") {
  const tensor<bool, 1> a{true, true, false, false}, b{true, false, true, false};
  const tensor<bool, 1> either = a + b;
  CHECK(std::memcmp(either.data(), "\1\1\1\0", 4) == 0);
  CHECK_VALUES(el::where(a, b, !b), vec({1, 0, 0, 1}));
  CHECK_VALUES(el::sum(a) + el::mean(b) + el::max(a), 3.5);
}
