// Bare products, and the limits that they are measured against.
#include <tbb/parallel_for.h>

#include <etl_like/io.hpp>

#include "rows.hpp"

namespace el = etl_like;

namespace model_bench {
namespace {

template <int Rank, class Multiply>
runner multiplying(const std::filesystem::path& a, const std::filesystem::path& b, Multiply multiply) {
  auto left = el::load_npy<float, Rank>(a), right = el::load_npy<float, Rank>(b);
  el::tensor<float, Rank> result(el::matmul(left, right).shape());
  return [=](const std::string& path) mutable {
    multiply(result, left, right);
    if (!path.empty()) el::save_npy(path, result);
  };
}

constexpr auto with_library = [](auto& c, const auto& a, const auto& b) { c = el::matmul(a, b); };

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

runner product(const std::filesystem::path& a, const std::filesystem::path& b) {
  return multiplying<2>(a, b, with_library);
}

runner batched_product(const std::filesystem::path& a, const std::filesystem::path& b) {
  return multiplying<3>(a, b, with_library);
}

runner tbb_loop(const std::filesystem::path& a, const std::filesystem::path& b) {
  return multiplying<3>(a, b, [](auto& result, const auto& left, const auto& right) {
    tbb::parallel_for(tbb::blocked_range<long>(0, result.extent(0)), [&](const auto& range) {
      const float* __restrict p = left.data();
      const float* __restrict q = right.data();
      float* __restrict c = result.data();
      for (long at = 16 * range.begin(); at < 16 * range.end(); at += 16) {
        for (long i = 0; i < 4; ++i) {
          float row[4] = {};
          for (long k = 0; k < 4; ++k) {
            for (long j = 0; j < 4; ++j) row[j] += p[at + 4 * i + k] * q[at + 4 * k + j];
          }
          std::copy_n(row, 4, c + at + 4 * i);
        }
      }
    });
  });
}

runner multiply_adds(double count) {
  constexpr std::size_t chains = 12;  // enough to hide the latency, and few enough for 16 registers
  const auto turns = static_cast<long>(count / pieces / chains / lane_count);
  return [turns](const std::string&) {
    tbb::parallel_for(0L, pieces, [turns](long) { spin(turns, std::make_index_sequence<chains>{}); });
  };
}

// In four streams, which a core reads faster than one.
runner memory_reads(double bytes) {
  const auto quarter = static_cast<long>(bytes / pieces / 4 / sizeof(lanes));
  return [quarter, data = el::eval(el::ones<float>(pieces, 4 * quarter * lane_count))](const std::string&) {
    tbb::parallel_for(0L, pieces, [&](long piece) {
      const auto* x = reinterpret_cast<const lanes*>(&data(piece, 0));
      lanes total{};
      for (long i = 0; i < quarter; ++i) total += (x[i] + x[quarter + i]) + (x[2 * quarter + i] + x[3 * quarter + i]);
      asm volatile("" : ETL_LIKE_FLOAT_REGISTER(total));
    });
  };
}

}  // namespace model_bench
