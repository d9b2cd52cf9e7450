// Chooses the kernels for this processor.
#include "kernels.hpp"

#include <algorithm>

#include "../machine/processor.hpp"

namespace etl_like::detail::cpu {

extern template struct compiled_products<16>;
extern template struct compiled_products<32>;
extern template struct compiled_products<64>;

const product_kernels& product_kernels_for(dtype type, index_t most_bytes) {
  return with_widest<compiled_products>(most_bytes, [&]<class Compiled>(Compiled) -> const product_kernels& {
    return type == dtype::float32 ? Compiled::for_float : Compiled::for_double;
  });
}

}  // namespace etl_like::detail::cpu
