// The same rows as plain loops, on one thread. A large result is allocated once.
#include <algorithm>
#include <numeric>

#include "rows.hpp"

namespace array_bench {
namespace {

using el::index_t;
using labels_type = el::tensor<index_t, 1>;
using matrix = el::tensor<float, 2>;

void histogram(el::tensor<index_t, 1>& counts, const matrix& x, const labels_type&) {
  counts = el::tensor<index_t, 1>(bins);
  for (const float value : std::span(x.data(), x.size())) {
    if (-reach <= value && value < reach)
      ++counts(std::min(bins - 1, static_cast<index_t>((value + reach) * (bins / (2 * reach)))));
  }
}

void scatter_add(matrix& totals, const matrix& x, const labels_type& labels) {
  const index_t count = x.extent(0), width = x.extent(1);
  totals = matrix(groups, width);
  float* __restrict to = totals.data();
  const float* from = x.data();
  if (width == 1) {
    for (index_t i = 0; i < count; ++i) to[labels(i)] += from[i];
    return;
  }
  for (index_t i = 0; i < count; ++i) {
    for (index_t j = 0; j < width; ++j) to[labels(i) * width + j] += from[i * width + j];
  }
}

// With no branch, which random signs would defeat.
runner mask(const input& given) {
  return [x = given.x, room = std::vector<float>(given.x.size())](const std::string& path) mutable {
    std::size_t count = 0;
    for (const float value : std::span(x.data(), x.size())) {
      room[count] = value;
      count += value > 0 ? 1 : 0;
    }
    if (!path.empty()) el::save_npy(path, el::borrow(room.data(), count));
  };
}

void sort(matrix& y, const matrix& x, const labels_type&) {
  y = x;
  for (index_t i = 0; i < y.extent(0); ++i) std::sort(&y(i, 0), &y(i, 0) + y.extent(1));
}

void topk(el::tensor<index_t, 2>& y, const matrix& x, const labels_type&) {
  y = el::tensor<index_t, 2>(x.extent(0), best);
  std::vector<int> order(x.extent(1));
  for (index_t i = 0; i < x.extent(0); ++i) {
    const float* values = &x(i, 0);
    std::iota(order.begin(), order.end(), 0);
    std::partial_sort(order.begin(), order.begin() + best, order.end(),
                      [&](int a, int b) { return values[a] > values[b]; });
    std::copy_n(order.begin(), best, &y(i, 0));
  }
}

// The ends of a row are apart, so that the compiler vectorises the rest.
void stencil(matrix& y, const matrix& x, const labels_type&) {
  if (y.empty()) y = x;
  const index_t height = x.extent(0), last = x.extent(1) - 1;
  for (index_t i = 0; i < height; ++i) {
    const float *up = &x((i + height - 1) % height, 0), *own = &x(i, 0), *down = &x((i + 1) % height, 0);
    float* __restrict out = &y(i, 0);
    out[0] = up[0] + down[0] + own[last] + own[1] - 4 * own[0];
    for (index_t j = 1; j < last; ++j) out[j] = up[j] + down[j] + own[j - 1] + own[j + 1] - 4 * own[j];
    out[last] = up[last] + down[last] + own[last - 1] + own[0] - 4 * own[last];
  }
}

}  // namespace

row_table loop_rows() {
  return {{"histogram", row<index_t, 1>(histogram)},
          {"scatter_add", row<float, 2>(scatter_add)},
          {"mask", mask},
          {"sort", row<float, 2>(sort)},
          {"topk", row<index_t, 2>(topk)},
          {"stencil", row<float, 2>(stencil)}};
}

}  // namespace array_bench
