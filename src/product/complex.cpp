// A complex product as a real one. With its parts side by side, a is a real [m, 2k] matrix and c a real [m, 2n] one.
// Each element of b then stands for the real square [[re, im], [-im, re]].
#include <algorithm>

#include "../cpu/copy.hpp"
#include "multiplier.hpp"

namespace etl_like::detail::cpu {
namespace {

template <class T>
void write_squares(const matrix& to, const matrix& b, index_t depth, index_t width) {
  for (index_t k = 0; k < depth; ++k) {
    auto* upper = reinterpret_cast<std::complex<T>*>(to_pointer(to.from(2 * k, 0).at));
    auto* lower = reinterpret_cast<std::complex<T>*>(to_pointer(to.from(2 * k + 1, 0).at));
    for (index_t j = 0; j < width; ++j) {
      upper[j] = *reinterpret_cast<const std::complex<T>*>(to_pointer(b.from(k, j).at));
      lower[j] = {-upper[j].imag(), upper[j].real()};
    }
  }
}

}  // namespace

void multiplier::multiply_complex(const matrices& given) {
  // The larger operand is the one that may be read as it lies.
  const matrices p = given.m >= given.n ? given : given.transposed();
  const bool is_single = p.c.type == dtype::complex64;
  const dtype part = is_single ? dtype::float32 : dtype::float64;
  const int size = static_cast<int>(size_of(p.c.type));
  const index_t side = std::max<index_t>(sizes_.product_depth / 2, 1);
  const index_t height = std::min(p.m, side), width = std::min(p.n, side);
  const index_t depth = std::min(p.k, side * side / std::max(width, p.a.column == size ? 1 : height));

  const auto as_real = [&](index_t at, index_t row) { return matrix{at, row, size / 2, part}; };
  const auto copy = [&](const matrix& to, const matrix& from, index_t rows, index_t columns) {
    copy_block({to.at, to.row, to.type == part ? size : to.column},
               {from.at, from.row, from.type == part ? size : from.column}, rows, columns, size);
  };
  const index_t a_bytes = p.a.column == size ? 0 : height * depth * size;
  const index_t start = complex_.at_least((2 * depth + height) * width * size + a_bytes);
  const matrix squares = as_real(start, width * size), c_copy = as_real(squares.from(2 * depth, 0).at, width * size);
  const matrix a_copy = as_real(c_copy.from(height, 0).at, depth * size);

  for (index_t left = 0; left < p.n; left += width) {
    for (index_t first = 0; first < p.k; first += depth) {
      const index_t columns = std::min(width, p.n - left), terms = std::min(depth, p.k - first);
      (is_single ? write_squares<float> : write_squares<double>)(squares, p.b.from(first, left), terms, columns);
      for (index_t top = 0; top < p.m; top += height) {
        const index_t rows = std::min(height, p.m - top);
        const matrix a = p.a.from(top, first), c = p.c.from(top, left);
        const bool add = p.add || first > 0;
        if (a.column != size) copy(a_copy, a, rows, terms);
        if (c.column != size && add) copy(c_copy, c, rows, columns);
        multiply(matrices{rows, 2 * columns, 2 * terms, a.column == size ? as_real(a.at, a.row) : a_copy, squares,
                          c.column == size ? as_real(c.at, c.row) : c_copy, add});
        if (c.column != size) copy(c, c_copy, rows, columns);
      }
    }
  }
}

}  // namespace etl_like::detail::cpu
