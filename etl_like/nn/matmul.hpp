// The matrix product.
#pragma once

#include "etl_like/nn/kernels.hpp"

namespace etl_like::detail {

// Takes shapes of rank 1 and up. Throws shape_error unless they can be multiplied.
void product_shape(extents_ref a, extents_ref b, std::span<index_t> result);

struct strided {
  extents_ref shape, strides;
  const void* data;
};

// The product of two operands of rank 2 and up into a dense result of this shape.
product describe_product(dtype type, const strided& a, const strided& b, void* result, extents_ref shape);

inline namespace ETL_LIKE_ISA {

// A vector is a row on the left and a column on the right.
template <int VectorAxis, class T, int Rank, class Space>
auto as_matrices(const view<T, Rank, Space>& operand) {
  if constexpr (Rank == 1) {
    return view<T, 2, Space>(expand_dims<VectorAxis>(operand));
  } else {
    return view<T, Rank, Space>(operand.data(), operand.shape(), operand.strides());
  }
}

// A product of so few vectors takes less time than a call of BLAS does.
inline constexpr index_t most_small_steps = 256;

// False, with nothing done, if the product is not small or b's rows have gaps.
template <class T>
bool multiply_small(const view<T, 2>& c, const view<const T, 2>& a, const view<const T, 2>& b) {
  constexpr int lanes = loop_widths<sizeof(T)>::in_register;
  const index_t m = a.shape()[0], k = a.shape()[1], n = b.shape()[1];
  if (b.strides()[1] != 1 || std::max({m, k, n}) > most_small_steps ||
      m * k * ((n + lanes - 1) / lanes) > most_small_steps)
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

struct matmul_op {
  static constexpr bool is_quick = true;

  // Either the rows or the columns must be adjacent.
  static bool accepts(extents_ref shape, extents_ref strides) {
    const std::size_t last = shape.size() - 1;
    return (last == 0 ? blas_layout(shape[0], 1, strides[0], 1)
                      : blas_layout(shape[last - 1], shape[last], strides[last - 1], strides[last]))
               .leading > 0;
  }

  template <class T, int Rank, class Space, class A, class B>
  void operator()(const view<T, Rank, Space>& out, const A& left, const B& right) const {
    if constexpr (Space::is_host && std::floating_point<T> && A::rank == 2 && B::rank == 2) {
      if (multiply_small(out, left, right)) return;
    }
    multiply_batches(out, as_matrices<0>(left), as_matrices<1>(right));
  }

 private:
  template <class T, int Rank, class Space, class A, class B>
  __attribute__((noinline)) static void multiply_batches(const view<T, Rank, Space>& out, const A& a, const B& b) {
    if (a.empty()) return clear(out);
    shape_t<std::max(A::rank, B::rank)> shape{};
    product_shape(a.shape(), b.shape(), shape);
    if constexpr (multiplies<Space, T>) {
      multiply(Space{},
               describe_product(dtype_of<T>, {a.shape(), a.strides(), a.data()}, {b.shape(), b.strides(), b.data()},
                                out.data(), shape),
               std::type_identity<T>{});
    } else {
      // The products are summed as they are made, so none is stored.
      reshape(out, shape) = cast<T>(sum<-2>(cast<compute_t<T>>(expand_dims<-1>(a)) * expand_dims<-3>(b)));
    }
  }
};

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like::detail

namespace etl_like::inline ETL_LIKE_ISA {

/// The matrix product, as in NumPy, in the operands' promoted type. The last two axes are matrices and the others
/// broadcast; a vector is a row on the left and a column on the right, and its axis is dropped from the result.
/// Transposed and sliced views are read in place. Integers wrap, and 16-bit floats are summed in `float`.
template <expression A, expression B>
auto matmul(const A& a, const B& b) {
  static_assert(A::rank > 0 && B::rank > 0, "etl_like: matmul needs operands of rank 1 or more; use * for a scalar");
  using type = detail::common_t<A, B>;
  shape_t<std::max({A::rank, B::rank, 2}) - (A::rank == 1) - (B::rank == 1)> shape{};
  detail::product_shape(a.shape(), b.shape(), shape);
  return detail::make_external<type>("matmul", shape, detail::matmul_op{}, detail::cast_node<type>(a),
                                     detail::cast_node<type>(b));
}

}  // namespace etl_like::inline ETL_LIKE_ISA
