// Counting in bins. The results are computed at once.
#pragma once

#include "etl_like/array/scan.hpp"
#include "etl_like/array/scatter.hpp"

namespace etl_like::detail {

// Equal bins, whose edges are NumPy's: low + i * step, rounded to the type of the data. If the range is the data's
// own, each step of that is rounded so too.
struct bin_edges {
  double low, high, step, per_unit, bins;
  // Where such edges would coincide or overflow, x lies (x * scale - origin + lead) / width of the way. Else it is 0.
  double width = 0, scale = 1, origin = 0, lead = 0;

  // Throws unless there are bins, and the range is finite. With no width, the range is widened by a half each way.
  static bin_edges between(double low, double high, index_t bins, bool in_float, bool steps_in_float);
};

// Writes the bins of elements [begin, end) to `bins`.
using bin_finder = void (*)(const void* context, index_t begin, index_t end, std::int32_t* bins);

// Adds 1, or the element's weight if there are any, to the total of each element's bin. The bin `size` is dropped.
void count_on_host(void* totals, index_t size, dtype type, const void* weights, index_t elements, bin_finder find,
                   const void* context);

}  // namespace etl_like::detail

namespace etl_like::detail::inline ETL_LIKE_ISA {

// The nearest edge is found by rounding, and one comparison with it then settles the side. What is outside gets `bins`.
template <class Edge, class Step>
struct bin_fn : functor<rule::arithmetic, cost::worth_storing> {
  bin_edges edges;

