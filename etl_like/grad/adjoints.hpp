// The gradients of views, takes and products.
#pragma once

#include "etl_like/etl_like.hpp"
#include "etl_like/grad/total.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <int From, int To>
untyped_reindexing untyped(const reindexing<From, To>& mapping) {
  return {mapping.start, mapping.shape, mapping.step, mapping.source};
}

template <int From, class G>
struct unindex_kind {
  static constexpr axis_set varying = all_axes(max_rank);
  using inputs = boost::hana::basic_tuple<G>;

  reindexing<From, G::rank> mapping;
  G gradient;

  static void each_input(const buffer& parts, const auto& visit) { visit(unboxed<unindex_kind>(parts).gradient); }

  template <class T, class Space>
  static auto bind(program& p, const buffer& parts, extents_ref shape) {
    using inner = binder<context<Space, boost::hana::basic_tuple<G, formula_node<T, 0, Space>>>>;
    const unindex_kind& own = unboxed<unindex_kind>(parts);
    if (own.gradient.size() == 0) {
      accumulator(p, linear<T, Space>::types, shape).finish();
    } else {
      inner::stored(p, own.gradient);
      unindex(p, linear<T, Space>::types, untyped(own.mapping), shape);
    }
    return typename linear<T, Space>::stages{} + typename decltype(inner::stored(p, own.gradient))::stages{};
  }

  static auto pass_on(auto& reverse, const buffer& parts, const auto& g) {
    const unindex_kind& own = unboxed<unindex_kind>(parts);
    return reverse.into(own.gradient, reindex<all_axes(G::rank)>(g, own.mapping));
  }
};

// The gradient of a view's source, which has this shape, from the view's.
template <class G, int From>
auto unindexed(const G& g, const reindexing<From, G::rank>& mapping, const std::type_identity_t<shape_t<From>>& shape) {
  using kind = unindex_kind<From, G>;
  return composite_node<value_t<G>, From, typename G::space, kind>(shape, boxed(kind{mapping, g}));
}

// The `as_passage` of a type of term.
template <class Term>
struct passage_of {
  static constexpr std::nullptr_t find = nullptr;
};
template <class T, int From, class Space, class G>
  requires is_total<G>
struct passage_of<composite_node<T, From, Space, unindex_kind<From, G>>> {
  static passage find(const buffer& node) {
    const auto& own =
        unboxed<unindex_kind<From, G>>(unboxed<composite_node<T, From, Space, unindex_kind<From, G>>>(node).parts);
    return {own.gradient.parts, bind_terms<G>, untyped(own.mapping), false};
  }
};
template <int Rank, class G>
  requires is_total<G>
struct passage_of<reshape_node<Rank, G>> {
  static passage find(const buffer& node) {
    const G& own = unboxed<reshape_node<Rank, G>>(node).arg;
    return {own.parts, bind_terms<G>, {{}, own.shape(), {}, {}}, true};
  }
};

template <int Axis, class G>
struct fold_kind {
  static constexpr axis_set varying = all_axes(max_rank);
  using inputs = boost::hana::basic_tuple<G>;

  extension span;
  G gradient;

  static void each_input(const buffer& parts, const auto& visit) { visit(unboxed<fold_kind>(parts).gradient); }

  template <class T, class Space>
  static auto bind(program& p, const buffer& parts, extents_ref) {
    using inner = binder<context<Space, boost::hana::basic_tuple<G, formula_node<T, 0, Space>>>>;
    const fold_kind& own = unboxed<fold_kind>(parts);
    inner::stored(p, own.gradient);
    if (const index_t period = own.span.short_period(); period != 0)
      fold_periods(p, linear<T, Space>::types, own.gradient.shape(), Axis, own.span.first, period);
    return typename linear<T, Space>::stages{} + typename decltype(inner::stored(p, own.gradient))::stages{};
  }

  static auto pass_on(auto& reverse, const buffer& parts, const auto& g) {
    const fold_kind& own = unboxed<fold_kind>(parts);
    const index_t first = own.span.short_period() == 0 ? 0 : own.span.first;
    return reverse.into(own.gradient,
                        extended<Axis>("pad", {g.shape()[Axis], first, own.span.count, extension::by::wrap}, g));
  }
};

