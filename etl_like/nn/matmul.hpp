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
view<T, std::max(Rank, 2), Space> as_matrices(const view<T, Rank, Space>& operand) {
  if constexpr (Rank == 1) {
    return expand_dims<VectorAxis>(operand);
  } else {
    return operand;
  }
}

// The operand itself, unless neither its rows nor its columns are adjacent.
template <class T, int Rank, class Space>
view<const T, Rank, Space> addressable(const view<const T, Rank, Space>& x) {
  const auto layout = blas_layout(x.extent(-2), x.extent(-1), x.strides()[Rank - 2], x.strides()[Rank - 1]);
  return layout.leading > 0 ? x : packed<Space>(x);
}

struct matmul_op {
  template <class T, int Rank, class Space, class A, class B>
  void operator()(const view<T, Rank, Space>& out, const A& left, const B& right) const {
    const auto a = as_matrices<0>(stored_form<Space>(left));
    const auto b = as_matrices<1>(stored_form<Space>(right));
    if (out.empty() || a.empty()) return clear(out);
    shape_t<std::max({A::rank, B::rank, 2})> shape{};
    product_shape(a.shape(), b.shape(), shape);

    if constexpr (layer_kernels<Space>::template multiplies<T>) {
      const auto p = addressable(a);
      const auto q = addressable(b);
      layer_kernels<Space>::template multiply<T>(describe_product(
          dtype_of<T>, {p.shape(), p.strides(), p.data()}, {q.shape(), q.strides(), q.data()}, out.data(), shape));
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
  return detail::make_opaque<type>("matmul", shape, detail::matmul_op{}, detail::cast_node<type>(a),
                                   detail::cast_node<type>(b));
}

}  // namespace etl_like::inline ETL_LIKE_ISA
