// What narrow weights and their products should be, by plain loops.
#pragma once

#include <cmath>
#include <span>

#include "support/checks.hpp"

namespace suite {

// Calls round(block) on each 32 of each run of `terms` values.
template <class Round>
oracle::array in_blocks(oracle::array a, index_t terms, const Round& round) {
  for (index_t row = 0; row < std::ssize(a.values); row += terms) {
    for (index_t first = 0; first < terms; first += 32)
      round(std::span(a.values).subspan(row + first, std::min<index_t>(32, terms - first)));
  }
  return a;
}

inline double peak_of(std::span<const double> block) {
  return *std::ranges::max_element(block, {}, [](double x) { return std::abs(x); });
}

// The other operand of a product with a weight in Format. A tie goes towards 0.
template <class Format>
oracle::array as_multiplied(const oracle::array& x, index_t terms) {
  if (!el::detail::one_of<Format, el::q8, el::q4>) return x;
  return in_blocks(x, terms, [](std::span<double> block) {
    const double step = std::abs(peak_of(block)) / 127;
    for (double& value : block) value = step == 0 ? 0 : step * std::round(value / step * (1 - 8e-7));
  });
}

// x [..., terms] times the transpose of w [outputs, terms].
inline oracle::array plain_dense(const oracle::array& x, const oracle::array& w) {
  const index_t terms = w.shape[1];
  oracle::array y(x.shape, {});
  y.shape.back() = w.shape[0];
  for (index_t cell = 0; cell < oracle::count(y.shape); ++cell) {
    double total = 0;
    for (index_t k = 0; k < terms; ++k)
      total += x.values[cell / w.shape[0] * terms + k] * w.values[cell % w.shape[0] * terms + k];
    y.values.push_back(total);
  }
  return y;
}

}  // namespace suite
