// Asks the processor, once.
#include "processor.hpp"

#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace etl_like::detail::cpu {
namespace {

int processors_bytes() {
#if defined(__x86_64__)
  // A static tensor's initialiser may come here before the run-time library has asked the processor.
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512cd"))
    return 64;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 32;
#endif
  return 16;
}

int users_bytes() {
  const char* given = std::getenv("ETL_LIKE_WIDEST");  // NOLINT(concurrency-mt-unsafe): nothing here sets one
  const std::string name = given == nullptr ? "" : given;
  if (name.empty() || name == "avx512") return 64;
  if (name == "avx2") return 32;
  if (name == "sse2") return 16;
  throw std::invalid_argument("ETL_LIKE_WIDEST is '" + name + "', but must be sse2, avx2 or avx512");
}

std::atomic<int>& allowed_bytes() {
  static std::atomic<int> bytes = std::min(processors_bytes(), users_bytes());
  return bytes;
}

}  // namespace

int widest_register_bytes() { return allowed_bytes().load(std::memory_order_relaxed); }

int cap_register_bytes(int most) { return allowed_bytes() = std::min(most, widest_register_bytes()); }

}  // namespace etl_like::detail::cpu
