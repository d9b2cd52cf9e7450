// Products of a sparse matrix and a dense operand.
#pragma once

#include "etl_like/product/matmul.hpp"
#include "etl_like/sparse/csr_matrix.hpp"

namespace etl_like::detail::inline ETL_LIKE_ISA {

// The tile's columns from `left` on, Width at a time while they are adjacent.
template <class Sum, int Rank, int Width, class Index, class ValueOf>
void add_sparse_columns(const Index* starts, const Index* places, ValueOf value_of, const cpu::product_tile& tile,
                        index_t left) {
  using factor = std::conditional_t<complex_number<decltype(value_of(0))>, Sum, real_t<Sum>>;
  constexpr index_t size = sizeof(Sum);
  const access &x = tile.operands[0], &y = tile.result;
  const index_t first = tile.start[Rank - 1], rows = tile.extents[Rank - 1], width = Rank == 1 ? 1 : tile.extents[0];
  const index_t x_row = x.strides[Rank - 1] / size, y_row = y.strides[Rank - 1] / size;
  const index_t x_column = Rank == 1 ? 0 : x.strides[0], y_column = Rank == 1 ? 0 : y.strides[0];
  const auto add_rows = [&](auto between) {
    const auto* from = reinterpret_cast<const Sum*>(to_pointer(x.origin + (tile.start[0] + left) * x_column));
    auto* to = reinterpret_cast<Sum*>(to_pointer(y.origin + left * y_column));
    for (index_t row = first, entry = starts[first]; row < first + rows; ++row, to += y_row) {
      Sum totals[Width] = {};
      for (const index_t end = starts[row + 1]; entry < end; ++entry) {
        const Sum* terms = from + places[entry] * between;
        const auto value = static_cast<factor>(value_of(entry));
        unrolled<Width>([&](int j) { totals[j] += value * terms[j]; });
      }
      std::copy_n(totals, Width, to);
    }
  };
  for (; left + Width <= width && (Width == 1 || (x_column == size && y_column == size)); left += Width)
    Width == 1 && x_row == 1 ? add_rows(std::integral_constant<index_t, 1>{}) : add_rows(x_row);
  if constexpr (Width > 1) add_sparse_columns<Sum, Rank, Width / 2>(starts, places, value_of, tile, left);
}

// Each result adds its terms in the order of the entries.
template <class Sum, int Rank, class T>
void multiply_sparse(const csr_matrix<T>& a, const T* borrowed, const cpu::product_tile& tile) {
  constexpr int widest = Rank == 1 ? 1 : std::max<int>(4 * simd::vector_bytes / sizeof(Sum), 1);
  const sparse_pattern& pattern = csr_access::pattern_of(a);
  const T *const own = csr_access::own_values(a), *const values = own != nullptr ? own : borrowed;
  const auto* const sources = static_cast<const index_t*>(pattern.sources.data());
  pattern.with_indices([&](const auto* starts, const auto* places) {
    const auto add = [&](auto value_of) { add_sparse_columns<Sum, Rank, widest>(starts, places, value_of, tile, 0); };
    if (sources == nullptr) return add([=](index_t entry) { return values[entry]; });
    add([=](index_t entry) { return values[sources[entry]]; });
  });
}

// Borrowed values are an operand, so that an assignment to them sees the overlap, and a backward pass gets them as they
// were.
template <class T, class X, class Values>
auto sparse_product(const csr_matrix<T>& a, const X& x, const Values& borrowed);

template <class T>
struct sparse_product_op : external_op {
  static constexpr bool has_complex_gradient = true;

  csr_matrix<T> matrix;

  static const csr_matrix<T>& matrix_in(const void* payload) {
    return (*static_cast<const sparse_product_op* const*>(payload))->matrix;
  }

  template <class Sum, int Rank>
  static constexpr cpu::tiled_operation on_tiles{
      dtype_of<Sum>,
      [](const void* payload) {
        const csr_matrix<T>& a = matrix_in(payload);
        constexpr index_t cost_of_an_entry = 4;  // over that of a dense product's term
        return cpu::product_form{1U << (Rank - 1), Rank - 1, 0,
                                 cost_of_an_entry * (a.entries() / std::max<index_t>(a.extent(0), 1) + 1)};
      },
      [](const void* payload, const cpu::product_tile& tile, cpu::multiplier&) {
        multiply_sparse<Sum, Rank>(matrix_in(payload), reinterpret_cast<const T*>(to_pointer(tile.operands[1].origin)),
                                   tile);
      }};

  template <class Result, class X, class Values>
  static constexpr const void* tiles = &on_tiles<value_t<Result>, Result::rank>;

  // For `reference`.
  template <class Sum, int Rank>
  void operator()(const view<Sum, Rank>& out, const auto& x, const auto& borrowed) const {
    multiply_sparse<Sum, Rank>(matrix, borrowed.data(), cpu::whole_tile(erased(out), erased(x)));
  }

  template <int>
  auto gradient(const auto& g, const auto&, const auto&, const auto& borrowed) const {
    if constexpr (complex_number<T>) {
      return conj(sparse_product(transpose(matrix), conj(g), borrowed));
    } else {
      return sparse_product(transpose(matrix), g, borrowed);
    }
  }
};

template <class T, class X, class Values>
auto sparse_product(const csr_matrix<T>& a, const X& x, const Values& borrowed) {
  static_assert(X::rank == 1 || X::rank == 2, "etl_like: a sparse matrix multiplies a vector or a matrix");
  static_assert(home_of<X>::is_host, "etl_like: sparse products run only on the host; use gpu::to_host");
  using type = common_t<tensor<T, 2>, X>;
  shape_t<X::rank> shape{};
  product_shape(a.shape(), x.shape(), shape);
  return make_external<type>("matmul", shape, sparse_product_op<T>{{}, a}, cast_node<type>(x), borrowed);
}

}  // namespace etl_like::detail::inline ETL_LIKE_ISA

namespace etl_like::inline ETL_LIKE_ISA {

/// The product of a sparse matrix and a dense vector or matrix, in their promoted type.
template <class T, expression X>
auto matmul(const csr_matrix<T>& a, const X& x) {
  return detail::sparse_product(a, x, detail::csr_access::borrowed_values(a));
}

/// The same with the sparse matrix on the right, which takes its `transpose`.
template <expression X, class T>
auto matmul(const X& x, const csr_matrix<T>& a) {
  shape_t<X::rank> shape{};
  detail::product_shape(x.shape(), a.shape(), shape);
  return transpose(matmul(transpose(a), transpose(x)));
}

}  // namespace etl_like::inline ETL_LIKE_ISA