  template <class L>
  ETL_LIKE_FN ETL_LIKE_INLINE auto operator()(L x) const {
    if (edges.width != 0) {
      const L share = (simd::rounded_product(x, L(edges.scale)) - L(edges.origin) + L(edges.lead)) / L(edges.width);
      const L bin = simd::greater(simd::lesser(simd::floor(share * L(edges.bins)), L(edges.bins - 1)), L(0));
      return simd::convert<std::int32_t>(simd::select(x >= L(edges.low) && x <= L(edges.high), bin, L(edges.bins)));
    }
    const auto inside = x >= L(Edge(edges.low)) && x <= L(Edge(edges.high));
    const L nearest = simd::round(simd::rounded_product(x - L(edges.low), L(edges.per_unit)));
    const L offset = simd::convert<double>(simd::convert<Step>(simd::rounded_product(nearest, L(edges.step))));
    const L edge = simd::convert<double>(simd::convert<Edge>(simd::add(offset, L(edges.low))));
    const L bin = simd::greater(simd::lesser(simd::select(x < edge, nearest - L(1), nearest), L(edges.bins - 1)), L(0));
    return simd::convert<std::int32_t>(simd::select(inside, bin, L(edges.bins)));
  }
};

template <class... Weights>
using bin_result_t = promote_t<std::conditional_t<sizeof...(Weights) == 0, index_t, void>, total_t<Weights>...>;
// Floating weights are added in double.
template <class... Weights>
using bin_total_t = exact_t<bin_result_t<Weights...>>;

template <class E, class Weights>
void require_weights(const char* operation, const E& x, const Weights& weights) {
  static_assert(Weights::rank == E::rank, "etl_like: give one weight for each element; use broadcast_to");
  if (x.shape() != weights.shape())
    throw_shape_error(operation, "the weights {} do not fit {}", weights.shape(), x.shape());
}

// The totals of labels that lie in [0, size).
template <class Space, class Labels, class... Weights>
tensor<bin_result_t<Weights...>, 1, Space> totals_by_label(const char* operation, index_t size, const Labels& labels,
                                                           const Weights&... weights) {
  if constexpr (!Space::is_host && sizeof...(Weights) == 0) {
    return diff(searchsorted(sort(reshape(+labels, labels.size())), arange(size + 1)));
  } else {
    tensor<bin_total_t<Weights...>, 1, Space> totals(size);
    if constexpr (sizeof...(Weights) == 0) {
      scatter<0>(operation, scatter_plan::by::adding, view_of(totals), labels, 1);
    } else {
      scatter<0>(operation, scatter_plan::by::adding, view_of(totals), labels, weights...);
    }
    return totals;
  }
}

template <class Labels, class... Weights>
auto count_labels(const Labels& given, index_t least_size, const Weights&... weights) {
  static_assert(std::is_integral_v<value_t<Labels>>,
                "etl_like: bincount takes integers; use etl_like::cast, or histogram");
  using space = home_of_all<Labels, Weights...>;
  (require_weights("bincount", given, weights), ...);
  if (least_size < 0) throw_shape_error("bincount", "the least length {} is negative", shape_t<1>{least_size});
  const auto labels = dense_form<space>(cast<rule::no_bool<value_t<Labels>>>(given));
  index_t size = least_size;
  if (!labels.empty()) {
    const auto [least, greatest] = eval(std::tuple{min(labels), max(labels)});
    if (std::cmp_less(+least.item(), 0))
      throw index_error("bincount: the label " + std::to_string(least.item()) + " is negative");
    size =
        std::max(size, static_cast<index_t>(std::min<std::uint64_t>(greatest.item(), simd::highest<index_t> - 1)) + 1);
  }
  return totals_by_label<space>("bincount", size, labels, weights...);
}

template <bool OwnRange, class E, class... Weights>
tensor<bin_result_t<Weights...>, 1, home_of_all<E, Weights...>> count_in_bins(const E& x, index_t bins, double low,
                                                                              double high, const Weights&... weights) {
  require_order<E>();
  (require_weights("histogram", x, weights), ...);
  using space = home_of_all<E, Weights...>;
  using edge_type = std::conditional_t<floating<value_t<E>> && sizeof(value_t<E>) < 8, float, double>;
  constexpr bool in_float = std::same_as<edge_type, float>;
  const bin_fn<edge_type, std::conditional_t<OwnRange, edge_type, double>> find{
      {}, bin_edges::between(low, high, bins, in_float, in_float && OwnRange)};
  const auto bins_of = [&](const auto& part) {
    return make_map<std::int32_t>("histogram", find, cast<double>(cast<value_t<E>>(part)));
  };
  if constexpr (space::is_host) {
    const auto values = dense_form<host>(x);
    const auto find_bins = [&](index_t begin, index_t end, std::int32_t* found) {
      view<std::int32_t, 1>(found, {end - begin}, {1})
          .assign(bins_of(view<const value_t<E>, 1>(values.data() + begin, {end - begin}, {1})));
    };
    tensor<bin_total_t<Weights...>, 1> totals(bins);
    const auto count = [&](const void* each = nullptr) {
      count_on_host(
          totals.data(), bins, dtype_of<bin_result_t<Weights...>>, each, x.size(),
          [](const void* f, index_t begin, index_t end, std::int32_t* found) {
            (*static_cast<decltype(&find_bins)>(f))(begin, end, found);
          },
          &find_bins);
    };
    count(dense_form<host>(cast<total_t<Weights>>(weights)).data()...);
    return totals;
  } else {
    const auto totals = totals_by_label<space>("histogram", bins + 1, dense_form<space>(bins_of(x)), weights...);
    return slice<0>(totals, 0, bins);
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// How often each of 0, 1, ... up to the greatest occurs in `labels`, with zeros up to `least_length`. Throws
/// `index_error` if one is negative.
template <expression Labels>
auto bincount(const Labels& labels, index_t least_length = 0) {
  return detail::count_labels(labels, least_length);
}

/// The same, adding each label's weight. The result has the type of their `sum`.
template <expression Labels, expression Weights>
  requires(Weights::rank > 0)
auto bincount(const Labels& labels, const Weights& weights, index_t least_length = 0) {
  return detail::count_labels(labels, least_length, weights);
}

/// How many elements lie in each of `bins` equal parts of [low, high]. A bin holds its lower edge, and the last its
/// upper one too; NaN and what is outside are left out. Throws `shape_error` unless the range is finite and in order.
template <expression E>
auto histogram(const E& x, index_t bins, double low, double high) {
  return detail::count_in_bins<false>(detail::untracked(x), bins, low, high);
}

/// The same, adding each element's weight. The result has the type of their `sum`.
template <expression E, expression Weights>
auto histogram(const E& x, index_t bins, double low, double high, const Weights& weights) {
  return detail::count_in_bins<false>(detail::untracked(x), bins, low, high, weights);
}

/// The counts from the least element to the greatest, or over [0, 1] if there are none.
template <expression E>
auto histogram(const E& x, index_t bins) {
  const auto values = detail::dense_form<detail::home_of<E>>(detail::untracked(x));
  if (values.empty()) return detail::count_in_bins<true>(values, bins, 0, 1);
  const auto [low, high] = eval(std::tuple{min(values), max(values)});
  if constexpr (detail::integer<value_t<E>> && sizeof(value_t<E>) == 8) {
    // From the least, since a double cannot tell such integers as nanosecond timestamps apart.
    const auto least = static_cast<std::uint64_t>(low.item());
    return detail::count_in_bins<true>(cast<std::uint64_t>(values) - least, bins, 0,
                                       static_cast<double>(static_cast<std::uint64_t>(high.item()) - least));
  } else {
    return detail::count_in_bins<true>(values, bins, static_cast<double>(low.item()), static_cast<double>(high.item()));
  }
}

}  // namespace etl_like::inline ETL_LIKE_ISA
