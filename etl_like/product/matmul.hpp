// The matrix product.
#pragma once

#include "etl_like/expr/reductions.hpp"
#include "etl_like/product/fixed_product.hpp"
#include "etl_like/tensor/eval.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

template <class T, int Rank, class Space>
void clear(const view<T, Rank, Space>& dense) {
  Space::clear(dense.data(), static_cast<std::size_t>(dense.size()) * sizeof(T));
}

// A vector is a row on the left and a column on the right.
template <int VectorAxis, class T, int Rank, class Space>
auto as_matrices(const view<T, Rank, Space>& operand) {
  if constexpr (Rank == 1) {
    return view<T, 2, Space>(expand_dims<VectorAxis>(operand));
  } else {
    return view<T, Rank, Space>(operand.data(), operand.shape(), operand.strides());
  }
}

// A product of so few vectors takes less time than a call of the compiled kernels does.
inline constexpr index_t most_inline_steps = 256;

// False, with nothing done, if the product is not small or b's rows have gaps.
template <class T>
bool multiply_inline(const view<T, 2>& c, const view<const T, 2>& a, const view<const T, 2>& b) {
  constexpr int lanes = loop_widths<sizeof(T)>::in_register;
  const index_t m = a.shape()[0], k = a.shape()[1], n = b.shape()[1];
  if (b.strides()[1] != 1 || std::max({m, k, n}) > most_inline_steps ||
      m * k * ((n + lanes - 1) / lanes) > most_inline_steps)
    return false;
  for (index_t left = 0; left < n; left += lanes) {
    const auto valid = static_cast<int>(std::min<index_t>(lanes, n - left));
    for (index_t i = 0; i < m; ++i) {
      simd::lanes_t<T, lanes> total = 0;
      for (index_t j = 0; j < k; ++j)
        total += simd::load<T, lanes>(reinterpret_cast<const std::byte*>(&b(j, left)), valid) * a(i, j);
      simd::store<T>(reinterpret_cast<std::byte*>(&c(i, left)), total, valid);
    }
  }
  return true;
}

// The CPU's tiler takes it as a contraction. The rest is for where it runs whole: on a GPU, on integers, and when
// small.
struct matmul_op : external_op {
  static constexpr role does = role::multiplies;
  static constexpr bool has_complex_gradient = true;

  template <class T, class A, class B>
  static constexpr bool may_be_quick = backend<host>::multiplies<T, A, B>;
  static bool is_quick(index_t results, extents_ref a, extents_ref) {
    return results * a.back() <= cpu::current_tuning().task_multiplies;
  }

  // Either the rows or the columns must be adjacent.
  static bool accepts(extents_ref shape, extents_ref strides) {
    const std::size_t last = shape.size() - 1;
    return (last == 0 ? blas_layout(shape[0], 1, strides[0], 1)
                      : blas_layout(shape[last - 1], shape[last], strides[last - 1], strides[last]))
               .leading > 0;
  }

  template <class T, int Rank, class Space, class A, class B>
  void operator()(const view<T, Rank, Space>& out, const A& left, const B& right) const {
    if constexpr (std::same_as<A, view<const T, 2>> && std::same_as<B, A> && std::floating_point<T>) {
      if (multiply_inline(out, left, right)) return;
    }
    multiply_batches(out, as_matrices<0>(left), as_matrices<1>(right));
  }

  template <int I, class G>
  auto gradient(const G& g, const auto&, const auto& a, const auto& b) const {
    if constexpr (complex_number<value_t<G>>) {
      return product_gradient<I>(g, conj(a), conj(b));
    } else {
      return product_gradient<I>(g, a, b);
    }
  }

