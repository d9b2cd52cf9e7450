// The GPU library's product with a narrow weight.
#pragma once

#include "etl_like/narrow/layout.hpp"

namespace etl_like::detail::device {

// Sums dense rows over the weight's terms, or else over its outputs, into a dense result that is not empty.
void multiply_narrow(const narrow_matrix& weight, bool to_outputs, const float* x, index_t rows, float* result);

}  // namespace etl_like::detail::device
