// What the machine allows.
#include <tbb/parallel_for.h>

#include "engine/answers.hpp"

namespace bench {
namespace {

// NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from some aliases
typedef float lanes __attribute__((vector_size(ETL_LIKE_VECTOR_BYTES)));
constexpr int lane_count = sizeof(lanes) / sizeof(float);
constexpr long pieces = 256;

template <std::size_t... I>
void spin(long turns, std::index_sequence<I...>) {
  lanes factor = lanes{} + 1e-9F;
  asm("" : ETL_LIKE_FLOAT_REGISTER(factor));
  [&](auto... totals) {
    for (; turns > 0; --turns) ((totals = totals * factor + factor), ...);
    lanes all = (totals + ...);
    asm volatile("" : ETL_LIKE_FLOAT_REGISTER(all));
  }((factor + static_cast<float>(I))...);
}

}  // namespace

contender multiply_adds(double count) {
  constexpr std::size_t chains = 12;  // enough to hide the latency, and few enough for 16 registers
  const auto piece = [turns = static_cast<long>(count / pieces / chains / lane_count)](long) {
    spin(turns, std::make_index_sequence<chains>{});
  };
  return {"the peak", timed([piece] { tbb::parallel_for(0L, pieces, piece); }), {}};
}

// In four streams, which a core reads faster than one.
contender memory_reads(double bytes) {
  const auto quarter = static_cast<long>(bytes / pieces / 4 / sizeof(lanes));
  const auto data = std::make_shared<el::tensor<float, 2>>(el::ones<float>(pieces, 4 * quarter * lane_count));
  const auto piece = [=](long number) {
    const auto* x = reinterpret_cast<const lanes*>(&(*data)(number, 0));
    lanes total{};
    for (long i = 0; i < quarter; ++i) total += (x[i] + x[quarter + i]) + (x[2 * quarter + i] + x[3 * quarter + i]);
    asm volatile("" : ETL_LIKE_FLOAT_REGISTER(total));
  };
  return {"reading as much", timed([piece] { tbb::parallel_for(0L, pieces, piece); }), {}};
}

}  // namespace bench
