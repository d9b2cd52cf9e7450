// Misuses of GPU tensors that must not compile.
#include "etl_like/gpu.hpp"

#include "etl_like/fft.hpp"
#include "etl_like/linalg.hpp"

namespace el = etl_like;

void misuse(el::tensor<float, 1>& here, el::gpu::tensor<float, 1>& there) {
  here = el::gpu::to_host(there);
#if CASE == 1  // expect: mixes host and GPU tensors
  here + there;
#elif CASE == 2  // expect: mixes host and GPU tensors
  here = there;
#elif CASE == 3  // expect: copy them with gpu::to_host
  there(0);
#elif CASE == 4  // expect: compile this file with nvcc or hipcc
  there = there * 2.F;
#elif CASE == 5  // expect: already on the GPU
  el::gpu::to_device(there);
#elif CASE == 6  // expect: linalg runs on the host; copy the operand with gpu::to_host
  el::linalg::inv(el::gpu::tensor<float, 2>());
#elif CASE == 7  // expect: Fourier transforms run only on the host
  el::fft::rfft(there);
#elif CASE == 8  // expect: sparse products run only on the host
  el::matmul(el::csr_matrix<float>(), there);
#endif
}
