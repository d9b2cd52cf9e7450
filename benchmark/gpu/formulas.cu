// The rows as a user writes them.
#include <etl_like/gpu.hpp>

#include "rows.hpp"

namespace el = etl_like;

void bench::run(const row& r, const arrays& device) {
  const auto out = [&](auto... extents) { return el::gpu::borrow(device.out, extents...); };
  const auto a = el::gpu::borrow(device.a, r.columns), b = el::gpu::borrow(device.b, r.columns);
  const auto x = el::gpu::borrow(device.a, r.rows, r.columns);
  switch (r.kind) {
    case formula::scaled_add: out(r.columns) = a * 0.5F + b * 2.F; break;
    case formula::sum: out() = el::sum(a); break;
    case formula::dot: out() = el::sum(a * b); break;
    case formula::scaled_sum: out() = el::sum(a * 0.5F + b * 2.F); break;
    case formula::channel_mean:
      out(r.columns) = el::mean<0, 2>(el::gpu::borrow(device.a, r.rows, r.columns, r.inner));
      break;
    case formula::softmax: {
      const auto e = el::exp(x - el::max<1>(x, el::keepdims));
      out(r.rows, r.columns) = e / el::sum<1>(e, el::keepdims);
      break;
    }
    case formula::layer_norm: {
      const auto centred = x - el::mean<1>(x, el::keepdims);
      const auto scale = el::rsqrt(el::mean<1>(el::square(centred), el::keepdims) + 1e-5F);
      out(r.rows, r.columns) = centred * scale * b + el::gpu::borrow(device.b + r.columns, r.columns);
      break;
    }
  }
}
