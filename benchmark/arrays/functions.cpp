// The array functions, beside NumPy and plain loops on one thread.
#include <numeric>

#include "engine/python.hpp"

namespace bench {
namespace {

constexpr index_t bins = 100, groups = 1000, best = 10;  // as in peers.py
constexpr float reach = 4;
using labels_type = el::tensor<index_t, 1>;
using matrix = el::tensor<float, 2>;

// Each side is called with its result, which it keeps from call to call, normal values x, and a label for each row.
template <class Result, class LoopResult = Result>
contest of(const std::string& function, index_t height, index_t width, auto formula, auto loop) {
  const matrix x = el::normal<float>(el::seed{0}, height, width);
  const labels_type labels = between<index_t>(0, groups, height);
  share(x, labels);
  const auto side = [&](const char* name, auto y, auto compute) {
    return giving(name, [=]() mutable -> const auto& { return compute(y, x, labels), y; });
  };
  return compared({side("etl_like", Result(), formula), in_python("NumPy", "arrays.peers.formula " + function),
                   side("loop", LoopResult(), loop)});
}

contest histogram() {
  return of<labels_type>(
      "histogram", 1, 10'000'000, [](auto& y, auto& x, auto&) { y = el::histogram(x, bins, -reach, reach); },
      [](auto& counts, auto& x, auto&) {
        counts = labels_type(bins);
        for (const float value : std::span(x.data(), x.size())) {
          if (-reach <= value && value < reach)
            ++counts(std::min(bins - 1, static_cast<index_t>((value + reach) * (bins / (2 * reach)))));
        }
      });
}

template <index_t Count, index_t Width>
contest scatter_add() {
  return of<matrix>(
      "scatter_add", Count, Width,
      [](auto& y, auto& x, auto& labels) {
        y = el::zeros<float>(groups, Width);
        el::scatter_add(y, labels, x);
      },
      [](auto& y, auto& x, auto& labels) {
        y = matrix(groups, Width);
        float* __restrict to = y.data();
        const float* from = x.data();
        for (index_t i = 0; i < Count; ++i) {
          for (index_t j = 0; j < Width; ++j) to[labels(i) * Width + j] += from[i * Width + j];
        }
      });
}

// The loop has no branch, which random signs would defeat.
contest mask() {
  return of<el::tensor<float, 1>, std::vector<float>>(
      "mask", 1, 10'000'000, [](auto& y, auto& x, auto&) { y = x[x > 0]; },
      [](auto& y, auto& x, auto&) {
        if (y.empty()) y.resize(std::ranges::count_if(x, [](float value) { return value > 0; }));
        const std::size_t wanted = y.size();
        std::size_t count = 0;
        for (const float* value = x.data(); count < wanted; ++value) y[count] = *value, count += *value > 0 ? 1 : 0;
      });
}

contest sort(index_t height, index_t width) {
  return of<matrix>(
      "sort", height, width, [](auto& y, auto& x, auto&) { y = el::sort(x); },
      [=](auto& y, auto& x, auto&) {
        y = x;
        for (index_t i = 0; i < height; ++i) std::sort(&y(i, 0), &y(i, 0) + width);
      });
}

contest topk() {
  return of<el::tensor<index_t, 2>>(
      "topk", 256, 32768, [](auto& y, auto& x, auto&) { y = el::topk(x, best).indices; },
      [](auto& y, auto& x, auto&) {
        y = el::tensor<index_t, 2>(x.extent(0), best);
        std::vector<int> order(x.extent(1));
        for (index_t i = 0; i < x.extent(0); ++i) {
          std::iota(order.begin(), order.end(), 0);
          std::partial_sort(order.begin(), order.begin() + best, order.end(),
                            [values = &x(i, 0)](int a, int b) { return values[a] > values[b]; });
          std::copy_n(order.begin(), best, &y(i, 0));
        }
      });
}

// The loop takes the ends of a row apart, so that the compiler vectorises the rest.
contest stencil() {
  constexpr index_t n = 2048, last = n - 1;
  constexpr range inner{1, -1}, before{0, -2}, after{2};
  return of<matrix>(
      "stencil", n, n,
      [=](auto& y, auto& x, auto&) {
        const auto p = el::pad(x, 1, 1, el::wrap);
        y = p(before, inner) + p(after, inner) + p(inner, before) + p(inner, after) - 4 * x;
      },
      [](auto& y, auto& x, auto&) {
        if (y.empty()) y = x;
        for (index_t i = 0; i < n; ++i) {
          const float *up = &x((i + last) % n, 0), *own = &x(i, 0), *down = &x((i + 1) % n, 0);
          float* __restrict out = &y(i, 0);
          out[0] = up[0] + down[0] + own[last] + own[1] - 4 * own[0];
          for (index_t j = 1; j < last; ++j) out[j] = up[j] + down[j] + own[j - 1] + own[j + 1] - 4 * own[j];
          out[last] = up[last] + down[last] + own[last - 1] + own[0] - 4 * own[last];
        }
      });
}

const rows added("Array functions", {{"`histogram`, 10^7 in 100 bins", histogram},
                                     {"`scatter_add`, 10^7 into 1000", scatter_add<10'000'000, 1>},
                                     {"`scatter_add`, 10^6 rows of 16 into 1000", scatter_add<1'000'000, 16>},
                                     {"`x[x > 0]`, 10^7", mask},
                                     {"`sort`, 2^22", [] { return sort(1, 1 << 22); }},
                                     {"`sort`, 4096 rows of 1024", [] { return sort(4096, 1024); }},
                                     {"`topk`, 10 of 256 rows of 32768", topk},
                                     {"Five-point stencil on `pad(x, 1, 1, wrap)`, 2048²", stencil}});

}  // namespace
}  // namespace bench
