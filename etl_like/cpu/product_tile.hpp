// How products meet the CPU's scheduler.
#pragma once

#include "etl_like/plan/product.hpp"
#include "etl_like/plan/stage.hpp"

namespace etl_like::detail::cpu {

class multiplier;

// The part that each axis of a product's result plays. Those in neither of the first two sets are a batch.
struct product_form {
  axis_set rows;                                        // along which the operand that is read as it lies moves
  axis_set lanes;                                       // along which the packed one moves
  axis_set uncut;                                       // which every tile must hold whole
  index_t depth;                                        // terms in each result
  index_t group = std::numeric_limits<index_t>::max();  // at most this many rows share the packed operand
  index_t row_multiple = 1;                             // a tile is best if its rows are a multiple of this
  // If an external operation names an axis here, which is uncut, each line of its result along that comes from the same
  // line of its one operand. It then gets only the tile's lines, and can take turns with the stage that makes them.
  int line_axis = -1;
};

// A box of a product's result, which is to be computed.
struct product_tile {
  axis_array start, extents;
  access result;       // of the box's first element
  access operands[2];  // whole and in memory, unless the form has a line axis
  index_t times;       // how many tiles in a row differ only along the form's `rows`
};

// All of a result, from one operand.
product_tile whole_tile(const erased_array& result, const erased_array& x);

// An external product that can compute any box of its result, so that what follows it can take turns with it on a tile.
struct tiled_operation {
  dtype sums;
  product_form (*form)(const void* payload);
  void (*run)(const void* payload, const product_tile&, multiplier&);
};

// For sums in float, double or complex numbers. Its payload is a `factor_types`.
const stage_type& contraction_type(dtype sums);

// On the calling thread. All three have one type and a rank of 2 or more, and their batches broadcast.
void multiply(const erased_array& a, const erased_array& b, const erased_array& result);

}  // namespace etl_like::detail::cpu
