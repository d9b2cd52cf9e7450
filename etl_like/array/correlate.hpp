// Weighted sums of each element's neighbours.
#pragma once

#include "etl_like/array/pad.hpp"
#include "etl_like/expr/operators.hpp"
#include "etl_like/expr/reductions.hpp"
#include "etl_like/expr/views.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Each of Axes gets a window at the end, and keeps its length. Every pad comes before any window, so that it pads only
// what is in memory.
template <int Axis, int... Others, class E, class Fill>
auto centred_windows(const E& x, std::span<const index_t> sizes, const Fill& fill) {
  const auto wider = pad<Axis>(x, sizes[0] / 2, (sizes[0] - 1) / 2, fill);
  constexpr int place = rank_of<E>;
  if constexpr (sizeof...(Others) == 0) {
    return sliding_window<Axis>(wider, sizes[0]);
  } else {
    constexpr int last = place + sizeof...(Others);
    constexpr auto own_first = axis_table<last + 1>([](int axis) {
      return axis < place ? axis : axis == place ? last : axis - 1;
    });
    return rearrange<own_first>(
        sliding_window<Axis>(centred_windows<Others...>(wider, sizes.subspan(1), fill), sizes[0]));
  }
}

// One axis at a time, since a short sum along one needs no states.
template <int Count, class E>
auto sum_of_last(const E& terms) {
  if constexpr (Count == 1) {
    return sum<-1>(terms);
  } else {
    return sum_of_last<Count - 1>(sum<-1>(terms));
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// The sum of each element's neighbours along `Axes`, or along every axis, weighted by `taps`, as in
/// `scipy.ndimage.correlate`. `taps` has an axis for each of those, and tap `size / 2` lies on the element itself. Past
/// the edges `x` goes on as `pad` would with `fill`. The result has the shape of `x` and the type of `sum(x * taps)`.
/// Throws `shape_error` if `taps` is empty.
template <int... Axes, expression E, expression Taps, detail::pad_fill Fill = bool>
auto correlate(const E& x, const Taps& taps, Fill fill = {}) {
  static_assert(Taps::rank > 0 && Taps::rank == (sizeof...(Axes) == 0 ? E::rank : sizeof...(Axes)),
                "etl_like: correlate needs taps with an axis for each axis that it names, or for each of x");
  static_assert(E::rank + Taps::rank <= max_rank, "etl_like: the ranks of x and taps must add up to at most max_rank");
  if constexpr (sizeof...(Axes) == 0) {
    return [&]<int... All>(std::integer_sequence<int, All...>) {
      return correlate<All...>(x, taps, fill);
    }(std::make_integer_sequence<int, E::rank>{});
  } else {
    static_cast<void>(detail::checked_axes<E::rank, Axes...>());
    if (taps.size() == 0) detail::throw_shape_error("correlate", "the taps of shape {} are empty", taps.shape());
    const auto windows = detail::centred_windows<detail::checked_axis<Axes, E::rank>()...>(x, taps.shape(), fill);
    using product = value_t<decltype(windows * taps)>;
    if constexpr (detail::float16<product>) {
      return cast<product>(detail::sum_of_last<Taps::rank>(cast<float>(windows) * cast<float>(taps)));
    } else {
      return detail::sum_of_last<Taps::rank>(windows * taps);
    }
  }
}

}  // namespace etl_like::inline ETL_LIKE_ISA
