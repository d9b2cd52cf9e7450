// Operations that move elements about. Each is an external stage.
#pragma once

#include "etl_like/expr/reductions.hpp"
#include "etl_like/tensor/eval.hpp"

namespace etl_like::detail {

// A host array of any type and layout.
struct erased_array {
  const void* data;
  dtype type;
  extents_ref shape, strides;
};

template <class Index>
void check_taken(Index index, int axis, index_t extent) {
  if (std::cmp_less(+index, -extent) || std::cmp_greater_equal(+index, extent))
    throw_index_error("take", static_cast<index_t>(index), axis, extent);
}

// Into a dense result. It throws index_error before it writes.
void take_on_host(void* result, const erased_array& x, int axis, const erased_array& indices);

}  // namespace etl_like::detail

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <int Axis>
struct concatenate_op {
  static constexpr int join_axis = Axis;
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
  static constexpr bool checks = true;

  template <class T, int Rank, int From, class Index, int Picks, class Space>
  void operator()(const view<T, Rank, Space>& out, const view<const T, From, Space>& x,
                  const view<const Index, Picks, Space>& indices) const {
    if constexpr (Space::is_host) {
      take_on_host(out.data(), {x.data(), dtype_of<T>, x.shape(), x.strides()}, Axis,
                   {indices.data(), dtype_of<Index>, indices.shape(), indices.strides()});
    } else {
      const index_t extent = x.extent(Axis);
      for (const Index index : {min(indices).item(), max(indices).item()}) {
        check_taken(index, Axis, extent);
      }
      shape_t<Rank> offsets{}, picks{};
      for (int axis = 0; axis < Rank; ++axis) {
        if (axis >= Axis && axis < Axis + Picks) {
          if constexpr (Picks > 0) picks[axis] = indices.strides()[axis - Axis];
        } else {
          offsets[axis] = x.strides()[axis < Axis ? axis : axis - Picks + 1];
        }
      }
      const view<const Index, Rank, Space> spread(indices.data(), out.shape(), picks);
      out.assign(make_map<T>("take", fetch_fn<T>{{}, x.data(), x.strides()[Axis], extent},
                             counter_node<Rank>(out.shape(), offsets), cast<index_t>(spread)));
    }
  }
};

// Its operand is laid in the result, and scanned there.
template <int Axis>
struct cumsum_op {
  static constexpr int join_axis = Axis;

  template <class T, int Rank, class Space>
  void operator()(const view<T, Rank, Space>& out) const {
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
  using type = detail::common_t<First, Rest...>;
  return detail::make_external<type>("concatenate", shape, detail::concatenate_op<axis>{},
                                     detail::cast_node<type>(std::forward<First>(first)),
                                     detail::cast_node<type>(std::forward<Rest>(rest))...);
}

/// The slices of `x` at `indices` along `Axis`, which the indices' own axes replace. A negative index counts from the
/// end; one out of range throws `index_error` if any of the result is needed, before anything is written.
template <int Axis = 0, expression E, expression Indices>
auto take(E&& x, Indices&& indices) {
  static_assert(detail::integer<value_t<Indices>>, "etl_like: take needs integer indices; use etl_like::cast");
  constexpr int axis = detail::checked_axis<Axis, rank_of<E>>();
  shape_t<rank_of<E> - 1 + rank_of<Indices>> shape{};
  auto next = std::copy_n(x.shape().begin(), axis, shape.begin());
  for (const index_t extent : indices.shape()) *next++ = extent;
  for (int after = axis + 1; after < rank_of<E>; ++after) *next++ = x.shape()[after];
  return detail::make_external<value_t<E>>("take", shape, detail::take_op<axis>{}, std::forward<E>(x),
                                           std::forward<Indices>(indices));
}

/// The running sums along `Axis`, with the type and accuracy of `sum`.
template <int Axis, expression E>
auto cumsum(E&& x) {
  const auto shape = x.shape();
  return detail::make_external<detail::total_t<E>>("cumsum", shape,
                                                   detail::cumsum_op<detail::checked_axis<Axis, rank_of<E>>()>{},
                                                   detail::cast_node<detail::total_t<E>>(std::forward<E>(x)));
}

}  // namespace etl_like::inline ETL_LIKE_ISA
