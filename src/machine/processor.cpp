// Asks the processor, once.
#include "processor.hpp"

#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <string>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace etl_like::detail::cpu {
namespace {

int processors_bytes() {
#if defined(__x86_64__)
  // A static tensor's initialiser may come here before the run-time library has asked the processor.
  __builtin_cpu_init();
  unsigned unused = 0, features = 0;
  __get_cpuid(1, &unused, &unused, &features, &unused);
  // Everything that cmake/core.cmake's flags let the compiler use. A virtual machine may hide any one of them.
  constexpr unsigned with_avx2 = bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_FMA | bit_F16C;
  if ((features & with_avx2) == with_avx2 && __builtin_cpu_supports("avx2")) {
    const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                            __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
                            __builtin_cpu_supports("avx512cd");
    return has_avx512 ? 64 : 32;
  }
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

// 0 until it is known. A static variable's guard could be left locked by a fork.
std::atomic<int> allowed_bytes{0};

}  // namespace

int widest_register_bytes() {
  if (int known = allowed_bytes.load(std::memory_order_relaxed); known == 0)
    allowed_bytes.compare_exchange_strong(known, std::min(processors_bytes(), users_bytes()));
  return allowed_bytes.load(std::memory_order_relaxed);
}

int cap_register_bytes(int most) { return allowed_bytes = std::min(most, widest_register_bytes()); }

}  // namespace etl_like::detail::cpu
