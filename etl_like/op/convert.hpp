// Conversions between element types. None has undefined behaviour, whatever the value.
#pragma once

#include "etl_like/op/functor.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Truncates floating lanes, saturates them to To's range, and turns NaN into 0.
template <integer To, class L>
ETL_LIKE_FN ETL_LIKE_INLINE auto truncate_saturating(L x) {
  using from = simd::scalar_t<L>;
  const L bounded =
      simd::select(x >= L(from(simd::lowest<To>)), x, simd::select(x < L(0), L(from(simd::lowest<To>)), L(0)));
  if constexpr (sizeof(To) < sizeof(from)) {
    return simd::convert<To>(simd::lesser(bounded, L(from(simd::highest<To>))));
  } else {
    // The largest To rounds up to a power of two, the first value that does not fit.
    const auto too_big = x >= L(from(simd::highest<To>));
    const auto converted = simd::convert<To>(simd::select(too_big, L(0), bounded));
    return simd::select(too_big, decltype(converted)(simd::highest<To>), converted);
  }
}

template <class To>
struct cast_fn : functor<rule::arithmetic, cost::none> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(L x) const {
    using from = simd::scalar_t<L>;
    if constexpr (simd::is_complex<L>) {
      if constexpr (complex_number<To>) {
        return complex_lanes<L>(simd::convert<real_t<To>>(x.re), simd::convert<real_t<To>>(x.im));
      } else if constexpr (std::same_as<To, bool>) {
        return x != L(0);
      } else {
        return (*this)(x.re);
      }
    } else if constexpr (complex_number<To>) {
      return complex_lanes<L>(simd::convert<real_t<To>>(x), 0);
    } else if constexpr (integer<To> && std::is_floating_point_v<from>) {
      return truncate_saturating<To>(x);
    } else if constexpr (float16<To> && sizeof(from) >= 4 && !std::same_as<from, float>) {
      return round_to_odd_lanes(x);
    } else {
      return simd::convert<compute_t<To>>(x);
    }
  }
  static constexpr auto slopes(auto, auto) { return slope::one{}; }

 private:
  template <class L>
  using complex_lanes = simd::lanes_t<compute_t<To>, simd::width_of<L>>;

  // Rounding to the nearest float and then to 16 bits would round twice.
  template <class L>
  ETL_LIKE_FN static auto round_to_odd_lanes(L x) {
    if constexpr (simd::width_of<L> == 1) {
      return round_to_odd(x);
    } else if constexpr (std::is_integral_v<simd::scalar_t<L>>) {
      if constexpr (sizeof(simd::scalar_t<L>) == 8) {
        const L top = x >> 52;
        x = simd::select(top != 0 && top != -1, fit_to_double(x), x);
      }
      return round_to_odd_lanes(simd::convert<double>(x));
    } else {
      const auto nearest = simd::convert<float>(x);
      const L back = simd::convert<double>(nearest);
      const auto bits =
          simd::reinterpret<std::int32_t>(nearest) - simd::convert<std::int32_t>(simd::abs(back) > simd::abs(x));
      return simd::reinterpret<float>(bits | simd::convert<std::int32_t>(back != x));
    }
  }
};

template <class To>
struct saturate_cast_fn : functor<rule::arithmetic, cost::cheap, domain::real> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(L x) const {
    using from = simd::scalar_t<L>;
    if constexpr (std::is_floating_point_v<from>) {
      return truncate_saturating<To>(simd::round(x));
    } else {
      if constexpr (std::int64_t{simd::lowest<from>} < std::int64_t{simd::lowest<To>})
        x = simd::greater(x, L(simd::lowest<To>));
      if constexpr (std::uint64_t{simd::highest<from>} > std::uint64_t{simd::highest<To>})
        x = simd::lesser(x, L(simd::highest<To>));
      return simd::convert<To>(x);
    }
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
