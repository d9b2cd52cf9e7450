// The formulas that the GPU benchmark times, and whose instructions scripts/gpu-count counts.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace bench {

// 512 MiB of floats, several times any GPU's cache. Smaller rows take the first elements.
inline constexpr std::int64_t largest = std::int64_t{1} << 27;

struct arrays {
  const float *a, *b;
  float* out;
};

enum class formula { scaled_add, sum, dot, scaled_sum, channel_mean, softmax, layer_norm };

// The input is [rows, columns, inner]. Softmax and layer norm take a scale and a shift from the start of `b`.
struct row {
  formula kind;
  std::int64_t rows, columns, inner = 1;

  std::int64_t elements() const { return rows * columns * inner; }
  std::int64_t results() const;
  // The least that any implementation must read and write.
  double bytes() const;
  // The percentage of the copy bandwidth that it should reach, or 0.
  int target() const;
  const char* kind_name() const;
  std::string name() const;

  // Result `index`, by plain loops in double over the host's copies.
  double expected(const arrays& host, std::int64_t index) const;
};

// The largest come first.
std::vector<row> all_rows();

// Queues the row's formula.
void run(const row& r, const arrays& device);

}  // namespace bench
