// What an implementation of a workload sees and how it registers. Nothing here names a tensor library.
#pragma once

#include <array>
#include <bit>

#include "engine/contest.hpp"

namespace bench {

using index = std::int64_t;
using extents = std::vector<index>;

// The workloads' constants.
inline constexpr float norm_epsilon = 1e-5F;
inline constexpr std::array<float, 4> scales{0.5F, -0.25F, 2.F, 1.5F};
inline constexpr index slice_margin = 8;
inline constexpr float adam_rate = 1e-3F, adam_beta1 = 0.9F, adam_beta2 = 0.999F, adam_epsilon = 1e-8F;

// The bits of a bfloat16, which each library reads as its own type.
struct bf16 {
  std::uint16_t bits;

  bf16() = default;
  explicit bf16(float finite) {
    const auto wide = std::bit_cast<std::uint32_t>(finite);
    bits = static_cast<std::uint16_t>((wide + 0x7fffU + ((wide >> 16) & 1U)) >> 16);
  }
  operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

// Dense, row-major and aligned to 64 bytes.
struct buffer {
  void* data;
  extents shape;
  index bytes = 0;

  index size() const {
    index product = 1;
    for (const index extent : shape) product *= extent;
    return product;
  }

  template <std::size_t Rank>
  std::array<index, Rank> dims() const {
    std::array<index, Rank> result{};
    for (std::size_t axis = 0; axis != Rank; ++axis) result[axis] = shape[axis];
    return result;
  }
};

// The operands of one row, in the order that the workload's definition under workloads/ gives.
struct problem {
  std::vector<buffer> inputs, outputs;
  int threads = 1;

  template <class T = float>
  const T* in(std::size_t which) const {
    return static_cast<const T*>(inputs[which].data);
  }
  template <class T = float>
  T* out(std::size_t which) const {
    return static_cast<T*>(outputs[which].data);
  }
  // The first input's shape.
  template <std::size_t Rank>
  std::array<index, Rank> dims() const {
    return inputs[0].dims<Rank>();
  }
};

using kernel = std::function<void()>;

// One way to do a workload: a function that is timed whole, or one that sets up untimed and returns what to time.
struct solution {
  std::string workload;
  std::function<kernel(const problem&)> prepare;

  solution(const char* name, void (*run)(const problem&))
      : workload(name), prepare([run](const problem& p) { return [run, &p] { run(p); }; }) {}
  solution(const char* name, kernel (*set_up)(const problem&)) : workload(name), prepare(set_up) {}
};

// A namespace-scope object of this type adds its solutions to the benchmark.
struct registration {
  registration(const char* implementation, std::initializer_list<solution> solutions, const std::string& version = {});
};

inline std::string version_text(int major, int minor, int patch) {
  return std::to_string(major) + '.' + std::to_string(minor) + '.' + std::to_string(patch);
}

}  // namespace bench
