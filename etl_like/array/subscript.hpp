// x(...) and x[...] with ranges, indices and masks.
#pragma once

#include "etl_like/array/mask.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class E, class... Is>
auto sliced(E& x, const Is&... subscripts) {
  constexpr int given = sizeof...(Is), rank = E::rank - (0 + ... + (std::same_as<Is, range> ? 0 : 1));
  static_assert(given <= E::rank, "etl_like: give at most one range or index for each axis");
  constexpr axis_set varying = [] {
    constexpr bool is_kept[] = {std::same_as<Is, range>...};
    axis_set set = 0;
    for (int axis = 0; axis < E::rank; ++axis) {
      if (axis >= given || is_kept[axis]) set = 2 * set + (contains(varying_v<E>, E::rank - 1 - axis) ? 1 : 0);
    }
    return set;
  }();
  reindexing<E::rank, rank> mapping;
  int from = 0, to = 0;
  const auto apply_to_axis = [&]<class I>(const I& subscript) {
    const index_t extent = x.shape()[from];
    if constexpr (std::same_as<I, range>) {
      const index_t first = subscript.step > 0 ? 0 : extent, beyond = subscript.step > 0 ? extent : -extent - 1;
      const slice_range part =
          resolve_slice(subscript.start.value_or(first), subscript.stop.value_or(beyond), subscript.step, extent);
      mapping.start[from] = part.start;
      mapping.walk(to++, from, part.extent, part.step);
    } else {
      mapping.start[from] = wrapped_index(static_cast<index_t>(subscript), extent, from, "operator()");
    }
    ++from;
  };
  (apply_to_axis(subscripts), ...);
  while (from < E::rank) apply_to_axis(range{});
  return reindex<varying>(x, mapping);
}

// What x[indices] of a tensor or view returns. It reads as `take`, and assigning to it writes x in the indices' order.
template <class Window, class Indices, int Axis = 0>
class taken_view : public decltype(take<Axis>(std::declval<const Window&>(), std::declval<const Indices&>())) {
 public:
  using node = decltype(take<Axis>(std::declval<const Window&>(), std::declval<const Indices&>()));

  taken_view(const Window& x, const Indices& indices) : node(take<Axis>(x, indices)), x_(x), indices_(indices) {}
  taken_view(const taken_view&) = default;
  ~taken_view() = default;
  taken_view& operator=(const taken_view&) const& = delete;  // etl_like: to change it, write tensor t = x[indices]

  template <operand E>
  void assign(const E&) const& = delete;  // etl_like: to change it, write tensor t = x[indices]
  template <operand E>
  void assign(const E& source) && {
    std::move(*this) = source;
  }
  template <operand E>
  const taken_view& operator=(const E& source) && {
    scatter<Axis>("assign", scatter_plan::by::assigning, view_of(x_), indices_, source);
    return *this;
  }

 private:
  Window x_;
  Indices indices_;
};

// A view of x itself if it has elements, else of its value.
template <class Space, class E>
auto subscripted_view(E& x) {
  if constexpr (has_window<E&>) {
    return window_of(x);
  } else {
    return stored_form<Space>(x);
  }
}

template <class T, int From, class Space, class Mask>
selection<T, From, Mask::rank, Space> make_selection(const view<T, From, Space>& x, const Mask& mask) {
  static_assert(Mask::rank <= From, "etl_like: the mask has more axes than x; reduce it with any or all");
  check_mask(mask.shape(), x.shape());
  return {x, dense_form<Space>(mask)};
}

template <class E, class... Is>
auto picked(E& x, const Is&... subscripts) {
  constexpr int axis = [] {
    int place = 0;
    static_cast<void>(((std::same_as<Is, range> && ++place != 0) && ...));
    return place;
  }();
  const auto as_range = []<class I>([[maybe_unused]] const I& subscript) {
    if constexpr (std::same_as<I, range>) {
      return subscript;
    } else {
      return range{};
    }
  };
  auto part = sliced(x, as_range(subscripts)...);
  const auto& indices = std::get<axis>(std::tie(subscripts...));
  if constexpr (stored<decltype(part)> || part_of_fixed<decltype(part)>) {
    return taken_view<decltype(part), node_t<decltype(indices)>, axis>(part, as_node(indices));
  } else {
    return take<axis>(part, indices);
  }
}

template <class E, class... Is>
auto engine::subscript(E& x, const Is&... subscripts) {
  if constexpr (ranges_or_indices<Is...>) {
    return sliced(x, subscripts...);
  } else if constexpr (picking<Is...>) {
    return picked(x, subscripts...);
  } else if constexpr ((std::same_as<value_t<Is>, bool> && ...)) {
    using space = home_of_all<E, Is...>;
    constexpr int masked = highest_rank<Is...>;
    if constexpr (carries_gradient<E>) {
      (check_mask(subscripts.shape(), x.shape()), ...);
      return take(reshape(x, merged_front<masked>(x.shape())), true_places<space>(subscripts...));
    } else {
      return make_selection(subscripted_view<space>(x), subscripts...);
    }
  } else if constexpr (part_of_fixed<E>) {
    using part = fixed_part<value_t<E>, E::rank>;
    return taken_view<part, node_t<const Is&>...>(x, as_node(subscripts)...);
  } else if constexpr (stored<E>) {
    return taken_view<decltype(view_of(x)), node_t<const Is&>...>(view_of(x), as_node(subscripts)...);
  } else {
    return take(x, subscripts...);
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
