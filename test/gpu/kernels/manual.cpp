// The examples of docs/gpu.md, line for line.
#include "gpu/support/mirror.hpp"

namespace manual_test {

using test::close;

TEST_CASE("the manual's transfers and formulas") {
  const el::tensor<float, 1> a{1, 2, 3}, b{4, 5, 6};
  const float s0 = 0.5F, s1 = 2;
  el::gpu::tensor<float, 2> dx{{1, 2, 3}, {3, 6, 9}};
  float* const device_pointer = dx.data();

  auto da = el::gpu::to_device(a), db = el::gpu::to_device(b);  // el::gpu::tensor<float, 1>
  float s = el::sum(da * s0 + db * s1);                         // one read of memory, no temporary
  el::gpu::tensor<float, 1> mu = el::bias_batch_mean(dx);       // queued; the host does not wait
  el::tensor<float, 1> back = el::gpu::to_host(mu);
  auto theirs = el::gpu::borrow(device_pointer, 2, 3);  // el::gpu::view<float, 2>

  CHECK(s == 33);
  CHECK(close(back, el::tensor<float, 1>{2, 4, 6}, 0));
  CHECK(close(el::gpu::to_host(theirs), el::gpu::to_host(dx), 0));
}

struct cube {
  template <class T>
  ETL_LIKE_FN T operator()(T p) const {
    return p * p * p;
  }
};

// nvcc wants a marked lambda in a function whose address it can take.
void check_own_functions(float limit) {
  const el::gpu::tensor<float, 1> dx{1, 2, 3};
  el::gpu::tensor<float, 1> y;

  y = el::map([limit] ETL_LIKE_FN(float p) { return p < limit ? p : limit; }, dx);
  y = el::map(el::vectorized(cube{}), y);

  CHECK(close(el::gpu::to_host(y), el::tensor<float, 1>{1, 8, 8}, 0));
}

TEST_CASE("the manual's own functions") { check_own_functions(2); }

}  // namespace manual_test
