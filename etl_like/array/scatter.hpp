// Writing at indices that are themselves an array. The order of the writes follows from the shapes alone.
#pragma once

#include "etl_like/array/search.hpp"
#include "etl_like/plan/overlap.hpp"

namespace etl_like::detail {

// table[o, indices[i], c] takes values[o, i, c]. The table and the indices are dense.
struct scatter_plan {
  enum class by { assigning, adding_in_order, adding };

  const char* operation;
  by rule;
  int axis;  // for messages
  void* table;
  dtype type;
  index_t outer, extent, inner;
  erased_array indices;
  const void* values;
  shape_t<3> value_strides;
};

// Throws index_error before it writes.
void scatter_on_host(const scatter_plan& plan);

}  // namespace etl_like::detail

namespace etl_like::detail::inline ETL_LIKE_ISA {

// Each element of the table has one thread, which takes its values in order, so no atomics are needed. It finds them
// in a sorted order of the indices, or if there is none by looking through them all.
template <class T, class Index>
struct scatter_body {
  compute_t<T>* table;
  const compute_t<T>* values;
  const Index* indices;
  const index_t *order, *starts;
  index_t count, extent, inner, outer_stride, index_stride, inner_stride;
  bool assigns;

  template <int>
  ETL_LIKE_FN void at(index_t plane, index_t row, index_t column) const {
    compute_t<T>& element = table[(plane * extent + row) * inner + column];
    compute_t<T> total = element;
    const auto add = [&](index_t place) {
      const auto value = values[plane * outer_stride + place * index_stride + column * inner_stride];
      total = assigns ? value : simd::add(total, value);
    };
    if (order != nullptr) {
      for (index_t i = starts[row]; i < starts[row + 1]; ++i) add(order[i]);
    } else {
      for (index_t i = 0; i < count; ++i) {
        if (const auto index = static_cast<index_t>(indices[i]); index == row || index == row - extent) add(i);
      }
    }
    element = total;
  }
};

// The indices have been checked.
template <class T, class Index, class Space>
void scatter_on_device(const scatter_plan& plan, const view<const Index, 1, Space>& indices) {
  // Sorting takes about 20 launches, which is the time of this many comparisons by one thread, or by all.
  constexpr index_t most_unsorted = 2048, most_comparisons = index_t{1} << 28;
  const shape_t<3> grid{plan.outer, plan.extent, plan.inner};
  if (plan.outer * plan.inner == 0 || indices.empty()) return;
  const auto [outer, along, inner] = plan.value_strides;
  scatter_body<T, Index> body{static_cast<compute_t<T>*>(plan.table),
                              static_cast<const compute_t<T>*>(plan.values),
                              indices.data(),
                              nullptr,
                              nullptr,
                              indices.size(),
                              plan.extent,
                              plan.inner,
                              outer,
                              along,
                              inner,
                              plan.rule == scatter_plan::by::assigning};
  if (indices.size() <= most_unsorted && element_count(grid) <= most_comparisons / indices.size())
    return backend<Space>::each_pixel(grid, 1, body);
  const auto rows = eval(where(indices < 0, cast<index_t>(indices) + plan.extent, cast<index_t>(indices)));
  const auto order = eval(argsort(rows));
  const auto starts = eval(searchsorted(slices_taken<0, bounds::known>(rows, order), arange(plan.extent + 1)));
  body.order = order.data();
  body.starts = starts.data();
  backend<Space>::each_pixel(grid, 1, body);
}

// Whether the elements of two views may lie in the same bytes.
template <class A, class B>
bool may_share_memory(const A& a, const B& b) {
  const auto as_access = [](const auto& x) {
    constexpr int bytes = sizeof(*x.data());
    access bytes_read{as_address(x.data()), access::memory, bytes, {}};
    for (int axis = 0; axis < x.rank; ++axis)
      bytes_read.strides[axis] = x.shape()[axis] == 1 ? 0 : x.strides()[axis] * bytes;
    return bytes_read;
  };
  return !a.empty() && !b.empty() && may_overlap(as_access(a), a.shape(), as_access(b), b.shape());
}

// `values` broadcasts to the shape of take<Axis>(table, indices). Nothing that is read may lie in the table. Only
// the host checks the indices here.
template <int Axis, class T, int Rank, class Space, class Indices, class Values>
void scatter_densely(const char* operation, scatter_plan::by rule, const view<T, Rank, Space>& table,
                     const Indices& indices, const Values& values) {
  const auto count_of = [&](int first, int last) {
    return checked_count(operation, extents_ref(table.shape()).subspan(first, last - first));
  };
  const shape_t<3> shape{count_of(0, Axis), indices.size(), count_of(Axis + 1, Rank)};
  const auto spread = reshape(broadcast_to(values, shape_taken<Axis>(table, indices)), shape);
  const auto rows = stored_form<Space>(spread);
  const view<const value_t<Indices>, 1, Space> list(indices.data(), {indices.size()}, {1});
  const scatter_plan plan{operation,          rule,     Axis,         table.data(), dtype_of<T>,   shape[0],
                          table.extent(Axis), shape[2], erased(list), rows.data(),  rows.strides()};
  if constexpr (Space::is_host) {
    scatter_on_host(plan);
  } else {
    scatter_on_device<T>(plan, list);
  }
}

// A source as an assignment would convert it, stored in the type Sum.
template <class T, class Sum, class Space, class Values>
auto scattered_values(const Values& values) {
  static_assert(kind_of<own_type_t<Values>> <= kind_of<T> || scalar<Values>,
                "etl_like: this assigns to a lower kind of number; use etl_like::cast");
  if constexpr (stored<Values> && std::same_as<own_type_t<Values>, Sum>) {
    return stored_form<Space>(values);
  } else {
    return stored_form<Space>(cast_node<Sum>(source_node<T>(values)));
  }
}

// It works on a copy of the table if that has gaps, holds 16-bit floats, or is also read.
template <int Axis, class T, int Rank, class Space, class Indices, class Values>
void scatter(const char* operation, scatter_plan::by rule, const view<T, Rank, Space>& table, const Indices& indices,
             const Values& values) {
  static_assert(!std::is_const_v<T>,
                "etl_like: the destination is read-only; take the view from a tensor that is not const");
  require_integer_indices<value_t<Indices>>();
  will_write(table.owner());
  using sum = std::conditional_t<float16<T>, float, std::remove_const_t<T>>;
  const auto places = dense_form<Space>(indices);
  const auto terms = scattered_values<T, sum, Space>(values);
  check_alignment<Rank - 1 + Indices::rank, decltype(own_node(values))>();
  check_broadcasts_to(operation, terms.shape(), shape_taken<Axis>(table, places));
  if constexpr (!Space::is_host)
    check_indices(operation, view<const value_t<Indices>, Indices::rank, Space>(places), Axis, table.extent(Axis));
  if constexpr (std::same_as<sum, T>) {
    if (table.is_contiguous() && !may_share_memory(table, places) && !may_share_memory(table, terms))
      return scatter_densely<Axis>(operation, rule, table, places, terms);
  }
  const auto copy = allocate_view<sum, Space>(operation, table.shape());
  copy.assign(table);
  scatter_densely<Axis>(operation, rule, copy, places, terms);
  table.assign(copy);
}

// The same as an expression, which has a gradient; grad/scattered.hpp defines it.
template <int Axis, scatter_plan::by Rule, bounds Bounds = bounds::unknown, class Table, class Indices, class Values>
auto scattered(const Table& table, const Indices& indices, const Values& values);

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// Adds slice i of `values` to slice `indices[i]` of `totals` along `Axis`, for every i, as `np.add.at` does. `values`
/// broadcasts to the shape of `take<Axis>(totals, indices)`. The bits are the same on any number of threads. A
/// negative index counts from the end; one out of range throws `index_error` before anything is written. A
/// variable gets a new value, as after any assignment.
template <int Axis = 0, expression D, expression Indices, operand Values>
void scatter_add(D&& totals, const Indices& indices, const Values& values) {
  constexpr int axis = detail::checked_axis<Axis, rank_of<D>>();
  if constexpr (detail::is_variable<std::remove_reference_t<D>> && std::is_lvalue_reference_v<D>) {
    totals = detail::scattered<axis, detail::scatter_plan::by::adding>(totals, indices, values);
  } else {
    detail::scatter<axis>("scatter_add", detail::scatter_plan::by::adding, detail::window_of(totals), indices, values);
  }
}

}  // namespace etl_like::inline ETL_LIKE_ISA
