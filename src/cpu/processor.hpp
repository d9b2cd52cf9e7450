// What the processor can do, for choosing among the widths that src/lanes is compiled for.
#pragma once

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

// Calls `f` with the Compiled<Bytes> that suits this processor.
template <template <int> class Compiled, class F>
auto with_widest(F f) {
#if defined(__x86_64__)
  if (widest_register_bytes() == 64) return f(Compiled<64>{});
  if (widest_register_bytes() == 32) return f(Compiled<32>{});
#endif
  return f(Compiled<16>{});
}

}  // namespace etl_like::detail::cpu
