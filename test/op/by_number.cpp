// Operations by one number, and bytes that are computed in 16 bits, against 128-bit arithmetic.
#include "support/layouts.hpp"

using namespace suite;

namespace {

__extension__ using wide = __int128;

// Every value of a byte. Otherwise each power of two and its neighbours, of both signs, and random values.
template <class T>
tensor<T, 1> numbers() {
  std::vector<T> values;
  dice d(sizeof(T));
  for (int value = -128; value < 128; ++value) values.push_back(static_cast<T>(value));
  for (int power = 7; sizeof(T) > 1 && power <= 8 * int{sizeof(T)}; ++power) {
    const wide size = wide{1} << power, random = (wide{d.below(1 << 30)} << 40 | d.below(1 << 30)) % size;
    for (const wide value : {size - 1, size, size + 1, random})
      values.insert(values.end(), {static_cast<T>(value), static_cast<T>(-value)});
  }
  return el::borrow(values);
}

template <class T>
int mistakes_by_number(tensor<T, 1> (*library)(const tensor<T, 1>&, T), wide (*plain)(wide, wide)) {
  const tensor<T, 1> x = numbers<T>();
  int wrong = 0;
  for (const T by : x) {
    const tensor<T, 1> got = library(x, by);
    for (index_t i = 0; i < x.size(); ++i) wrong += got.data()[i] != static_cast<T>(plain(x.data()[i], by));
  }
  return wrong;
}

wide floored(wide p, wide q) { return q == 0 ? 0 : p / q - (p % q != 0 && (p < 0) != (q < 0) ? 1 : 0); }

wide wrapped_power(wide base, wide exponent) {
  std::uint64_t power = 1;
  for (wide i = 0; i < exponent; ++i) power *= static_cast<std::uint64_t>(base);
  return power;
}

template <class Byte>
void check_bytes(tensor<Byte, 2> (*library)(const el::view<const Byte, 2>&, const tensor<Byte, 1>&, int),
                 int (*plain)(int, int, int)) {
  const tensor<Byte, 1> b = numbers<Byte>();
  // From products that fit in 16 bits, through those at the edge, to those that need all 32.
  for (const int k : {1, 2, 3, 7, -1, -5, 64, 127, 128, 129, -128, -129, 255, 257, 32767, 32768, -32768, 70000}) {
    CAPTURE(k);
    const tensor<Byte, 2> got = library(el::expand_dims<1>(b), b, k);
    int wrong = 0;
    for (index_t i = 0; i < got.size(); ++i)
      wrong += got.data()[i] != static_cast<Byte>(plain(b.data()[i / 256], b.data()[i % 256], k));
    CHECK(wrong == 0);
  }
}

}  // namespace

#define CHECK_BY_NUMBER(library, plain)                                                            \
  CHECK(mistakes_by_number<T>([](const tensor<T, 1>& x, T by) -> tensor<T, 1> { return library; }, \
                              [](wide p, wide q) -> wide { return plain; }) == 0)

TEST_CASE_TEMPLATE("division by one integer", T, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                   std::uint32_t, std::int64_t, std::uint64_t) {
  CHECK_BY_NUMBER(x / by, q == 0 ? 0 : p / q);
  CHECK_BY_NUMBER(x % by, q == 0 ? 0 : p % q);
}

TEST_CASE_TEMPLATE("floors, shifts and powers by one integer", T, std::int8_t, std::uint16_t, std::int64_t) {
  static constexpr int bits = 8 * sizeof(T);
  CHECK_BY_NUMBER(el::floor_divide(x, by), floored(p, q));
  CHECK_BY_NUMBER(el::remainder(x, by), q == 0 ? 0 : p - floored(p, q) * q);
  CHECK_BY_NUMBER(x << by, q < 0 || q >= bits ? 0 : static_cast<std::uint64_t>(p) << q);
  CHECK_BY_NUMBER(x >> by, p >> (q < 0 || q >= bits ? 64 : q));
  CHECK_BY_NUMBER(el::pow(x, static_cast<T>(by & 15)), wrapped_power(p, q & 15));
}

#define CHECK_BYTES(library, plain)                                                          \
  check_bytes<T>(                                                                            \
      [](const el::view<const T, 2>& column, const tensor<T, 1>& b, int k) -> tensor<T, 2> { \
        const auto a = el::cast<int>(column);                                                \
        return el::cast<T>(library);                                                         \
      },                                                                                     \
      [](int a, int b, int k) { return plain; })

TEST_CASE_TEMPLATE("bytes that are widened and narrowed again", T, std::int8_t, std::uint8_t) {
  CHECK_BYTES((a * k + b) / 3, (a * k + b) / 3);
  CHECK_BYTES(el::clip((a - b) * 100 / k, -100, 127), std::clamp((a - b) * 100 / k, -100, 127));
  CHECK_BYTES(el::where(a * b > k, el::abs(a - b) % k, (a * k) >> 9), a * b > k ? std::abs(a - b) % k : (a * k) >> 9);
}
