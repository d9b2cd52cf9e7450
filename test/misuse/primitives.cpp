// Misuses of the primitives that must not compile, each with its first message. Case 0 is the nearest code that must.
#include "etl_like/image.hpp"

namespace el = etl_like;

void misuse([[maybe_unused]] el::tensor<float, 2>& x, [[maybe_unused]] el::tensor<float, 4>& batch,
            [[maybe_unused]] el::tensor<std::complex<float>, 2>& z) {
#if CASE == 0
  el::scaled_sum({1, 2}, x, el::real(z));
  el::bias_batch_sum_4d(batch);
  el::image::sum(batch, el::image::nchw);
#elif CASE == 1  // expect: sources of one shape
  el::scaled_sum({1, 2}, x, batch);
#elif CASE == 2  // expect: takes real sources
  el::scaled_sum({1, 2}, x, z);
#elif CASE == 3  // expect: leave the ending off
  el::bias_batch_sum_2d(batch);
#elif CASE == 4  // expect: image batch has rank 4
  el::image::sum(x, el::image::nchw);
#endif
}
