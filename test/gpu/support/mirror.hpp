// The same strided array on the host and on the GPU, so that a formula's kernels can be held to the serial reference.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <complex>
#include <numeric>
#include <random>

#include "etl_like/gpu.hpp"
#include "support/closeness.hpp"

#if defined(ETL_LIKE_TEST_RUNNER)
#include "gpu/runner/runner.hpp"
#endif

namespace el = etl_like;

namespace test {

using el::index_t;

template <class T, int Rank>
class mirror {
 public:
  // Row-major, or if `scrambled` with the axes in any order and now and then flipped, spaced out, padded or offset.
  mirror(const el::shape_t<Rank>& shape, std::mt19937& random, bool scrambled = false) : shape_(shape) {
    std::array<int, Rank> order{};
    std::iota(order.rbegin(), order.rend(), 0);
    const auto sometimes = [&] { return scrambled && random() % 5 == 0; };
    if (scrambled && random() % 2 == 0) std::shuffle(order.begin(), order.end(), random);
    index_t size = 1;
    offset_ = sometimes() ? 1 : 0;
    for (const int axis : order) {
      strides_[axis] = sometimes() ? 2 * size : size;
      size = strides_[axis] * std::max<index_t>(1, sometimes() ? (shape[axis] + 4) / 4 * 4 : shape[axis]);
      if (sometimes() && shape[axis] > 0) {
        offset_ += strides_[axis] * (shape[axis] - 1);
        strides_[axis] = -strides_[axis];
      }
    }
    here_ = el::tensor<T, 1>(size + (scrambled ? 1 : 0));
    for (T& value : here_) value = draw(random);
    upload();
  }

  el::view<T, Rank> host() { return el::borrow(here_.data() + offset_, shape_, strides_); }
  el::gpu::view<T, Rank> device() { return el::gpu::borrow(there_.data() + offset_, shape_, strides_); }

  void upload() { there_ = el::gpu::to_device(here_); }

  // Writes the host's side without the engine.
  template <class U>
  void expect(const el::tensor<U, Rank>& values) {
    std::transform(values.begin(), values.end(), host().begin(), [](U value) { return static_cast<T>(value); });
  }

  // Whether both sides agree, in the gaps between elements too.
  bool agrees(double tolerance = 0) const;

 private:
  // Multiples of 1/8, so that there are ties and short sums are exact.
  static T draw(std::mt19937& random) {
    const auto real = [&] { return static_cast<float>(static_cast<int>(random() % 64) - 24) / 8; };
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(random());
    } else if constexpr (el::detail::complex_number<T>) {
      return {real(), real()};
    } else {
      return real();
    }
  }

  el::shape_t<Rank> shape_, strides_{};
  index_t offset_ = 0;
  el::tensor<T, 1> here_;
  el::gpu::tensor<T, 1> there_;
};

template <class T, class U, int Rank>
bool close(const el::tensor<T, Rank>& got, const el::tensor<U, Rank>& expected, const oracle::closeness& rule) {
  return got.shape() == expected.shape() && std::equal(got.begin(), got.end(), expected.begin(), [&](T a, U b) {
           return rule.accepts(static_cast<std::complex<double>>(+a), static_cast<std::complex<double>>(+b));
         });
}

template <class T, class U, int Rank>
bool close(const el::tensor<T, Rank>& got, const el::tensor<U, Rank>& expected, double tolerance) {
  return close(got, expected, oracle::closeness(expected, tolerance));
}

// The elements alone set the scale of the tolerance, since the gaps may hold much larger values.
template <class T, int Rank>
bool mirror<T, Rank>::agrees(double tolerance) const {
  const oracle::closeness rule(el::borrow(here_.data() + offset_, shape_, strides_), tolerance);
  return close(el::gpu::to_host(there_), here_, rule);
}

// Whether `formula` gives the same on the GPU as the reference does on the host.
template <class Formula, class... Mirrors>
bool matches_reference(Formula formula, double tolerance, Mirrors&... inputs) {
  return close(el::gpu::to_host(formula(inputs.device()...)), el::reference(formula(inputs.host()...)), tolerance);
}

// Extents around the edges of packs, tiles, warps and blocks, with at most `limit` elements in all.
template <int Rank>
el::shape_t<Rank> random_shape(std::mt19937& random, index_t limit) {
  constexpr index_t edges[] = {1,  1,  2,  3,  4,  5,   7,   8,   10,  16,   17,  31,
                               32, 33, 63, 64, 65, 128, 255, 257, 520, 1024, 4100};
  for (;;) {
    el::shape_t<Rank> shape{};
    for (index_t& extent : shape) extent = edges[random() % std::size(edges)];
    if (el::detail::element_count(shape) <= limit) return shape;
  }
}

// How many kernels `work` launches. Only the runner can count them, so hardware takes the plan's word.
template <class Work>
std::int64_t launches([[maybe_unused]] const el::explanation& plan, Work work) {
#if defined(ETL_LIKE_TEST_RUNNER)
  runner::counted() = {};
  work();
  CHECK(runner::counted().launches == static_cast<std::int64_t>(plan.schedule.size()));
  const auto scratch_bytes = static_cast<std::int64_t>(plan.scratch_bytes);
  const bool is_reused = !runner::current().pools && runner::counted().allocated_bytes == 0;
  CHECK((is_reused || runner::counted().allocated_bytes == scratch_bytes));
  CHECK(runner::counted().waits == 0);
#else
  work();
#endif
  return static_cast<std::int64_t>(plan.schedule.size());
}

#if defined(ETL_LIKE_TEST_RUNNER)
// What `work` asks of the GPU.
template <class Work>
runner::counters counts_of(Work work) {
  el::gpu::synchronize();
  runner::counted() = {};
  work();
  const std::int64_t waits = runner::counted().waits;
  el::gpu::synchronize();
  runner::counted().waits = waits;
  return runner::counted();
}

// Work is only counted, as an H100 would get it.
struct counting_chip : runner::scoped_settings {
  counting_chip() {
    runner::current().lanes = 32;
    runner::current().processors = 132;
    runner::current().executes = false;
  }
};
#endif

template <class D, class E>
std::int64_t launches_to_assign(D&& destination, const E& source) {
  return launches(el::explain(destination, source), [&] { destination = source; });
}

}  // namespace test

#define CAPTURE_SHAPE(shape) INFO("shape ", el::detail::shape_text(shape))
