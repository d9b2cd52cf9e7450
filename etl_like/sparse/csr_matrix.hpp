// A sparse matrix, stored by rows.
#pragma once

#include <mutex>
#include <ranges>

#include "etl_like/array/take.hpp"
#include "etl_like/memory/borrow.hpp"
#include "etl_like/sparse/pattern.hpp"

namespace etl_like {
namespace detail {

struct csr_access;

// A vector of this library, or one such as std::vector.
template <class List>
concept list_of_numbers = (expression<List> && List::rank == 1) ||
                          (!expression<List> && std::ranges::contiguous_range<List> && std::ranges::sized_range<List>);

template <class List>
decltype(auto) as_vector(const List& list) {
  if constexpr (expression<List>) {
    return list;
  } else {
    return borrow(std::ranges::data(list), std::ranges::ssize(list));
  }
}

}  // namespace detail

/// A read-only sparse matrix on the host, in compressed rows. It is an operand of `matmul` and `transpose` only. Copies
/// share it.
template <element T>
  requires detail::one_of<detail::real_t<T>, float, double>
class csr_matrix {
 public:
  using value_type = T;  ///< The element type.

  /// It has no rows and no columns.
  csr_matrix() : csr_matrix(detail::sort_triplets(0, 0, {}, {}), nullptr, 0) {}
  /// @name Copies share the matrix, and a move is a copy
  /// @{
  csr_matrix(const csr_matrix&) = default;
  csr_matrix& operator=(const csr_matrix&) = default;
  /// @}
  ~csr_matrix() = default;

  /// From triplets in any order, which it copies. Repeats add. Throws `shape_error` if the three differ in length, and
  /// `index_error` for an index outside the matrix.
  template <detail::list_of_numbers Rows, detail::list_of_numbers Columns, detail::list_of_numbers Values,
            class = detail::engine>
  csr_matrix(index_t rows, index_t columns, const Rows& row_indices, const Columns& column_indices,
             const Values& values)
      : csr_matrix(from_triplets(rows, columns, indices_of(detail::as_vector(row_indices)),
                                 indices_of(detail::as_vector(column_indices)), detail::as_vector(values))) {}

  /// Reads the three arrays of SciPy's `csr_array` or of a compressed, row-major Eigen matrix in place. They must
  /// outlive it. The values may change later, but the indices must not. Throws `index_error` if the indices are not
  /// sound.
  template <std::ranges::contiguous_range Starts, class Index = std::ranges::range_value_t<Starts>>
    requires(std::ranges::borrowed_range<Starts> && detail::one_of<Index, std::int32_t, long, long long>)
  static csr_matrix borrow(index_t rows, index_t columns, Starts&& starts,
                           std::type_identity_t<std::span<const Index>> column_indices, std::span<const T> values) {
    if (std::min(rows, columns) < 0 || std::ssize(starts) - 1 != rows || column_indices.size() != values.size()) {
      detail::throw_shape_error(
          "csr_matrix", "the lengths {} of the starts, columns and values do not suit the shape {}",
          detail::make_shape(std::size(starts), column_indices.size(), values.size()), shape_t<2>{rows, columns});
    }
    const detail::sparse_pattern pattern{
        rows, columns, std::ssize(values), sizeof(Index) == 8, std::data(starts), column_indices.data()};
    detail::check_pattern(pattern);
    return csr_matrix(pattern, values.data(), {});
  }

  /// The same from pointers, to `rows + 1` starts and to as many columns and values as the last of those says.
  template <detail::one_of<std::int32_t, long, long long> Index>
  static csr_matrix borrow(index_t rows, index_t columns, const Index* starts, const Index* column_indices,
                           const T* values) {
    const auto count = static_cast<std::size_t>(rows < 0 ? 0 : std::max<Index>(starts[rows], 0));
    return borrow(rows, columns, std::span(starts, static_cast<std::size_t>(std::max<index_t>(rows + 1, 0))),
                  std::span(column_indices, count), std::span(values, count));
  }

