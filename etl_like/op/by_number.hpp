// Functors whose second operand is one number. The CPU's binder puts them in place of the general ones, since what they
// work out once spares each element a division or a logarithm.
#pragma once

#include <bit>

#include "etl_like/op/arithmetic.hpp"
#include "etl_like/op/bits.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Each specialisation is made from the `number`, and is called with the first operand's lanes.
template <class Op, class T>
struct by_number;

template <class Op, class T>
concept has_form_by_number = by_number<Op, T>::cost >= 0;

// Truncating division as a product and shifts, after Granlund and Montgomery.
template <integer T>
class divisor {
 public:
  T number;
  bool meets_negatives = std::is_signed_v<T>;  // among the dividends, or in `number`

  explicit divisor(T by) : number(by) {
    const auto size = static_cast<std::make_unsigned_t<T>>(simd::abs(by));
    if (size < 2) return;
    using wide = simd::twice_as_wide_t<word>;
    shift_ = static_cast<std::uint8_t>(std::bit_width(static_cast<word>(size - 1)) - 1);
    const wide power = wide{1} << shift_;
    multiplier_ = static_cast<word>(((has_spare_bit ? power : 2 * power - size) << bits) / size + 1);
  }

  // Where branches of several registers meet, GCC copies them through memory.
  template <int N>
    requires simd::is_split<T, N>
  ETL_LIKE_INLINE simd::pack<T, N> quotient_of(simd::pack<T, N> x) const {
    return {quotient_of(x.lo), quotient_of(x.hi)};
  }

  template <class L>
  ETL_LIKE_INLINE L quotient_of(L x) const {
    if (multiplier_ == 0) return simd::multiply(x, L(number));
    if constexpr (has_spare_bit) {
      auto whole = simd::convert<signed_word>(x);
      using lanes = decltype(whole);
      lanes quotient = simd::reinterpret<signed_word>(times_multiplier(simd::reinterpret<word>(whole)));
      if (!meets_negatives) return simd::convert<T>(lanes(quotient >> shift_));
      const auto sign = lanes(whole >> (bits - 1)), flip = lanes(less_fn{}(number, T{0}) ? -1 : 0);
      quotient = lanes(simd::subtract(quotient, lanes(sign & static_cast<signed_word>(multiplier_))) >> shift_);
      return simd::convert<T>(simd::subtract(lanes(quotient ^ flip), lanes(sign ^ flip)));
    } else {
      const L high = times_multiplier(x);
      return L((high + (L(x - high) >> 1)) >> shift_);
    }
  }

 private:
  using word = unsigned_t<std::max<std::size_t>(sizeof(T), 2)>;
  using signed_word = std::make_signed_t<word>;
  static constexpr int bits = 8 * sizeof(word);
  static constexpr bool has_spare_bit = std::is_signed_v<T> || sizeof(T) == 1;

  template <class L>
  ETL_LIKE_INLINE L times_multiplier(L x) const {
    return simd::multiply_high(x, L(multiplier_));
  }

  std::uint8_t shift_ = 0;
  word multiplier_ = 0;  // none for 0, 1 and -1, which divide as they multiply
};

template <one_of<divide_fn, floor_divide_fn, remainder_fn, floor_remainder_fn> Op, integer T>
struct by_number<Op, T> : divisor<T>, functor<rule::arithmetic, cost::division> {
  using divisor<T>::divisor;

  template <class L>
  ETL_LIKE_INLINE L operator()(L x) const {
    const L by(this->number), quotient = this->quotient_of(x);
    if constexpr (std::same_as<Op, divide_fn>) return quotient;
    const auto rest = L(simd::subtract(x, simd::multiply(quotient, by)) & L(this->number == 0 ? 0 : -1));
    if constexpr (std::same_as<Op, remainder_fn>) {
      return rest;
    } else if constexpr (std::same_as<Op, floor_remainder_fn>) {
      return simd::select(rounded_up(rest, by), simd::add(rest, by), rest);
    } else {
      return simd::select(rounded_up(rest, by), simd::subtract(quotient, L(1)), quotient);
    }
  }
};

// AVX2 shifts narrow lanes only by a count that they share.
template <bool Left, integer T>
struct by_number<shift_fn<Left>, T> : functor<rule::arithmetic> {
  T number;

  explicit by_number(T count) : number(count) {}

  template <class L>
  ETL_LIKE_INLINE L operator()(L x) const {
    constexpr T last = 8 * sizeof(T) - 1;
    const bool fits = (number & last) == number;
    if (!fits && (Left || std::is_unsigned_v<T>)) return L(0);
    const int count = fits ? static_cast<int>(number) : last;
    if constexpr (simd::width_of<L> == 1) {
      return simd::shifted<Left>(x, T(count));
    } else {
      return Left ? x << count : x >> count;
    }
  }
};

template <class T>
  requires(std::floating_point<T> || integer<T>)
struct by_number<pow_fn, T> : functor<rule::arithmetic, cost::heavy> {
  T number;

  explicit by_number(T exponent) : number(exponent) {}

  template <class L>
  ETL_LIKE_INLINE L operator()(L x) const {
    if (number == 2) return simd::multiply(x, x);
    if constexpr (integer<T>) {
      if (!less_fn{}(number, T{0})) return simd::power_by_squaring(x, static_cast<std::make_unsigned_t<T>>(number));
    } else if constexpr (simd::width_of<L> != 1) {
      if constexpr (simd::has_fused) {
        if (number == 3) return cube_of(x);
      }
      return simd::power(x, number);
    }
    return simd::pow(x, L(number));
  }

 private:
  // What the square rounds away is put back, unless that is infinite.
  template <class L>
  static ETL_LIKE_INLINE L cube_of(L x) {
    const L square = simd::rounded_product(x, x), lost = simd::rounded_product(simd::fused(x, x, -square), x);
    return simd::fused(square, x, simd::select(simd::abs(lost) < simd::highest<T>, lost, L(0)));
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
