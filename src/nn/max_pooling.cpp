// Max pooling of windows that are one or two pixels apart. Each row of windows takes the maximum down its columns, and
// then along the line that this leaves.
#include <algorithm>
#include <vector>

#include "etl_like/nn/kernels.hpp"

namespace etl_like::detail::cpu {
namespace {

template <class T, int Stride>
void pool_planes(const pooling& p, const T* x, T* y, index_t planes) {
  constexpr int count = simd::vector_bytes / sizeof(T);
  using lanes = simd::pack<T, count>;
  const auto load = [](const T* from, index_t some = simd::vector_bytes) {
    const auto* bytes = reinterpret_cast<const std::byte*>(from);
    return some >= count ? simd::load<T, count>(bytes) : simd::load<T, count>(bytes, static_cast<int>(some));
  };
  const auto store = [](T* to, lanes values, index_t some) {
    auto* bytes = reinterpret_cast<std::byte*>(to);
    some >= count ? simd::store<T>(bytes, values) : simd::store<T>(bytes, values, static_cast<int>(some));
  };
  const auto of_windows = [&](const T* first) {
    if constexpr (Stride == 1) return load(first);
    return lanes::of(simd::deinterleave<0>(load(first).v, load(first + count).v, std::make_index_sequence<count>{}));
  };
  // A load that straddles two recent stores waits for them, so several lines are written before any is read.
  constexpr index_t together = 8;
  const index_t width = p.across.input, pitch = round_up(width + 2 * p.across.padding + 2 * count, count);
  std::vector<T> lines(static_cast<std::size_t>(together * pitch), simd::lowest<T>);
  for (index_t done = 0; done < planes * p.down.output; done += together) {
    const index_t rows = std::min(together, planes * p.down.output - done);
    for (index_t i = 0; i < rows; ++i) {
      const index_t start = p.down.start((done + i) % p.down.output), top = std::max<index_t>(start, 0);
      const index_t height = std::min(start + p.down.kernel, p.down.input) - top;
      const T* first = x + (done + i) / p.down.output * p.pixels() + top * width;
      for (index_t left = 0; left < width; left += count) {
        lanes best = load(first + left, width - left);
        for (index_t row = 1; row < height; ++row)
          best = simd::maximum(best, load(first + row * width + left, width - left));
        store(lines.data() + i * pitch + p.across.padding + left, best, width - left);
      }
    }
    for (index_t i = 0; i < rows; ++i, y += p.across.output) {
      for (index_t left = 0; left < p.across.output; left += count) {
        const T* first = lines.data() + i * pitch + left * Stride;
        lanes best = of_windows(first);
        for (index_t tap = 1; tap < p.across.kernel; ++tap) best = simd::maximum(best, of_windows(first + tap));
        store(y + left, best, p.across.output - left);
      }
    }
  }
}

}  // namespace

template <class T>
void max_pool_lines(const pooling& p, const T* x, T* y) {
  const index_t planes = p.images * p.channels, together = ceil_divide(current_tuning().task_elements, p.pixels());
  parallel_for(ceil_divide(planes, together), [=](index_t begin, index_t end) {
    const index_t first = begin * together;
    (p.across.stride == 1 ? pool_planes<T, 1> : pool_planes<T, 2>)(p, x + first * p.pixels(), y + first * p.windows(),
                                                                   std::min(end * together, planes) - first);
  });
}

template void max_pool_lines(const pooling&, const float*, float*);
template void max_pool_lines(const pooling&, const double*, double*);

}  // namespace etl_like::detail::cpu
