// Asks the processor, once.
#include "processor.hpp"

#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <string>

#if defined(__x86_64__)
#include <cpuid.h>
#elif ETL_LIKE_ARM_DOTS && !defined(__ARM_FEATURE_DOTPROD)
#include <sys/auxv.h>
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

enum dot_feature { asked = 1, bytes_on_16 = 2, bytes_on_32 = 4, bytes_on_64 = 8, bfloat16s_on_64 = 16 };

int processors_dots() {
#if defined(__x86_64__)
  constexpr unsigned avx512_vnni = 1U << 11, avx_vnni = 1U << 4, avx512_bf16 = 1U << 5;
  unsigned unused = 0, subleaves = 0, first = 0, second = 0;
  __get_cpuid_count(7, 0, &subleaves, &unused, &first, &unused);
  if (subleaves >= 1) __get_cpuid_count(7, 1, &second, &unused, &unused, &unused);
  return ((first & avx512_vnni) != 0 ? bytes_on_64 : 0) | ((second & avx_vnni) != 0 ? bytes_on_32 : 0) |
         ((second & avx512_bf16) != 0 ? bfloat16s_on_64 : 0);
#elif defined(__ARM_FEATURE_DOTPROD)
  return bytes_on_16;
#elif ETL_LIKE_ARM_DOTS
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0 ? bytes_on_16 : 0;
#else
  return 0;
#endif
}

int users_bytes() {
  const char* given = std::getenv("ETL_LIKE_WIDEST");  // NOLINT(concurrency-mt-unsafe): nothing here sets one
  const std::string name = given == nullptr ? "" : given;
  if (name.empty() || name == "avx512") return 64;
  if (name == "avx2") return 32;
  if (name == "sse2") return 16;
  throw std::invalid_argument("ETL_LIKE_WIDEST is '" + name + "', but must be sse2, avx2 or avx512");
}

// 0 until they are known. A static variable's guard could be left locked by a fork.
std::atomic<int> allowed_bytes{0}, dot_features{0};

}  // namespace

int widest_register_bytes() {
  if (int known = allowed_bytes.load(std::memory_order_relaxed); known == 0)
    allowed_bytes.compare_exchange_strong(known, std::min(processors_bytes(), users_bytes()));
  return allowed_bytes.load(std::memory_order_relaxed);
}

dot_instructions dot_instructions_on(int register_bytes) {
  int known = dot_features.load(std::memory_order_relaxed);
  if (known == 0) dot_features = known = asked | processors_dots();
  const int of_bytes = register_bytes == 64 ? bytes_on_64 : register_bytes == 32 ? bytes_on_32 : bytes_on_16;
  return {(known & of_bytes) != 0, register_bytes == 64 && (known & bfloat16s_on_64) != 0};
}

int cap_register_bytes(int most) { return allowed_bytes = std::min(most, widest_register_bytes()); }

}  // namespace etl_like::detail::cpu
