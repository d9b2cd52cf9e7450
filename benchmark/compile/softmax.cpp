// One softmax in the library, for timing the compiler.
#include <etl_like/etl_like.hpp>

namespace el = etl_like;

void softmax(const el::tensor<float, 2>& x, el::tensor<float, 2>& y) {
  const auto weights = el::exp(x - el::max<1>(x, el::keepdims));
  y = weights / el::sum<1>(weights, el::keepdims);
}
