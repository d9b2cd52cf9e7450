// Representative kernels, compiled only so that check.py can read their code. Each formula has two.
#include <etl_like/gpu.hpp>

namespace el = etl_like;
using el::gpu::view;

void scaled_add(view<float, 1> y, view<float, 1> a, view<float, 1> b) { y = a * 0.5F + b * 2.F; }

void scaled_sum(view<float, 0> y, view<float, 1> a, view<float, 1> b) { y = el::sum(a * 0.5F + b * 2.F); }

void half_maximum(view<el::half, 1> y, view<el::half, 2> x) { y = el::max<0>(x); }

void variance(view<float, 1> y, view<float, 2> x) { y = el::var<0>(x); }

void softmax(view<float, 2> y, view<float, 2> x) {
  const auto e = el::exp(x - el::max<1>(x, el::keepdims));
  y = e / el::sum<1>(e, el::keepdims);
}

void layer_norm(view<float, 2> y, view<float, 2> x, view<float, 1> gamma, view<float, 1> beta) {
  const auto centred = x - el::mean<1>(x, el::keepdims);
  y = centred * el::rsqrt(el::mean<1>(el::square(centred), el::keepdims) + 1e-5F) * gamma + beta;
}

template <class Intermediate>
__global__ void tensor_core_sum(const el::gpu::vec<float, 4>* in, float* out) {
  namespace warp = el::gpu::warp;
  out[threadIdx.x] = warp::sum<Intermediate, warp::method::tensor_core, float>(in[threadIdx.x]);
}
template __global__ void tensor_core_sum<el::half>(const el::gpu::vec<float, 4>*, float*);
template __global__ void tensor_core_sum<el::bfloat16>(const el::gpu::vec<float, 4>*, float*);
template __global__ void tensor_core_sum<float>(const el::gpu::vec<float, 4>*, float*);