template <int Axis, class G>
auto folded(const G& g, const extension& span) {
  auto shape = g.shape();
  if (span.short_period() != 0) shape[Axis] = span.short_period();
  using kind = fold_kind<Axis, G>;
  return composite_node<value_t<G>, G::rank, typename G::space, kind>(shape, boxed(kind{span, g}));
}

template <int Axis, bounds Bounds>
struct untake_op : on_dense_operands {
  static constexpr bool checks = Bounds == bounds::unknown;

  template <class T, int Rank, class Space, class Index>
  void operator()(const view<T, Rank, Space>& table, const view<const T, Rank, Space>& g,
                  const view<const Index, Rank, Space>& indices) const {
    const index_t extent = table.extent(Axis);
    if (checks && !g.empty()) check_indices("take", indices, Axis, extent);
    clear(table);
    if (g.empty()) return;
    const auto add = [&]<class Place>(const shape_t<3>& shape, const Place* places, index_t count) {
      const shape_t<3> taken{shape[0], count, shape[2]};
      scatter_densely<1>("take", scatter_plan::by::adding, view<T, 3, Space>(table.data(), shape, dense_strides(shape)),
                         view<const Place, 1, Space>(places, {count}, {1}),
                         view<const T, 3, Space>(g.data(), taken, dense_strides(taken)));
    };
    const index_t inner = dense_strides(table.shape())[Axis];
    if (takes_whole_slices(table.shape(), indices.shape()))
      return add({table.size() / (extent * inner), extent, inner}, indices.data(), indices.size());
    shape_t<Rank> offsets = dense_strides(table.shape());
    for (int axis = 0; axis < Rank; ++axis) offsets[axis] *= axis == Axis || table.extent(axis) == 1 ? 0 : 1;
    const auto wide = cast<index_t>(indices);
    const auto places = eval(counter_node<Rank>(g.shape(), offsets) + where(wide < 0, wide + extent, wide) * inner);
    add({1, table.size(), 1}, places.data(), places.size());
  }

  template <int>
  auto gradient(const auto& g, const auto&, const auto&, const auto& indices) const {
    return taken<Axis, Bounds>("take", g, indices);
  }

 private:
  // As `take` does: the indices have only the axis and those that directly follow it, along which the table has none.
  static bool takes_whole_slices(extents_ref table, extents_ref indices) {
    bool in_slice = false;
    for (std::size_t axis = 0; axis < table.size(); ++axis) {
      in_slice |= axis > Axis && table[axis] != 1;
      if (indices[axis] != 1 && (std::cmp_less(axis, Axis) || in_slice)) return false;
    }
    return true;
  }
};

template <int Axis, bounds Bounds, class G, class Indices>
auto untaken(const G& g, const shape_t<G::rank>& shape, const Indices& indices) {
  return make_external<value_t<G>>("scatter_add", shape, untake_op<Axis, Bounds>{}, g, indices);
}

template <class E>
inline constexpr bool is_reindexed = false;
template <int Rank, axis_set Varying, class Arg>
inline constexpr bool is_reindexed<reindex_node<Rank, Varying, Arg>> = true;

// Of operand I of matmul(a, b). It may keep batch axes that the operand lacks.
template <int I, class G, class A, class B>
auto product_gradient(const G& g, const A& a, const B& b) {
  if constexpr (B::rank == 1) {
    auto of_column = product_gradient<I>(expand_dims<-1>(g), a, expand_dims<1>(b));
    if constexpr (I == 1) {
      return squeeze<-1>(of_column);
    } else {
      return of_column;
    }
  } else if constexpr (A::rank == 1) {
    auto of_row = product_gradient<I>(expand_dims<-2>(g), expand_dims<0>(a), b);
    if constexpr (I == 0) {
      return squeeze<-2>(of_row);
    } else {
      return of_row;
    }
  } else if constexpr (I == 0) {
    return matmul(g, matrix_transpose(b));
  } else if constexpr (B::rank == 2 && A::rank > 2) {
    // As one operand, so that reshaping it compiles no second kernel.
    return product_gradient<I>(as_rows(g), as_rows(summed_to<false>(cast_node<value_t<G>>(a), a.shape())), b);
  } else if constexpr (is_reindexed<B>) {
    // Most likely a transposed weight, whose own gradient is then written as it lies.
    return matrix_transpose(matmul(matrix_transpose(g), a));
  } else {
    return matmul(matrix_transpose(a), g);
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA
