// The promotion table, the types of reductions, and the two 16-bit floats as scalars.
#include "support/layouts.hpp"

using namespace suite;

namespace {

using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using f16 = el::half;
using b16 = el::bfloat16;
using c64 = std::complex<float>;
using c128 = std::complex<double>;

template <class T>
[[maybe_unused]] const tensor<T, 1> some{};

template <class... Ts>
struct types {
  // The types of `A + T`, from promote_t: building 225 expressions would take seconds.
  template <class A, class... Wanted>
  static constexpr bool promote_to = (std::same_as<el::detail::promote_t<A, Ts>, Wanted> && ...) &&
                                     (std::same_as<el::detail::promote_t<Ts, A>, Wanted> && ...);
};
using all = types<bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, b16, float, double, c64, c128>;

}  // namespace

#define CHECK_TYPE(type, ...) CHECK(std::same_as<el::value_t<decltype(__VA_ARGS__)>, type>)

TEST_CASE("the promotion table of two tensors") {
  using f32 = float;
  using f64 = double;
  // clang-format off
  CHECK(all::promote_to<bool, bool, i8,  i16, i32, i64, u8,  u16, u32, u64, f16, b16, f32, f64, c64, c128>);
  CHECK(all::promote_to<i8,   i8,   i8,  i16, i32, i64, i16, i32, i64, i64, f16, b16, f32, f64, c64, c128>);
  CHECK(all::promote_to<i16,  i16,  i16, i16, i32, i64, i16, i32, i64, i64, f16, b16, f32, f64, c64, c128>);
  CHECK(all::promote_to<i32,  i32,  i32, i32, i32, i64, i32, i32, i64, i64, f16, b16, f32, f64, c64, c128>);
  CHECK(all::promote_to<i64,  i64,  i64, i64, i64, i64, i64, i64, i64, i64, f16, b16, f32, f64, c64, c128>);
  CHECK(all::promote_to<u8,   u8,   i16, i16, i32, i64, u8,  u16, u32, u64, f16, b16, f32, f64, c64, c128>);
  CHECK(all::promote_to<u16,  u16,  i32, i32, i32, i64, u16, u16, u32, u64, f16, b16, f32, f64, c64, c128>);
  CHECK(all::promote_to<u32,  u32,  i64, i64, i64, i64, u32, u32, u32, u64, f16, b16, f32, f64, c64, c128>);
  CHECK(all::promote_to<u64,  u64,  i64, i64, i64, i64, u64, u64, u64, u64, f16, b16, f32, f64, c64, c128>);
  CHECK(all::promote_to<f16,  f16,  f16, f16, f16, f16, f16, f16, f16, f16, f16, f32, f32, f64, c64, c128>);
  CHECK(all::promote_to<b16,  b16,  b16, b16, b16, b16, b16, b16, b16, b16, f32, b16, f32, f64, c64, c128>);
  CHECK(all::promote_to<f32,  f32,  f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f64, c64, c128>);
  CHECK(all::promote_to<f64,  f64,  f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, c128, c128>);
  CHECK(all::promote_to<c64,  c64,  c64, c64, c64, c64, c64, c64, c64, c64, c64, c64, c64, c128, c64, c128>);
  // clang-format on
  CHECK_TYPE(i64, some<u64> + some<i8>);
  CHECK_TYPE(f16, some<f16> + some<f16>);
  CHECK_TYPE(bool, some<float> < some<i8>);
}

TEST_CASE("a scalar lifts a tensor only to a higher kind") {
  CHECK_TYPE(float, some<float> * 0.5);
  CHECK_TYPE(f16, 0.5 * some<f16>);
  CHECK_TYPE(u8, some<u8> + 1LL);
  CHECK_TYPE(double, some<i64> / 2.0);
  CHECK_TYPE(i64, some<bool> + 1);
  CHECK_TYPE(c64, some<float> * c128{});
  CHECK_TYPE(c128, some<double> * c64{});
  CHECK_TYPE(float, el::where(some<bool>, some<float>, 0.0));
  CHECK_TYPE(float, el::sqrt(some<i32>));
  CHECK_TYPE(double, el::abs(some<c128>));
}

