// The compiled part of a transform: one axis of it, on any box of the other axes.
#pragma once

#include "etl_like/cpu/product_tile.hpp"

namespace etl_like::detail {

// None divides by the length.
enum class transform_kind : index_t { forward, backward, from_real, to_real };

struct line_transform {
  transform_kind kind;
  index_t rank, axis;  // from the last
  index_t length;      // of the signal
  index_t given;       // the operand's extent, which to_real cuts or fills out with zeros
};

namespace cpu {

product_form form_of(const line_transform& t);
// For float and double.
template <class Real>
void transform_tile(const line_transform& t, const product_tile& tile, multiplier& engine);
// In double, on the calling thread.
void transform_whole(const line_transform& t, const erased_array& result, const erased_array& x);

}  // namespace cpu
}  // namespace etl_like::detail
