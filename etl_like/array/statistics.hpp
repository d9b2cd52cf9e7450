// Quantiles, and the reductions that leave NaN out. All are lazy, and take their axes as the others do.
#pragma once

#include "etl_like/array/pad.hpp"
#include "etl_like/array/sort.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// The value a share of the way from one sorted element to the next, from whichever end is nearer.
struct between_fn : functor<rule::arithmetic> {
  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE L operator()(L low, L high, L share) const {
    const L gap = high - low;
    const L near = simd::select(share < L(0.5), low + simd::rounded_product(gap, share),
                                high - simd::rounded_product(gap, L(1) - share));
    // A gap may be infinite, or overflow.
    const L far = simd::rounded_product(low, L(1) - share) + simd::rounded_product(high, share);
    return simd::select(low == high, low,
                        simd::select(simd::abs(gap) < L(simd::highest<simd::scalar_t<L>>), near, far));
  }
  static constexpr auto slopes(auto, auto, auto, auto share) { return slope::each(1 - share, share); }
};

template <class E>
auto without_nan(const E& x, summed_t<E> instead) {
  return where(isnan(x), instead, x);
}

// Each NaN becomes a distance of 0 from the mean, which adds only to the count.
template <bool Root, int... Axes, class E, class Mean, class... Options>
auto nan_variance(const E& x, const Mean& mean, Options... options) {
  require_order<E>();
  using type = value_t<Mean>;
  // In halves for a root, which may fit where a distance does not.
  constexpr float share = Root ? 0.5F : 1;
  const auto rough = where(isnan(x), 0, cast_node<type>(x) * share - mean * share);
  const auto count = count_nonzero<Axes...>(!isnan(x), keepdims);
  // The second mean makes up for the rounding of the first.
  const auto distances = where(isnan(x), 0, rough - sum<Axes...>(rough, keepdims) / count);
  const auto freedom = count - (index_t{0} + ... + freedom_of(options));
  const index_t length = x.size() / std::max<index_t>(mean.size(), 1);
  const auto ratio = static_cast<type>(length) / cast_node<type>(freedom);
  const auto spread = [&] {
    if constexpr (Root) {
      return stddev<Axes...>(distances, keepdims) * (sqrt(ratio) / share);
    } else {
      return var<Axes...>(distances, keepdims) * ratio;
    }
  }();
  const auto kept = where(freedom > 0, spread, std::numeric_limits<float>::quiet_NaN());
  // Over axes of one element, a reduction changes only the shape.
  if constexpr (one_of<keepdims_t, Options...>) {
    return kept;
  } else {
    return sum<Axes...>(kept);
  }
}

template <extreme Which, class Axes, class... Keep, class E>
auto nan_extremum(const E& x) {
  if constexpr (floating<value_t<E>>) {
    const auto found = extremum<Which, Axes, Keep...>(without_nan(x, extreme_fold<summed_t<E>, Which>::identity));
    return where(extremum<extreme::least, Axes, Keep...>(isnan(x)), std::numeric_limits<float>::quiet_NaN(), found);
  } else {
    return extremum<Which, Axes, Keep...>(x);
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// The value that a share `q` of the elements lie below, interpolated linearly as in NumPy: NaN if there is one, or
/// none. Integers give `double`. Throws `shape_error` unless `q` is from 0 to 1.
template <int... Axes, expression E, detail::keep_option... Keep>
auto quantile(const E& x, double q, Keep... keep) {
  if (!(0 <= q && q <= 1)) detail::throw_shape_error("quantile", "q must be from 0 to 1");
  using type = detail::statistic_t<E>;
  constexpr detail::axis_set reduced = detail::checked_axes<E::rank, Axes...>();
  const auto sorted = sort(detail::in_rows<reduced>("quantile", +x));
  const index_t last = std::max<index_t>(sorted.extent(-1), 1) - 1;
  const auto at = [&](index_t index) {
    const auto found = cast<type>(slice<-1>(sorted, index, index + 1));
    return pad<-1>(found, 0, 1 - found.extent(-1), std::numeric_limits<type>::quiet_NaN());
  };
  const double place = q * static_cast<double>(last), below = std::floor(place);
  const auto value = detail::apply<detail::between_fn>("quantile", at(static_cast<index_t>(below)),
                                                       at(static_cast<index_t>(std::ceil(place))), place - below);
  auto shape = x.shape();
  for (int axis = 0; axis < E::rank; ++axis)
    shape[axis] = detail::contains(reduced, E::rank - 1 - axis) ? 1 : shape[axis];
  // Over axes of one element, a reduction changes only the shape.
  return max<Axes...>(reshape(where(isnan(at(last)), at(last), value), shape), keep...);
}

/// The middle element, or the mean of the two middle ones: `quantile` at 0.5.
template <int... Axes, expression E, detail::keep_option... Keep>
auto median(const E& x, Keep... keep) {
  return quantile<Axes...>(x, 0.5, keep...);
}

/// `sum` of the elements that are not NaN.
template <int... Axes, expression E, detail::keep_option... Keep>
auto nansum(const E& x, Keep... keep) {
  return sum<Axes...>(where(isnan(x), false, x), keep...);
}

/// `mean` of the elements that are not NaN.
template <int... Axes, expression E, detail::keep_option... Keep>
auto nanmean(const E& x, Keep... keep) {
  const auto values = detail::reduced_as<detail::statistic_t<E>>(x);
  const auto total = nansum<Axes...>(values, keep...);
  const auto count = count_nonzero<Axes...>(!isnan(values), keep...);
  // The mean may fit where the sum does not. A power of two changes no digit of such large terms.
  return where(isinf(total), nansum<Axes...>(values * 0x1p-64F, keep...) / count * 0x1p64F, total / count);
}

/// `var` of the elements that are not NaN: NaN unless there are more than `ddof`.
template <int... Axes, expression E, detail::variance_option... Options>
auto nanvar(const E& x, Options... options) {
  return detail::nan_variance<false, Axes...>(x, nanmean<Axes...>(x, keepdims), options...);
}

/// The root of `nanvar`.
template <int... Axes, expression E, detail::variance_option... Options>
auto nanstd(const E& x, Options... options) {
  return detail::nan_variance<true, Axes...>(x, nanmean<Axes...>(x, keepdims), options...);
}

/// `min` of the elements that are not NaN, or NaN if all are.
template <int... Axes, expression E, detail::keep_option... Keep>
auto nanmin(const E& x, Keep...) {
  return detail::nan_extremum<detail::extreme::least, detail::axes<Axes...>, Keep...>(x);
}

/// `max` of the elements that are not NaN, or NaN if all are.
template <int... Axes, expression E, detail::keep_option... Keep>
auto nanmax(const E& x, Keep...) {
  return detail::nan_extremum<detail::extreme::greatest, detail::axes<Axes...>, Keep...>(x);
}

}  // namespace etl_like::inline ETL_LIKE_ISA
