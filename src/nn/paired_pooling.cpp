// Max pooling of windows that are two wide and do not overlap. A row of those splits into its even and odd lanes, so no
// element is gathered and no gradient is added.
#include <algorithm>

#include "etl_like/nn/kernels.hpp"

namespace etl_like::detail::cpu {
namespace {

template <class T>
struct pairs {
  static constexpr int count = paired_bytes / sizeof(T);
  using lanes = simd::pack<T, count>;

  static lanes load(const T* from) { return simd::load_raw<T, count>(reinterpret_cast<const std::byte*>(from)); }
  static void store(T* to, lanes x) { std::memcpy(to, &x, sizeof x); }

  template <std::size_t First, std::size_t... I>
  static lanes alternate(lanes low, lanes high, std::index_sequence<I...>) {
    return lanes::of(simd::shuffled<(First + 2 * I)...>(low.v, high.v));
  }
  template <std::size_t First, std::size_t... I>
  static lanes interleave(lanes even, lanes odd, std::index_sequence<I...>) {
    return lanes::of(simd::shuffled<(First + I / 2 + I % 2 * count)...>(even.v, odd.v));
  }
  static constexpr std::make_index_sequence<count> each{};

  // As in `peaks`, the first tie wins, or the last NaN. `place` counts through the window.
  lanes best = simd::lowest<T>, place = 0;

  pairs(const T* x, index_t rows, index_t width) {
    lanes at = 0;
    const auto meet = [&](lanes next) {
      const auto wins = next > best || next != next;
      best = simd::select(wins, next, best);
      place = simd::select(wins, at, place);
      at += 1;
    };
    for (; rows > 0; --rows, x += width) {
      meet(alternate<0>(load(x), load(x + count), each));
      meet(alternate<1>(load(x), load(x + count), each));
    }
  }

  void spread(T* dx, index_t rows, index_t width, lanes dy) const {
    for (lanes at = 0; rows > 0; --rows, dx += width, at += 2) {
      const lanes even = simd::select(place == at, dy, lanes(0)), odd = simd::select(place == at + 1, dy, lanes(0));
      store(dx, interleave<0>(even, odd, each));
      store(dx + count, interleave<count / 2>(even, odd, each));
    }
  }
};

// Calls start(first pixel) for each plane, and then visit(pixel, window) for each vector of its windows. A row's last
// vector may overlap the one before.
template <int Count>
void each_vector(const pooling& p, const auto& start, const auto& visit) {
  const index_t planes = p.images * p.channels, together = ceil_divide(current_tuning().task_elements, p.pixels());
  parallel_for(ceil_divide(planes, together), [=](index_t begin, index_t end) {
    const pooling own = p;
    for (index_t plane = begin * together; plane < std::min(end * together, planes); ++plane) {
      start(plane * own.pixels());
      for (index_t row = 0; row < own.down.output; ++row) {
        const index_t pixel = plane * own.pixels() + own.down.start(row) * own.across.input;
        const index_t window = plane * own.windows() + row * own.across.output;
        for (index_t next = 0; next < own.across.output; next += Count) {
          const index_t left = std::min(next, own.across.output - Count);
          visit(pixel + 2 * left, window + left);
        }
      }
    }
  });
}

}  // namespace

template <class T>
void max_pool_pairs(const pooling& p, const T* x, T* y) {
  const index_t rows = p.down.kernel, width = p.across.input;
  each_vector<pairs<T>::count>(
      p, [](index_t) {},
      [=](index_t pixel, index_t window) { pairs<T>::store(y + window, pairs<T>(x + pixel, rows, width).best); });
}

template <class T>
void max_unpool_pairs(const pooling& p, const T* x, const T* dy, T* dx) {
  const index_t rows = p.down.kernel, width = p.across.input, pixels = p.pixels();
  const bool has_gaps = 2 * rows * p.windows() < pixels;
  each_vector<pairs<T>::count>(
      p, [=](index_t first) { std::fill_n(dx + first, has_gaps ? pixels : 0, T{}); },
      [=](index_t pixel, index_t window) {
        pairs<T>(x + pixel, rows, width).spread(dx + pixel, rows, width, pairs<T>::load(dy + window));
      });
}

template void max_pool_pairs(const pooling&, const float*, float*);
template void max_pool_pairs(const pooling&, const double*, double*);
template void max_unpool_pairs(const pooling&, const float*, const float*, float*);
template void max_unpool_pairs(const pooling&, const double*, const double*, double*);

}  // namespace etl_like::detail::cpu