  shape_t<2> shape() const { return {own().pattern.rows, own().pattern.columns}; }  ///< Its rows and columns.
  index_t entries() const { return own().pattern.entries; }                         ///< How many values it stores.

  /// The extent of an axis; a negative axis counts from the end.
  index_t extent(index_t axis) const { return shape()[detail::runtime_axis("extent", axis, 2)]; }

 private:
  friend struct detail::csr_access;

  struct parts {
    detail::sparse_pattern pattern;
    const T* values;
    buffer owner;  // of the values, unless they are borrowed
    // The transpose is made when it is first asked for.
    std::once_flag turned_once{};
    std::shared_ptr<parts> transpose{};
  };

  csr_matrix(const detail::sparse_pattern& pattern, const T* values, buffer owner)
      : parts_(new parts{pattern, values, std::move(owner)}) {}
  explicit csr_matrix(std::shared_ptr<parts> shared) : parts_(std::move(shared)) {}

  csr_matrix(const detail::sorted_triplets& sorted, const T* values, index_t count)
      : csr_matrix(sorted.pattern, nullptr, {}) {
    tensor<T, 1> totals(std::max<index_t>(entries(), 1));
    const auto* entry_of = static_cast<const index_t*>(sorted.entry_of.data());
    for (index_t i = 0; i < count; ++i) totals(entry_of[i]) += values[i];
    parts_->values = totals.data(), parts_->owner = totals.owner();
  }

  template <class E>
  static tensor<index_t, 1> indices_of(const E& indices) {
    detail::require_integer_indices<value_t<E>>();
    return detail::as_indices(indices);
  }

  static csr_matrix from_triplets(index_t rows, index_t columns, const tensor<index_t, 1>& row_of,
                                  const tensor<index_t, 1>& column_of, const tensor<T, 1>& values) {
    if (row_of.size() != values.size() || column_of.size() != values.size()) {
      detail::throw_shape_error("csr_matrix", "the lengths {} of the rows, columns and values differ",
                                shape_t<3>{row_of.size(), column_of.size(), values.size()});
    }
    return {detail::sort_triplets(rows, columns, {row_of.begin(), row_of.end()}, {column_of.begin(), column_of.end()}),
            values.data(), values.size()};
  }

  bool is_borrowed() const { return own().owner.data() == nullptr; }

  // Borrowed values stay where they are, since they may change. Its own are put in the new order.
  csr_matrix transposed() const {
    parts& p = *parts_;
    std::call_once(p.turned_once, [&] {
      const csr_matrix turned(detail::transposed_pattern(p.pattern), p.values, {});
      if (!is_borrowed()) turned.keep_values();
      p.transpose = turned.parts_;
    });
    return csr_matrix(p.transpose);
  }

  void keep_values() const {
    const buffer sources = std::exchange(parts_->pattern.sources, {});
    tensor<T, 1> kept(std::max<index_t>(entries(), 1));
    for (index_t i = 0; i < entries(); ++i) kept(i) = own().values[static_cast<const index_t*>(sources.data())[i]];
    parts_->values = kept.data(), parts_->owner = kept.owner();
  }

  const parts& own() const { return *parts_; }

  std::shared_ptr<parts> parts_;
};

namespace detail {

struct csr_access {
  static const sparse_pattern& pattern_of(const auto& a) { return a.own().pattern; }
  static const auto* own_values(const auto& a) { return a.is_borrowed() ? nullptr : a.own().values; }
  static auto borrowed_values(const auto& a) { return borrow(a.own().values, a.is_borrowed() ? a.entries() : 0); }
  static auto transposed(const auto& a) { return a.transposed(); }
};

}  // namespace detail

inline namespace ETL_LIKE_ISA {

/// The transpose, as another `csr_matrix`. The first call sorts it, and `a` then keeps it. It borrows what `a` borrows.
template <class T>
csr_matrix<T> transpose(const csr_matrix<T>& a) {
  return detail::csr_access::transposed(a);
}

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like
