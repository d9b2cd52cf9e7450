// Operations that move elements about, each computed whole into a buffer.
#pragma once

#include "etl_like/expr/reductions.hpp"
#include "etl_like/tensor/eval.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <int Axis>
struct concatenate_op {
  template <class Out, class... Parts>
  void operator()(const Out& out, const Parts&... parts) const {
    index_t end = 0;
    const auto place = [&](const auto& part) {
      end += part.extent(Axis);
      slice<Axis>(out, end - part.extent(Axis), end) = part;
    };
    (place(parts), ...);
  }
};

template <class T>
struct fetch_fn : element_functor {
  const T* data;
  index_t stride, extent;

  ETL_LIKE_FN T operator()(index_t offset, index_t index) const {
    return data[offset + (index < 0 ? index + extent : index) * stride];
  }
};

template <int Axis>
struct take_op {
  template <class T, int Rank, class Space, class Source, class Indices>
  void operator()(const view<T, Rank, Space>& out, const Source& x, const Indices& indices) const {
    const auto from = stored_form<Space>(x);
    const auto chosen = stored_form<Space>(indices);
    const index_t extent = from.extent(Axis);
    if (chosen.size() > 0) {
      for (const auto index : {min(chosen).item(), max(chosen).item()}) {
        if (std::cmp_less(+index, -extent) || std::cmp_greater_equal(+index, extent)) {
          throw_index_error("take", static_cast<index_t>(index), Axis, extent);
        }
      }
    }
    shape_t<Rank> offsets{}, picks{};
    for (int axis = 0; axis < Rank; ++axis) {
      if (axis >= Axis && axis < Axis + Indices::rank) {
        if constexpr (Indices::rank > 0) picks[axis] = chosen.strides()[axis - Axis];
      } else {
        offsets[axis] = from.strides()[axis < Axis ? axis : axis - Indices::rank + 1];
      }
    }
    const view<const typename Indices::value_type, Rank, Space> spread(chosen.data(), out.shape(), picks);
    out.assign(make_map<T>("take", fetch_fn<T>{{}, from.data(), from.strides()[Axis], extent},
                           counter_node<Rank>(out.shape(), offsets), cast<index_t>(spread)));
  }
};

template <int Axis>
struct cumsum_op {
  template <class T, int Rank, class Space, class Source>
  void operator()(const view<T, Rank, Space>& out, const Source& x) const {
    if (out.empty()) return;
    out.assign(x);
    const index_t inner = out.strides()[Axis];
    backend<Space>::scan(sum_reducer<T>{}, out.data(), out.size() / (out.extent(Axis) * inner), out.extent(Axis),
                         inner);
  }
};

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// Joins expressions of one rank along `Axis`, in their promoted type. Their other extents must be equal.
template <int Axis = 0, expression First, expression... Rest>
auto concatenate(First&& first, Rest&&... rest) {
  static_assert(((rank_of<Rest> == rank_of<First>)&&...),
                "etl_like: concatenate needs operands of one rank; use expand_dims");
  constexpr int axis = detail::checked_axis<Axis, rank_of<First>>();
  auto shape = first.shape();
  [[maybe_unused]] const auto append = [&](auto other) {
    const index_t extent = std::exchange(other[axis], shape[axis]);
    if (other != shape || __builtin_add_overflow(shape[axis], extent, &shape[axis])) {
      other[axis] = extent;
      detail::throw_shape_error("concatenate", "cannot join {} with {}", first.shape(), other);
    }
  };
  (append(rest.shape()), ...);
  return detail::make_opaque<detail::common_t<First, Rest...>>("concatenate", shape, detail::concatenate_op<axis>{},
                                                               std::forward<First>(first), std::forward<Rest>(rest)...);
}

/// The slices of `x` at `indices` along `Axis`, which the indices' own axes replace. A negative index counts from the
/// end; one out of range throws `index_error` when evaluated, before anything is written.
template <int Axis = 0, expression E, expression Indices>
auto take(E&& x, Indices&& indices) {
  static_assert(detail::integer<value_t<Indices>>, "etl_like: take needs integer indices; use etl_like::cast");
  constexpr int axis = detail::checked_axis<Axis, rank_of<E>>();
  shape_t<rank_of<E> - 1 + rank_of<Indices>> shape{};
  auto next = std::copy_n(x.shape().begin(), axis, shape.begin());
  for (const index_t extent : indices.shape()) *next++ = extent;
  for (int after = axis + 1; after < rank_of<E>; ++after) *next++ = x.shape()[after];
  return detail::make_opaque<value_t<E>>("take", shape, detail::take_op<axis>{}, std::forward<E>(x),
                                         std::forward<Indices>(indices));
}

/// The running sums along `Axis`, with the type and accuracy of `sum`.
template <int Axis, expression E>
auto cumsum(E&& x) {
  const auto shape = x.shape();
  return detail::make_opaque<detail::total_t<E>>(
      "cumsum", shape, detail::cumsum_op<detail::checked_axis<Axis, rank_of<E>>()>{}, std::forward<E>(x));
}

}  // namespace etl_like::inline ETL_LIKE_ISA
