// Printing.
#pragma once

#include <iosfwd>

#include "etl_like/tensor/assign.hpp"

namespace etl_like {
namespace detail {

void print(std::ostream& out, dtype type, const void* data, extents_ref shape, extents_ref strides);

}  // namespace detail

inline namespace ETL_LIKE_ISA {

/// Evaluates `e` and prints it as NumPy's `print` does. Over 1,000 elements, only the ends of each axis are shown.
/// `std::fixed`, `std::scientific` and a precision other than the initial 6 give the digits that they give a `double`.
template <expression E>
std::ostream& operator<<(std::ostream& out, const E& e) {
  using T = value_t<E>;
  using space = detail::home_of<E>;
  if constexpr (space::is_host) {
    const auto values = detail::stored_form<host>(detail::untracked(e));
    detail::print(out, dtype_of<T>, values.data(), values.shape(), values.strides());
  } else {
    const auto there = detail::allocate_view<T, space>("print", e.shape());
    const auto here = detail::allocate_view<T, host>("print", e.shape());
    there.assign(detail::untracked(e));
    space::download(here.data(), there.data(), static_cast<std::size_t>(here.size()) * sizeof(T));
    detail::print(out, dtype_of<T>, here.data(), here.shape(), here.strides());
  }
  return out;
}

}  // namespace ETL_LIKE_ISA
}  // namespace etl_like
