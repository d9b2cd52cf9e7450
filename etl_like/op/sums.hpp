// Sums and means, whose error does not grow with length.
#pragma once

#include "etl_like/op/convert.hpp"
#include "etl_like/op/fold.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class T>
using widest_t =
    std::conditional_t<std::is_integral_v<T>, std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>,
                       std::conditional_t<complex_number<T>, std::complex<double>, double>>;

// A running total with precision to spare: a wider type where there is one.
template <class T>
struct running_sum {
  widest_t<T> total;

  ETL_LIKE_FN static running_sum of(widest_t<T> value) { return {value}; }
  ETL_LIKE_FN static running_sum of(double value, double count) { return {value * count}; }
  ETL_LIKE_FN running_sum operator+(running_sum other) const { return {simd::add(total, other.total)}; }
  ETL_LIKE_FN widest_t<T> value() const { return total; }
  ETL_LIKE_FN double over(double count) const { return static_cast<double>(total) / count; }
};

// It keeps what each addition rounds away. A sum that overflows goes on in a larger unit, since its mean may fit.
template <>
struct running_sum<double> {
  double total, lost;
  index_t is_shrunk;

  ETL_LIKE_FN static running_sum of(double value) { return {value, 0, 0}; }
  ETL_LIKE_FN static running_sum of(double value, double count) {
    const bool overflows = !is_finite(value * count);
    if (overflows) value /= large_unit;
    const double product = simd::rounded_product(value, count);
    return {product, std::fma(value, count, -product), overflows};
  }
  ETL_LIKE_FN running_sum operator+(running_sum other) const {
    if (__builtin_expect(is_finite(total + other.total) && (is_shrunk | other.is_shrunk) == 0, 1)) return plus(other);
    return shrunk().plus(other.shrunk());
  }
  ETL_LIKE_FN double value() const { return (is_finite(lost) ? total + lost : total) * unit(); }

  // The remainder corrects the quotient, so that equal values give themselves back.
  ETL_LIKE_FN double over(double count) const {
    const double quotient = total / count;
    if (!is_finite(quotient) || !is_finite(lost)) return quotient * unit();
    return (quotient + (std::fma(-quotient, count, total) + lost) / count) * unit();
  }

 private:
  static constexpr double large_unit = 0x1p64;

  // What is lost beside an infinity is NaN, and may be so beside the largest double.
  ETL_LIKE_FN static bool is_finite(double x) { return simd::abs(x) < simd::highest<double>; }
  ETL_LIKE_FN double unit() const { return is_shrunk != 0 ? large_unit : 1; }
  ETL_LIKE_FN running_sum shrunk() const {
    return is_shrunk != 0 ? *this : running_sum{total / large_unit, lost / large_unit, 1};
  }
  ETL_LIKE_FN running_sum plus(running_sum other) const {
    const double sum = total + other.total;
    return {sum, lost + (other.lost + simd::lost_in_sum(total, other.total, sum)), is_shrunk};
  }
};

template <class T>
struct running_sum<std::complex<T>> {
  running_sum<T> re, im;

  ETL_LIKE_FN static running_sum of(simd::complex<T> z) { return {running_sum<T>::of(z.re), running_sum<T>::of(z.im)}; }
  ETL_LIKE_FN running_sum operator+(running_sum other) const { return {re + other.re, im + other.im}; }
  ETL_LIKE_FN simd::complex<double> value() const { return {re.value(), im.value()}; }
  ETL_LIKE_FN simd::complex<double> over(double count) const { return {re.over(count), im.over(count)}; }
};

template <class Result, class V>
ETL_LIKE_FN Result finish_as(V value) {
  return to_element<Result>(cast_fn<Result>{}(value));
}

// Small integers add in lanes just wide enough for a run.
template <class T>
struct sum_fold {
  template <std::size_t Bytes>
  using sized = std::conditional_t<std::is_signed_v<T>, signed_t<Bytes>, unsigned_t<Bytes>>;
  using fold =
      std::conditional_t<std::is_integral_v<T>, plus_fold<sized<2 * sizeof(T)>, sized<4 * sizeof(T)>>, plus_fold<T>>;
};
template <complex_number T>
struct sum_fold<T> {
  using fold = plus_fold<compute_t<T>>;
};

// T is not bool or a 16-bit float, here and in the other reducers: expr/reductions.hpp converts those first.
template <class T, class Result = std::conditional_t<std::is_integral_v<T>, widest_t<T>, T>>
struct sum_reducer : sum_fold<T> {
  using state = running_sum<T>;
  using result = Result;
  static constexpr const char* name = "sum";
  static constexpr bool minds_range = !std::is_integral_v<T>;

  ETL_LIKE_FN state identity() const { return {}; }
  ETL_LIKE_FN state step(state s, compute_t<T> value) const { return s + state::of(value); }
  ETL_LIKE_FN state merge(state s, state t) const { return s + t; }
  ETL_LIKE_FN result finish(state s, index_t) const { return finish_as<result>(s.value()); }

  template <class Total>
  ETL_LIKE_FN state settle(Total total) const {
    return state::of(total);
  }

  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE static auto doubts(L total, L) {
    if constexpr (simd::is_complex<L>) {
      return doubts(total.re, total.re) || doubts(total.im, total.im);
    } else {
      return !(simd::abs(total) < L(simd::highest<simd::scalar_t<L>>));
    }
  }

  // The operand's gradient, from that of the result y. Both g and y keep the reduced axes, which `over` knows.
  auto gradient(auto g, auto, auto, auto over) const { return over.spread(g); }
};

template <class T>
struct mean_reducer : sum_reducer<T> {
  using result = std::conditional_t<std::is_integral_v<T>, double, T>;
  static constexpr const char* name = "mean";
  // Nothing looks for constant runs of complex numbers, so they step.
  static constexpr bool only_steps = complex_number<T>;

  ETL_LIKE_FN result finish(running_sum<T> s, index_t count) const {
    return finish_as<result>(s.over(static_cast<double>(count)));
  }

  template <std::floating_point V>
  ETL_LIKE_FN running_sum<T> repeated(V value, index_t count) const {
    return running_sum<T>::of(value, static_cast<double>(count));
  }

  auto gradient(auto g, auto, auto, auto over) const { return over.spread(g / over.count()); }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
