// Chooses the kernels for this processor.
#include "kernels.hpp"

namespace etl_like::detail::cpu {

extern template struct compiled_products<16>;
extern template struct compiled_products<32>;
extern template struct compiled_products<64>;

namespace {

template <int Bytes>
const product_kernels& of_width(dtype type) {
  return type == dtype::float32 ? compiled_products<Bytes>::for_float : compiled_products<Bytes>::for_double;
}

}  // namespace

const product_kernels& product_kernels_for(dtype type, [[maybe_unused]] index_t most_bytes) {
#if defined(__x86_64__)
  // A static tensor's initialiser may come here before the run-time library has asked the processor.
  __builtin_cpu_init();
  if (most_bytes >= 64 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512cd"))
    return of_width<64>(type);
  if (most_bytes >= 32 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return of_width<32>(type);
#endif
  return of_width<16>(type);
}

}  // namespace etl_like::detail::cpu
