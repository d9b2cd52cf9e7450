// Chooses the kernels for this processor.
#include "kernels.hpp"

#include <algorithm>

#include "../cpu/processor.hpp"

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
  const index_t bytes = std::min<index_t>(most_bytes, widest_register_bytes());
  if (bytes >= 64) return of_width<64>(type);
  if (bytes >= 32) return of_width<32>(type);
#endif
  return of_width<16>(type);
}

}  // namespace etl_like::detail::cpu