 private:
  template <class T, int Rank, class Space, class A, class B>
  __attribute__((noinline)) static void multiply_batches(const view<T, Rank, Space>& out, const A& a, const B& b) {
    if (a.empty()) return clear(out);
    shape_t<std::max(A::rank, B::rank)> shape{};
    product_shape(a.shape(), b.shape(), shape);
    if constexpr (backend<Space>::template multiplies<T, value_t<A>, value_t<B>>) {
      backend<Space>::template multiply<T, value_t<A>, value_t<B>>(
          erased(a), erased(b), {out.data(), dtype_of<T>, shape, dense_strides(shape)});
    } else {
      // The products are summed as they are made, so none is stored.
      reshape(out, shape) = cast<T>(sum<-2>(cast<compute_t<T>>(expand_dims<-1>(a)) * expand_dims<-3>(b)));
    }
  }
};

// A product widens its operands as it reads them, so a cast that only widens need not be stored.
template <class E>
E without_widening(E e) {
  return e;
}
template <floating T, class Arg>
  requires((floating<value_t<Arg>> && sizeof(value_t<Arg>) < sizeof(T) && !is_provisional<Arg>) ||
           (std::same_as<T, float> && short_integer<value_t<Arg>>))
Arg without_widening(map_node<T, cast_fn<T>, Arg> e) {
  return e.args.get().first;
}
template <int Rank, axis_set Varying, class Arg>
auto without_widening(reindex_node<Rank, Varying, Arg> e) {
  auto inner = without_widening(std::move(e.arg));
  return reindex_node<Rank, Varying, decltype(inner)>(e.mapping, std::move(inner));
}

// An operand of a product whose result has the type T.
template <class T, expression E>
auto as_factor(const E& e) {
  if constexpr (floating<T> && floating<value_t<E>> && !is_provisional<node_t<E>>) {
    return without_widening(as_node(e));
  } else if constexpr (std::same_as<T, float> && short_integer<value_t<E>>) {
    return as_node(e);
  } else {
    return cast_node<T>(e);
  }
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// The matrix product, as in NumPy, in the operands' promoted type. The last two axes are matrices and the others
/// broadcast; a vector is a row on the left and a column on the right, and its axis is dropped from the result.
/// Views are read in place, and so is an operand of a narrower floating type, or of 8-bit integers beside `float`.
/// Integers wrap, and 16-bit floats are summed in `float`.
template <expression A, expression B>
auto matmul(const A& a, const B& b) {
  static_assert(A::rank > 0 && B::rank > 0, "etl_like: matmul needs operands of rank 1 or more; use * for a scalar");
  using type = detail::common_t<A, B>;
  shape_t<std::max({A::rank, B::rank, 2}) - (A::rank == 1) - (B::rank == 1)> shape{};
  detail::product_shape(a.shape(), b.shape(), shape);
  return detail::make_external<type>("matmul", shape, detail::matmul_op{}, detail::as_factor<type>(a),
                                     detail::as_factor<type>(b));
}

/// The product of `fixed` vectors and matrices, which is computed at once.
template <expression A, expression B>
  requires(detail::fixed_factors<A, B> && A::rank > 0 && B::rank > 0)
ETL_LIKE_INLINE auto matmul(const A& a, const B& b) {
  return detail::matmul_at_once<detail::common_t<A, B>>(+a, +b);
}

/// Swaps the last two axes.
template <expression E>
auto matrix_transpose(E&& x) {
  constexpr int rank = rank_of<E>;
  static_assert(rank >= 2, "etl_like: matrix_transpose needs rank 2 or more; use expand_dims");
  constexpr auto sources =
      detail::axis_table<rank>([](int axis) { return axis < rank - 2 ? axis : 2 * rank - 3 - axis; });
  return detail::rearrange<sources>(std::forward<E>(x));
}

/// Each element of `u` times each of `v`, as a matrix. Operands of another rank than 1 are flattened, as in NumPy.
template <expression U, expression V>
auto outer(const U& u, const V& v) {
  const auto flat = []<class E>(const E& x) {
    if constexpr (E::rank == 1) {
      return detail::as_node(x);
    } else {
      return reshape(x, x.size());
    }
  };
  return expand_dims<1>(flat(u)) * flat(v);
}

}  // namespace etl_like::inline ETL_LIKE_ISA
