// What the processor can do, for choosing among the widths that src/lanes is compiled for.
#pragma once

#include <algorithm>

#include "etl_like/core/element.hpp"

namespace etl_like::detail::cpu {

inline int widest_register_bytes() {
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

// Calls `f` with the widest Compiled<Bytes> that this processor runs, up to `most_bytes`.
template <template <int> class Compiled, class F>
decltype(auto) with_widest([[maybe_unused]] index_t most_bytes, F f) {
#if defined(__x86_64__)
  const index_t bytes = std::min<index_t>(most_bytes, widest_register_bytes());
  if (bytes >= 64) return f(Compiled<64>{});
  if (bytes >= 32) return f(Compiled<32>{});
#endif
  return f(Compiled<16>{});
}

}  // namespace etl_like::detail::cpu
