// oneDNN's sum: sources of any real types and layouts, each times its scale, added in order and converted once.
#pragma once

#include <initializer_list>
#include <vector>

#include "etl_like/expr/functions.hpp"
#include "etl_like/expr/operators.hpp"
#include "etl_like/primitives/any_view.hpp"
#include "etl_like/primitives/terms_kernel.hpp"
#include "etl_like/tensor/eval.hpp"

namespace etl_like::detail {

template <class R>
using item_t = std::remove_cvref_t<decltype(*std::begin(std::declval<const R&>()))>;

// Scales from braces, or from any container of numbers.
struct scale_list {
  inline_vector<double, 16> values;

  scale_list(std::initializer_list<double> scales) { append(scales); }
  template <class R>
    requires std::is_arithmetic_v<item_t<R>>
  scale_list(const R& scales) {
    append(scales);
  }

 private:
  template <class R>
  void append(const R& scales) {
    for (const auto scale : scales) values.push_back(static_cast<double>(scale));
  }
};

// The element type of an item of a list, or void if only the item knows.
template <class Item>
struct listed_element {};
template <expression Item>
  requires std::convertible_to<Item, any_view<Item::rank, typename Item::space>>
struct listed_element<Item> {
  using type = value_t<Item>;
};
template <int Rank, class Space>
struct listed_element<any_view<Rank, Space>> {
  using type = void;
};

template <class R>
concept source_list = !expression<R> && requires { typename listed_element<item_t<R>>::type; };

template <class Out, class... Sources>
struct scaled_result {
  using type =
      std::conditional_t<std::is_void_v<Out>, std::conditional_t<one_of<double, Sources...>, double, float>, Out>;
  static_assert(floating<type> || integer<type>, "etl_like: scaled_sum's result must be an integer or floating type");
  static_assert(!(complex_number<Sources> || ...), "etl_like: scaled_sum takes real sources; write s * a + t * b");
};

}  // namespace etl_like::detail

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Its parts are the terms.
template <class Source>
struct scaled_list_kind {
  static constexpr axis_set varying = all_axes(max_rank);
  using inputs = boost::hana::basic_tuple<>;

  static void each_input(const buffer&, const auto&) {}

  template <class T, class Space>
  static stage_list<> bind(program& p, const buffer& parts, extents_ref shape) {
    const std::span<const scaled_term> terms = unboxed<std::vector<scaled_term>>(parts);
    if constexpr (Space::is_host) {
      const int first = p.pending();
      push_terms(p, terms, shape);
      p.close_map(first, stage_for_terms<T, Source>(terms), &terms, shape);
    } else {
      device::push_scaled_sum(p, terms, dtype_of<T>, shape);
    }
    return {};
  }
};

template <class C, std::size_t... I, class... Es>
auto scaled_formula(const scale_list& scales, std::index_sequence<I...>, Es&&... sources) {
  return (... + (cast<C>(std::forward<Es>(sources)) * static_cast<C>(scales.values[I])));
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like {

/// The scales that `scaled_sum` takes: braces, or any container of numbers.
using scale_list = detail::scale_list;

}  // namespace etl_like

namespace etl_like::inline ETL_LIKE_ISA {

/// `scales[0] * first + scales[1] * ...`, lazily. The sources have one shape, and any real types and layouts.
///
/// Terms are added in order in `float`, or in `double` if a source or the result has 64 bits, and converted once to
/// `Out`: integers round ties to even and saturate, and NaN gives 0. Without `Out` the result is `float`, or `double`
/// if a source is. Throws `shape_error` if the shapes or the counts differ.
template <class Out = void, expression First, expression... Rest>
auto scaled_sum(const scale_list& scales, First&& first, Rest&&... rest) {
  static_assert(((rank_of<Rest> == rank_of<First>) && ...),
                "etl_like: scaled_sum needs sources of one shape; use broadcast_to, or write s * a + t * b");
  using result = typename detail::scaled_result<Out, value_t<First>, value_t<Rest>...>::type;
  constexpr bool wide = ((sizeof(result) == 8 || sizeof(value_t<First>) == 8) || ... || (sizeof(value_t<Rest>) == 8));
  detail::check_term_count(static_cast<std::size_t>(scales.values.size()), 1 + sizeof...(Rest));
  (detail::check_term_shape(first.shape(), rest.shape()), ...);
  return saturate_cast<result>(detail::scaled_formula<std::conditional_t<wide, double, float>>(
      scales, std::index_sequence_for<First, Rest...>{}, std::forward<First>(first), std::forward<Rest>(rest)...));
}

/// The same for a container of tensors, views or `any_view`s, which must not be empty. The expression holds its own
/// list. A list of `any_view`s gives `float` unless `Out` is named, since its types are not known when compiling.
template <class Out = void, detail::source_list Sources>
auto scaled_sum(const scale_list& scales, const Sources& sources) {
  using item = detail::item_t<Sources>;
  using space = typename item::space;
  using source = typename detail::listed_element<item>::type;
  detail::check_term_count(static_cast<std::size_t>(scales.values.size()), std::size(sources));
  const auto& shape = std::begin(sources)->shape();

  std::vector<detail::scaled_term> terms;
  terms.reserve(std::size(sources));
  const double* scale = scales.values.begin();
  for (const item& own : sources) {
    const any_view<item::rank, space>& erased = own;
    detail::check_term_shape(shape, erased.shape());
    terms.push_back({*scale++, erased.type(), erased.data(), {}, erased.owner()});
    std::copy(erased.strides().begin(), erased.strides().end(), terms.back().strides.begin());
  }
  using result = typename detail::scaled_result<Out, source>::type;
  return detail::composite_node<result, item::rank, space, detail::scaled_list_kind<source>>(
      shape, detail::boxed(std::move(terms)));
}

}  // namespace etl_like::inline ETL_LIKE_ISA
