// Products of many factors, which may leave the range of a double on the way and come back.
#pragma once

#include "etl_like/op/arithmetic.hpp"
#include "etl_like/op/sums.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Within a factor of two of the magnitude, and finite if x is.
template <class L>
ETL_LIKE_FN ETL_LIKE_INLINE auto rough_size(L x) {
  const auto size = taxicab_fn{}(x);
  if constexpr (simd::is_complex<L>) {
    return simd::select(size < simd::highest<double>, size, simd::abs(x.re) / 2 + simd::abs(x.im) / 2);
  } else {
    return size;
  }
}

// Whether `product`, which is a * b, has overflowed or lost digits. The factors are real or complex doubles.
template <class L>
ETL_LIKE_FN ETL_LIKE_INLINE auto leaves_range(L a, L b, L product) {
  using real = decltype(rough_size(a));
  const real of_a = rough_size(a), of_b = rough_size(b), size = rough_size(product), top(simd::highest<double>);
  return !(size >= real(simd::smallest_normal<double>) && size < top) && of_a > real(0) && of_b > real(0) &&
         of_a < top && of_b < top;
}

// The number `scaled` times 2 to the power `exponent`, which stays 0 as long as it can.
template <class V>
struct running_product {
  V scaled;
  index_t exponent;

  ETL_LIKE_FN static running_product of(V value) { return {value, 0}; }

  ETL_LIKE_FN running_product operator*(running_product other) const {
    const V product = simd::multiply(scaled, other.scaled);
    if (__builtin_expect(!leaves_range(scaled, other.scaled, product), 1)) return {product, exponent + other.exponent};
    const running_product a = near_one(), b = other.near_one();
    return {simd::multiply(a.scaled, b.scaled), a.exponent + b.exponent};
  }

  ETL_LIKE_FN running_product operator+(running_product other) const {
    if (scaled == 0 || other.scaled == 0) return scaled == 0 ? other : *this;
    const V sum = scaled + other.scaled;
    if (exponent == other.exponent && std::isfinite(sum)) return {sum, exponent};
    if (!std::isfinite(scaled) || !std::isfinite(other.scaled)) return {sum, 0};
    const running_product a = near_one(), b = other.near_one();
    const index_t top = simd::greater(a.exponent, b.exponent);
    return {a.shifted(a.exponent - top) + b.shifted(b.exponent - top), top};
  }

  ETL_LIKE_FN V value() const { return exponent == 0 ? scaled : shifted(exponent); }

 private:
  ETL_LIKE_FN running_product near_one() const {
    const int own = std::ilogb(rough_size(scaled));
    return {shifted(-own), exponent + own};
  }
  ETL_LIKE_FN V shifted(index_t wanted) const {
    constexpr index_t far = 4096;
    const auto by = static_cast<int>(simd::greater(-far, simd::lesser(wanted, far)));
    if constexpr (simd::is_complex<V>) {
      return {std::ldexp(scaled.re, by), std::ldexp(scaled.im, by)};
    } else {
      return std::ldexp(scaled, by);
    }
  }
};

template <std::integral V>
struct running_product<V> {
  V wrapped;

  ETL_LIKE_FN static running_product of(V value) { return {value}; }
  ETL_LIKE_FN running_product operator*(running_product other) const {
    return {simd::multiply(wrapped, other.wrapped)};
  }
  ETL_LIKE_FN V value() const { return wrapped; }
};

// A product that underflows becomes NaN, so that its run is doubted and one with a factor of 0 is not.
template <class T>
struct times_fold : unbounded_fold<T> {
  static constexpr T identity = 1;

  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L product, L x) const {
    const L next = simd::multiply(product, x);
    if constexpr (std::is_integral_v<T>) {
      return next;
    } else {
      const auto vanishes = simd::abs(next) < L(simd::smallest_normal<T>) && product != L(0) && x != L(0);
      return simd::select(vanishes, L(simd::not_a_number<T>), next);
    }
  }
};

template <class T>
struct product_fold {
  using fold = times_fold<widest_t<T>>;
  static constexpr bool minds_range = !std::is_integral_v<T>, steps_when_doubted = true;

  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE static auto doubts(L total, L) {
    return !(simd::abs(total) < L(simd::highest<double>));
  }
};
template <complex_number T>
struct product_fold<T> {};

template <class T, class Result = std::conditional_t<std::is_integral_v<T>, widest_t<T>, T>>
struct prod_reducer : product_fold<T> {
  using state = running_product<compute_t<widest_t<T>>>;
  using result = Result;
  static constexpr const char* name = "prod";

  ETL_LIKE_FN state identity() const { return state::of(1); }
  ETL_LIKE_FN state step(state s, compute_t<T> value) const { return s * state::of(cast_fn<widest_t<T>>{}(value)); }
  ETL_LIKE_FN state merge(state s, state t) const { return s * t; }
  ETL_LIKE_FN result finish(state s, index_t) const { return finish_as<result>(s.value()); }
  ETL_LIKE_FN state settle(compute_t<widest_t<T>> total) const { return state::of(total); }

  auto gradient(auto g, auto, auto x, auto over) const { return chain(g, over.product_of_others(x)); }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
