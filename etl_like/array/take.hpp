// Reading at indices that are themselves an array.
#pragma once

#include "etl_like/core/erased_array.hpp"
#include "etl_like/expr/reductions.hpp"
#include "etl_like/tensor/eval.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class Index>
constexpr void require_integer_indices() {
  static_assert(integer<Index>, "etl_like: indices must be integers; use etl_like::cast, or x[mask] for a mask");
}

// Indices of any integer type. One too large for index_t stays too large.
template <expression E>
auto as_indices(E&& indices) {
  if constexpr (unsigned_64<value_t<E>>) {
    return saturate_cast<index_t>(std::forward<E>(indices));
  } else {
    return cast<index_t>(std::forward<E>(indices));
  }
}

// Throws index_error unless each is in [-extent, extent).
template <class Index, int Rank, class Space>
void check_indices(const char* operation, const view<const Index, Rank, Space>& indices, int axis, index_t extent) {
  if constexpr (Space::is_host) {
    check_host_indices(operation, erased(indices), axis, extent);
  } else if (any(as_indices(indices) < -extent || as_indices(indices) >= extent).item()) {
    const Index ends[] = {min(indices).item(), max(indices).item()};
    check_host_indices(operation, {ends, dtype_of<Index>, shape_t<1>{2}, shape_t<1>{1}}, axis, extent);
  }
}

// A check makes the host wait for a GPU. So there it is a stage of its own, whose result a backward pass keeps, and
// the operations that read that result are told that it is `known` to be in range.
enum class bounds { unknown, known };

struct in_bounds_op : external_op {
  static constexpr bool checks = true;

  const char* operation;
  index_t axis, extent;

  template <int Rank, class Space, class Indices>
  void operator()(const view<index_t, Rank, Space>& out, const Indices& indices) const {
    check_indices(operation, indices, static_cast<int>(axis), extent);
    out.assign(as_indices(indices));
  }
};

template <class Indices>
auto in_bounds(const char* operation, const Indices& indices, int axis, index_t extent) {
  return make_external<index_t>(operation, indices.shape(), in_bounds_op{{}, operation, axis, extent}, indices);
}

template <class T>
struct fetch_fn : element_functor {
  const T* data;
  index_t stride, extent;

  ETL_LIKE_FN T operator()(index_t offset, index_t index) const {
    return data[offset + (index < 0 ? index + extent : index) * stride];
  }
};

// The gradient of the source of a take, which has this shape; grad/adjoints.hpp defines it.
template <int Axis, bounds Bounds, class G, class Indices>
auto untaken(const G& g, const shape_t<G::rank>& shape, const Indices& indices);

template <int Axis, bounds Bounds>
struct take_op : external_op {
  static constexpr role does = role::takes;
  static constexpr int role_axis = Axis;
  static constexpr bool checks = Bounds == bounds::unknown;

  template <class T, int Rank, class Index, class Space>
  void operator()(const view<T, Rank, Space>& out, const view<const T, Rank, Space>& x,
                  const view<const Index, Rank, Space>& indices) const {
    if constexpr (checks) check_indices("take", indices, Axis, x.extent(Axis));
    shape_t<Rank> offsets{};
    for (int axis = 0; axis < Rank; ++axis) offsets[axis] = axis == Axis || x.extent(axis) == 1 ? 0 : x.strides()[axis];
    out.assign(make_map<T>("take", fetch_fn<T>{{}, x.data(), x.strides()[Axis], x.extent(Axis)},
                           counter_node<Rank>(out.shape(), offsets), cast<index_t>(indices)));
  }

  template <int>
  auto gradient(const auto& g, const auto&, const auto& x, const auto& indices) const {
    return untaken<Axis, Bounds>(g, x.shape(), indices);
  }
};

template <int Axis, bounds Bounds = bounds::unknown, class E, class Indices>
auto taken(const char* operation, const E& x, const Indices& indices) {
  require_integer_indices<value_t<Indices>>();
  auto shape = indices.shape();
  for (int axis = 0; axis < E::rank; ++axis) {
    if (axis == Axis || x.shape()[axis] == 1) continue;
    if (shape[axis] != 1 && shape[axis] != x.shape()[axis])
      throw_shape_error(operation, "cannot broadcast {} with the indices {} on their other axes", x.shape(),
                        indices.shape());
    shape[axis] = x.shape()[axis];
  }
  if constexpr (home_of_all<E, Indices>::is_host) {
    return make_external<value_t<E>>(operation, shape, take_op<Axis, bounds::unknown>{}, x, indices);
  } else if constexpr (Bounds == bounds::known) {
    return make_external<value_t<E>>(operation, shape, take_op<Axis, Bounds>{}, x, indices);
  } else {
    return taken<Axis, bounds::known>(operation, x, in_bounds("take", indices, Axis, x.shape()[Axis]));
  }
}

// As `take`, for an axis that counts from the first.
template <int Axis, bounds Bounds, class E, class Indices>
auto slices_taken(E&& x, Indices&& indices) {
  constexpr int picks = rank_of<Indices>, rank = rank_of<E> - 1 + picks;
  if constexpr (picks == 0) {
    return squeeze<Axis>(slices_taken<Axis, Bounds>(x, expand_dims<0>(indices)));
  } else {
    constexpr auto of_x = axis_table<rank>([](int axis) {
      return axis <= Axis ? axis : axis < Axis + picks ? -1 : axis - picks + 1;
    });
    constexpr auto of_indices =
        axis_table<rank>([](int axis) { return Axis <= axis && axis < Axis + picks ? axis - Axis : -1; });
    return taken<Axis, Bounds>("take", +rearrange<of_x>(x), +rearrange<of_indices>(indices));
  }
}

// The shape of x, with that of the indices in place of the axis.
template <int Axis, class E, class Indices>
auto shape_taken(const E& x, const Indices& indices) {
  shape_t<E::rank - 1 + Indices::rank> shape{};
  auto next = std::copy_n(x.shape().begin(), Axis, shape.begin());
  for (const index_t extent : indices.shape()) *next++ = extent;
  for (int after = Axis + 1; after < E::rank; ++after) *next++ = x.shape()[after];
  return shape;
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// The slices of `x` at `indices` along `Axis`, which the indices' own axes replace. A negative index counts from the
/// end; one out of range throws `index_error` if any of the result is needed, before anything is written.
template <int Axis = 0, expression E, expression Indices>
auto take(E&& x, Indices&& indices) {
  return detail::slices_taken<detail::checked_axis<Axis, rank_of<E>>(), detail::bounds::unknown>(x, indices);
}

/// One element of each line of `x` along `Axis` for each of that line's `indices`, as from `argsort`. The two have one
/// rank, and their other axes broadcast. Indices are checked as in `take`.
template <int Axis, expression E, expression Indices>
auto take_along_axis(const E& x, const Indices& indices) {
  static_assert(
      Indices::rank == E::rank,
      "etl_like: take_along_axis needs indices of the rank of x; use expand_dims, or pass keepdims to argmax");
  return detail::taken<detail::checked_axis<Axis, E::rank>()>("take_along_axis", x, indices);
}

}  // namespace etl_like::inline ETL_LIKE_ISA
