// Sorting. Each function moves its axis to the end, and works on dense rows.
#pragma once

#include "etl_like/array/order.hpp"
#include "etl_like/array/take.hpp"

namespace etl_like::detail {

// Dense rows of one length.
struct row_block {
  const void* data;
  dtype type;
  index_t rows, length;
};

namespace cpu {
void sort_rows(void* sorted, const row_block& x, sort_order order);
// The first `count` indices of each row's stable order.
void argsort_rows(index_t* indices, const row_block& x, index_t count, sort_order order);
}  // namespace cpu

namespace device {
// The stable order of each row of keys, which have this many bits. The keys are overwritten.
void argsort_rows(index_t* indices, std::uint64_t* keys, index_t rows, index_t length, int bits);
}  // namespace device

}  // namespace etl_like::detail

namespace etl_like {

/// What `topk` returns.
template <element T, int Rank, class Space = host>
struct topk_result {
  tensor<T, Rank, Space> values;         ///< In order.
  tensor<index_t, Rank, Space> indices;  ///< Where they are along the axis.
};

}  // namespace etl_like

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class T>
struct key_fn : element_functor {
  std::uint64_t flipped;

  ETL_LIKE_FN std::uint64_t operator()(T value) const { return key_of(value) ^ flipped; }
};

struct row_op : on_dense_operands {
  sort_order order;

  template <class View>
  static row_block rows_of(const View& x) {
    return {x.data(), dtype_of<value_t<View>>, x.size() / x.extent(-1), x.extent(-1)};
  }
};

// The result's rows may be shorter than the operand's.
struct argsort_op : row_op {
  template <class T, int Rank, class Space>
  void operator()(const view<index_t, Rank, Space>& out, const view<const T, Rank, Space>& x) const {
    if constexpr (Space::is_host) {
      cpu::argsort_rows(out.data(), rows_of(x), out.extent(-1), order);
    } else {
      const auto keys = allocate_view<std::uint64_t, Space>("sort", x.shape());
      keys.assign(make_map<std::uint64_t>("sort", key_fn<T>{{}, order == descending ? sort_key_t<T>(-1) : 0U}, +x));
      const auto all = out.size() == x.size() ? out : allocate_view<index_t, Space>("sort", x.shape());
      device::argsort_rows(all.data(), keys.data(), rows_of(x).rows, x.extent(-1), 8 * sizeof(T));
      if (out.size() != x.size()) out.assign(slice<-1>(all, 0, out.extent(-1)));
    }
  }
};

struct sort_op : row_op {
  template <class T, int Rank>
  void operator()(const view<T, Rank>& out, const view<const T, Rank>& x) const {
    cpu::sort_rows(out.data(), rows_of(x), order);
  }

  template <int, class X>
  auto gradient(const auto& g, const auto&, const X& x) const {
    return untaken<X::rank - 1, bounds::known>(
        g, x.shape(), make_external<index_t>("argsort", x.shape(), argsort_op{{{}, order}}, x));
  }
};

template <int Axis, class E>
auto first_in_order(const char* operation, const E& x, index_t count, sort_order order) {
  require_sortable<value_t<E>>();
  const auto rows = +moveaxis<Axis, -1>(x);
  auto shape = rows.shape();
  shape.back() = count;
  return moveaxis<-1, Axis>(make_external<index_t>(operation, shape, argsort_op{{{}, order}}, rows));
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// The indices that sort each line along `Axis`. Equal elements keep their order in both directions, and NaN counts as
/// the greatest.
template <int Axis = -1, expression E>
auto argsort(const E& x, sort_order order = ascending) {
  return detail::first_in_order<Axis>("argsort", x, x.extent(Axis), order);
}

/// Each line along `Axis`, in the order of `argsort`.
template <int Axis = -1, expression E>
auto sort(const E& x, sort_order order = ascending) {
  detail::require_sortable<value_t<E>>();
  if constexpr (std::same_as<typename E::space, host>) {
    const auto rows = +moveaxis<Axis, -1>(x);
    return moveaxis<-1, Axis>(
        detail::make_external<value_t<E>>("sort", rows.shape(), detail::sort_op{{{}, order}}, rows));
  } else {
    return detail::taken<detail::checked_axis<Axis, E::rank>(), detail::bounds::known>("sort", x,
                                                                                       argsort<Axis>(x, order));
  }
}

/// The first `k` of each line along `Axis`, and their indices, in the order of `argsort`: by default the greatest. They
/// are computed at once. Throws `shape_error` unless `k` is from 0 to the extent.
template <int Axis = -1, expression E>
topk_result<value_t<E>, E::rank, detail::home_of<E>> topk(const E& x, index_t k, sort_order order = descending) {
  if (k < 0 || k > x.extent(Axis))
    detail::throw_shape_error("topk", "cannot take {} along the axis of {}", shape_t<1>{k}, x.shape());
  const auto stored = detail::stored_form<detail::home_of<E>>(x);
  auto indices = eval(detail::first_in_order<Axis>("topk", stored, k, order));
  constexpr int axis = detail::checked_axis<Axis, E::rank>();
  return {detail::taken<axis, detail::bounds::known>("topk", stored, indices), std::move(indices)};
}

/// The same where `x` is being differentiated. The `values` are then an expression, through which the gradient passes.
template <int Axis = -1, expression E>
  requires detail::carries_gradient<E>
auto topk(const E& x, index_t k, sort_order order = descending) {
  auto found = topk<Axis>(detail::stopped(x), k, order).indices;
  auto picked = detail::taken<detail::checked_axis<Axis, E::rank>(), detail::bounds::known>("topk", x, found);
  struct result {
    decltype(picked) values;
    decltype(found) indices;
  };
  return result{std::move(picked), std::move(found)};
}

}  // namespace etl_like::inline ETL_LIKE_ISA