TEST_CASE("the types of reductions") {
  CHECK_TYPE(i64, el::sum(some<bool>));
  CHECK_TYPE(i64, el::prod(some<i8>));
  CHECK_TYPE(u64, el::sum(some<u8>));
  CHECK_TYPE(u64, el::cumsum<0>(some<u16>));
  CHECK_TYPE(double, el::mean(some<u8>));
  CHECK_TYPE(double, el::var(some<i32>));
  CHECK_TYPE(double, el::stddev(some<bool>));
  CHECK_TYPE(float, el::sum(some<f16>));
  CHECK_TYPE(float, el::mean(some<b16>));
  CHECK_TYPE(float, el::logsumexp(some<f16>));
  CHECK_TYPE(f16, el::max(some<f16>));
  CHECK_TYPE(float, el::norm(some<c64>));
  CHECK_TYPE(i64, el::argmin(some<float>));
  CHECK_TYPE(i64, el::count_nonzero(some<c64>));
  CHECK_TYPE(bool, el::any(some<float>));
}

TEST_CASE_TEMPLATE("16-bit floats: every encoding, and every point at which rounding changes", T, f16, b16) {
  using limits = std::numeric_limits<T>;
  constexpr int fraction = limits::digits - 1;
  constexpr int infinite = limits::infinity().bits;
  // From the format's definition. Infinity's encoding gives the power of two at which rounding overflows.
  const auto value_of = [](int bits) {
    const int exponent = bits >> fraction, digits = bits % (1 << fraction) + (exponent > 0 ? 1 << fraction : 0);
    return std::ldexp(digits, std::max(exponent, 1) + limits::min_exponent - 2 - fraction);
  };
  int wrong = 0;
  for (int bits = 0; bits < infinite; ++bits) {
    const double middle = (value_of(bits) + value_of(bits + 1)) / 2;
    for (const int sign : {0, 0x8000}) {
      const double direction = sign == 0 ? 1 : -1;
      const auto tie = static_cast<float>(direction * middle);
      const int down = bits | sign, up = (bits + 1) | sign;
      wrong += float{T::from_bits(down)} != direction * value_of(bits);
      wrong += T(direction * value_of(bits)).bits != down;
      wrong += T(tie).bits != (bits % 2 == 0 ? down : up);
      wrong += T(std::nextafter(tie, 0.F)).bits != down;
      wrong += T(std::nextafter(tie, tie * inf)).bits != up;
      // These would round to the tie as floats.
      wrong += T(std::nextafter(double{tie}, 0.0)).bits != down;
      wrong += T(std::nextafter(double{tie}, tie * oracle::inf)).bits != up;
    }
  }
  for (int bits = infinite + 1; bits < 0x8000; ++bits) wrong += !std::isnan(float{T::from_bits(bits)});
  CHECK(wrong == 0);
  CHECK(float{T(-1e300)} == -inf);
  CHECK(std::isnan(float{T(el::detail::bit_cast<float>(0x7f800001U))}));
  CHECK(float{limits::max()} == value_of(infinite - 1));
  CHECK(float{limits::epsilon()} == std::ldexp(1, -fraction));
}

TEST_CASE_TEMPLATE("16-bit floats: lanes convert as scalars do", T, f16, b16) {
  const auto same = [](T a, T b) { return a.bits == b.bits || (std::isnan(float{a}) && std::isnan(float{b})); };
  tensor<T, 1> every(1 << 16);
  for (int bits = 0; bits < 1 << 16; ++bits) every(bits) = T::from_bits(bits);
  const tensor<float, 1> decoded = every;
  int wrong = 0;
  for (int bits = 0; bits < 1 << 16; ++bits) wrong += !same(decoded(bits), every(bits));

  // Every sign, exponent and upper fraction, with the lower bits that decide a rounding in either format.
  tensor<float, 2> floats(1 << 20, 3);
  for (u32 upper = 0; upper < 1 << 20; ++upper) {
    for (int i = 0; i < 3; ++i) floats(upper, i) = el::detail::bit_cast<float>((upper << 12) + i - 1);
  }
  const tensor<T, 2> encoded = floats;
  const tensor<float, 2> rounded = el::cast<T>(floats);
  const tensor<double, 2> doubles = el::cast<double>(floats) * (1 + 0x1p-40);
  const tensor<T, 2> from_doubles = doubles;
  for (index_t i = 0; i < floats.size(); ++i) {
    wrong += !same(encoded.data()[i], floats.data()[i]);
    wrong += rounded.data()[i] != float{T(floats.data()[i])} && !std::isnan(floats.data()[i]);
    wrong += !same(from_doubles.data()[i], doubles.data()[i]);
  }
  CHECK(wrong == 0);
}
