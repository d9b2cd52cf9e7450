// Packs the elements at which a mask is true, a register at a time. src/lanes/masks.cpp compiles it for each width.
#pragma once

#include "etl_like/core/element.hpp"

namespace etl_like::detail::cpu {

// Places in the mask and in the result.
struct packing {
  index_t read, written;
};

template <int Bytes>
struct compiled_masks {
  // Goes on while a register fits before `last` in the result, if there is a way to pack elements of this size.
  static packing pack(void* to, const void* from, const bool* mask, packing start, index_t last, std::size_t bytes);
};

extern template struct compiled_masks<16>;
extern template struct compiled_masks<32>;
extern template struct compiled_masks<64>;

}  // namespace etl_like::detail::cpu
