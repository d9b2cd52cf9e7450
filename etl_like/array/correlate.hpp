// Weighted sums of each element's neighbours.
#pragma once

#include "etl_like/array/pad.hpp"
#include "etl_like/expr/operators.hpp"
#include "etl_like/expr/reductions.hpp"
#include "etl_like/expr/views.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// An empty axis needs nothing to go on with.
template <int Axis, int... Others, class E, class Fill>
auto padded_for_windows(const E& x, const index_t* sizes, const Fill& fill) {
  const index_t size = x.extent(Axis) == 0 ? 1 : *sizes;
  auto wider = pad<Axis>(x, size / 2, (size - 1) / 2, fill);
  if constexpr (sizeof...(Others) == 0) {
    return wider;
  } else {
    return padded_for_windows<Others...>(wider, sizes + 1, fill);
  }
}

// As sliding_window for each of Axes, but an empty one stays empty.
template <int Axis, int... Others, class E>
auto with_windows(const E& x, const index_t* sizes) {
  reindexing<E::rank, E::rank + 1> mapping;
  for (int axis = 0; axis < E::rank; ++axis)
    mapping.walk(axis, axis, std::max<index_t>(x.shape()[axis] - (axis == Axis ? *sizes - 1 : 0), 0));
  mapping.walk(E::rank, Axis, *sizes);
  checked_count("correlate", mapping.shape);
  auto windows = reindex<all_axes(E::rank + 1)>(x, mapping);
  if constexpr (sizeof...(Others) == 0) {
    return windows;
  } else {
    return with_windows<Others...>(windows, sizes + 1);
  }
}

// The type in which products of this type are taken, so that none wraps or is rounded to 16 bits.
template <class T>
struct term_type {
  using type = std::conditional_t<float16<T>, float, T>;
};
template <std::integral T>
struct term_type<T> {
  static constexpr std::size_t bytes = std::min<std::size_t>(2 * sizeof(T), 8);
  using type = std::conditional_t<std::is_signed_v<T> || std::same_as<T, bool>, signed_t<bytes>, unsigned_t<bytes>>;
};

// One axis at a time, since a short sum along one needs no states.
template <int Count, class E>
auto sum_of_last(const E& terms) {
  if constexpr (Count == 1) {
    return sum<-1>(terms);
  } else {
    return sum_of_last<Count - 1>(sum<-1>(terms));
  }
}

template <int... Axes, class E, class Taps, class Fill>
auto summed_windows(const E& x, const Taps& taps, const Fill& fill) {
  const auto sizes = taps.shape();
  const auto windows = with_windows<Axes...>(padded_for_windows<Axes...>(x, sizes.data(), fill), sizes.data());
  using product = value_t<decltype(windows * taps)>;
  using term = typename term_type<product>::type;
  if constexpr (std::same_as<term, product>) {
    return sum_of_last<Taps::rank>(windows * taps);
  } else {
    return cast<value_t<decltype(sum(windows * taps))>>(
        sum_of_last<Taps::rank>(cast<term>(windows) * cast<term>(taps)));
  }
}

// One result, from the offset of its line in x and its place along each of Count axes.
template <class Result, class T, class Tap, int Count>
struct neighbours_fn : element_functor {
  using adder = sum_reducer<Result>;

  struct axis {
    extension span;  // of one window
    index_t stride, tap_stride;
  };

  const T* data;
  const Tap* taps;
  T fill;
  axis axes[Count];

  template <class... Places>
  ETL_LIKE_FN Result operator()(index_t offset, Places... places) const {
    return adder{}.finish(add<0>({}, data + offset, taps, places...), 0);
  }

 private:
  // `at` is null once an axis has left x for the fill.
  template <int Axis, class... Places>
  ETL_LIKE_FN running_sum<Result> add(running_sum<Result> total, const T* at, const Tap* tap, index_t place,
                                      Places... others) const {
    const axis& own = axes[Axis];
    for (index_t k = 0; k < own.span.count; ++k) {
      const index_t source = own.span.source(place + own.span.first + k);
      total = add<Axis + 1>(total, at == nullptr || source < 0 ? nullptr : at + source * own.stride,
                            tap + k * own.tap_stride, others...);
    }
    return total;
  }
  template <int>
  ETL_LIKE_FN running_sum<Result> add(running_sum<Result> total, const T* at, const Tap* tap) const {
    const cast_fn<Result> widen{};
    return adder{}.step(total, multiply_fn{}(widen(to_compute(at == nullptr ? fill : *at)), widen(to_compute(*tap))));
  }
};

// The gradient of f(x), from g; grad/vjp.hpp defines it.
template <class F, class G, class X>
auto pulled_back(const F& f, const G& g, const X& x);

// A GPU has no tiles to lay a pad's edges in, so each thread finds its neighbours in x itself.
template <class Fill, int... Axes>
struct correlate_op : external_op {
  static constexpr bool has_complex_gradient = true;

  Fill fill;

  template <class Result, class T, class Tap, int Rank, class Space>
  void operator()(const view<Result, Rank, Space>& out, const view<const T, Rank, Space>& x,
                  const view<const Tap, sizeof...(Axes), Space>& taps) const {
    neighbours_fn<Result, T, Tap, sizeof...(Axes)> sums{{}, x.data(), taps.data(), {}, {}};
    auto rule = extension::by::second_operand;
    if constexpr (std::same_as<Fill, pad_mode>) {
      rule = static_cast<extension::by>(fill);
    } else {
      sums.fill = checked_scalar<T>("correlate", fill);
    }
    shape_t<Rank> across = x.strides();
    for (int k = 0; const int axis : {Axes...}) {
      const index_t size = taps.extent(k);
      sums.axes[k] = {{x.extent(axis), -(size / 2), size, rule}, std::exchange(across[axis], 0), taps.strides()[k]};
      ++k;
    }
    const auto along = [&](int axis) {
      shape_t<Rank> steps{};
      steps[axis] = 1;
      return counter_node<Rank>(out.shape(), steps);
    };
    out.assign(make_map<Result>("correlate", sums, counter_node<Rank>(out.shape(), across), along(Axes)...));
  }

  template <int I>
  auto gradient(const auto& g, const auto&, const auto& x, const auto& taps) const {
    if constexpr (I == 0) {
      return pulled_back([&](const auto& own) { return summed_windows<Axes...>(own, taps, fill); }, g, x);
    } else {
      return pulled_back([&](const auto& own) { return summed_windows<Axes...>(x, own, fill); }, g, taps);
    }
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// The sum of each element's neighbours along `Axes`, or along every axis, weighted by `taps`, as in
/// `scipy.ndimage.correlate`. `taps` has an axis for each of those, and tap `size / 2` lies on the element itself. Past
/// the edges `x` goes on as `pad` would with `fill`. The result has the shape of `x` and the type of `sum(x * taps)`.
/// Integers are widened before they are multiplied. Throws `shape_error` if `taps` is empty.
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
    auto sums = detail::summed_windows<detail::checked_axis<Axes, E::rank>()...>(x, taps, fill);
    if constexpr (detail::home_of_all<E, Taps>::is_host) {
      return sums;
    } else {
      using op = detail::correlate_op<Fill, detail::checked_axis<Axes, E::rank>()...>;
      return detail::make_external<value_t<decltype(sums)>>("correlate", x.shape(), op{{}, fill}, x, taps);
    }
  }
}

}  // namespace etl_like::inline ETL_LIKE_ISA
