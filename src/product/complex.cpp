// A complex product as a real one, in which the larger operand is read as it lies, with its parts side by side.
#include <algorithm>

#include "../machine/copy.hpp"
#include "multiplier.hpp"

namespace etl_like::detail::cpu {
namespace {

template <class T>
class complex_blocks {
 public:
  static constexpr index_t size = sizeof(std::complex<T>);

  // The scratch holds three blocks of `side` squared elements.
  complex_blocks(multiplier& engine, index_t scratch, index_t side) : engine_(engine), scratch_(scratch), side_(side) {}

  void run(const matrices& given) const {
    const matrices tall = given.m >= given.n ? given : given.transposed();
    const bool along_k = tall.a.column == size && (tall.k > 1 || tall.a.row != size);
    const matrices p = along_k ? tall : tall.transposed();
    const index_t height = std::min(p.m, side_), width = std::min(p.n, side_ * side_ / (2 * height));
    const bool copies_b = !along_k && p.b.column != size;
    const index_t depth =
        std::min(p.k, side_ * side_ / std::max(along_k || copies_b ? width : 1, along_k ? 1 : height));
    for (index_t left = 0; left < p.n; left += width) {
      for (index_t first = 0; first < p.k; first += depth) {
        for (index_t top = 0; top < p.m; top += height) {
          const matrices block{std::min(height, p.m - top), std::min(width, p.n - left), std::min(depth, p.k - first),
                               p.a.from(top, first),        p.b.from(first, left),       p.c.from(top, left),
                               p.add || first > 0};
          along_k ? with_adjacent_terms(block, top == 0) : with_adjacent_columns(block, top == 0);
        }
      }
    }
  }

 private:
  static std::complex<T>& at(const matrix& x, index_t i, index_t j) {
    return *reinterpret_cast<std::complex<T>*>(to_pointer(x.from(i, j).at));
  }
  static matrix parts(const matrix& x) { return {x.at, x.row, sizeof(T), dtype_of<T>}; }
  static void copy(const matrix& to, const matrix& from, index_t rows, index_t columns) {
    copy_block({to.at, to.row, to.column}, {from.at, from.row, from.column}, rows, columns, size);
  }
  matrix block(index_t number, index_t columns) const {
    return {scratch_ + number * side_ * side_ * size, columns * size, size, dtype_of<std::complex<T>>};
  }

  template <class Value>
  static void write(const matrices& p, const Value& value) {
    for (index_t i = 0; i < p.m; ++i) {
      for (index_t j = 0; j < p.n; ++j) at(p.c, i, j) = p.add ? at(p.c, i, j) + value(i, j) : value(i, j);
    }
  }

  // a is a real [m, 2k] matrix, and each element of b stands for the square [[re, im], [-im, re]].
  void with_adjacent_terms(const matrices& p, bool is_new_b) const {
    const matrix squares = block(0, p.n), sums = block(2, p.n);
    for (index_t k = 0; k < p.k && is_new_b; ++k) {
      for (index_t j = 0; j < p.n; ++j) {
        const std::complex<T> z = at(squares, 2 * k, j) = at(p.b, k, j);
        at(squares, 2 * k + 1, j) = {-z.imag(), z.real()};
      }
    }
    engine_.multiply(matrices{p.m, 2 * p.n, 2 * p.k, parts(p.a), parts(squares), parts(sums)});
    write(p, [&](index_t i, index_t j) { return at(sums, i, j); });
  }

  // b is a real [k, 2n] matrix and a a real [2m, k] one, so the sums hold each part of a times b.
  void with_adjacent_columns(const matrices& p, bool is_new_b) const {
    const matrix a = block(0, p.m), b = p.b.column == size ? p.b : block(1, p.n), sums = block(2, p.n);
    copy(a, p.a.transposed(), p.k, p.m);
    if (b != p.b && is_new_b) copy(b, p.b, p.k, p.n);
    engine_.multiply(matrices{2 * p.m, 2 * p.n, p.k, parts(a).transposed(), parts(b), parts(sums)});
    write(p, [&](index_t i, index_t j) {
      const std::complex<T> of_real = at(sums, 2 * i, j), of_imaginary = at(sums, 2 * i + 1, j);
      return std::complex<T>(of_real.real() - of_imaginary.imag(), of_real.imag() + of_imaginary.real());
    });
  }

  multiplier& engine_;
  index_t scratch_, side_;
};

}  // namespace

void multiplier::multiply_complex(const matrices& p) {
  const index_t side =
      std::clamp<index_t>(std::max({p.m, p.n, p.k}), 2, std::max<index_t>(sizes_.product_depth / 3, 2));
  const index_t scratch = complex_.at_least(3 * side * side * static_cast<index_t>(size_of(p.c.type)));
  p.c.type == dtype::complex64 ? complex_blocks<float>(*this, scratch, side).run(p)
                               : complex_blocks<double>(*this, scratch, side).run(p);
}

}  // namespace etl_like::detail::cpu
