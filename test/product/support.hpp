// Plain loops to check the CPU's products against.
#pragma once

#include "support/tuning.hpp"

namespace suite {

// Takes [B0, B1, rows, columns], and broadcasts the first two axes.
inline oracle::array plain_product(const oracle::array& a, const oracle::array& b) {
  const index_t m = a.shape[2], k = a.shape[3], n = b.shape[3];
  oracle::array c({std::max(a.shape[0], b.shape[0]), std::max(a.shape[1], b.shape[1]), m, n}, {});
  for (index_t place = 0; place < c.shape[0] * c.shape[1]; ++place) {
    const auto matrix = [&](const oracle::array& x) {
      const index_t number = place / c.shape[1] % x.shape[0] * x.shape[1] + place % c.shape[1] % x.shape[1];
      return x.values.data() + number * x.shape[2] * x.shape[3];
    };
    const double *p = matrix(a), *q = matrix(b);
    for (index_t cell = 0; cell < m * n; ++cell) {
      double total = 0;
      for (index_t i = 0; i < k; ++i) total += p[cell / n * k + i] * q[i * n + cell % n];
      c.values.push_back(total);
    }
  }
  return c;
}

// At the edges of vectors, panels and strips.
inline index_t random_side(dice& d) {
  return d.one_in(40) ? 0 : d.pick({1, 1, 2, 3, 4, 7, 8, 9, 16, 17, 32, 33, 49, 58, 64, 65, 100});
}

inline oracle::extents with_batch(dice& d, index_t rows, index_t columns) {
  return {d.pick({1, 1, 2}), d.pick({1, 1, 3}), rows, columns};
}

}  // namespace suite
