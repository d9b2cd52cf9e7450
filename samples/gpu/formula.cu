// One formula, written once and evaluated on both the CPU and the GPU.
#include <etl_like/gpu.hpp>
#include <iostream>

namespace el = etl_like;

template <el::expression X>
auto softmax(const X& x) {
  const auto e = el::exp(x - el::max<1>(x, el::keepdims));
  return e / el::sum<1>(e, el::keepdims);
}

int main() {
  if (el::gpu::device_count() == 0) {
    std::cout << "There is no GPU, so nothing was run.\n";
    return 77;
  }
  const el::tensor<float, 2> x = el::normal<float>(el::seed{7}, 4096, 1024);
  const el::tensor<float, 2> expected = softmax(x);

  const auto device_x = el::gpu::to_device(x);
  const el::gpu::tensor<float, 2> device_y = softmax(device_x);
  std::cout << el::explain(softmax(device_x)) << '\n';

  // A function of your own needs only the marker. Converting to a scalar waits for the GPU.
  const auto entropy = [] ETL_LIKE_FN(float p) { return p > 0 ? -p * logf(p) : 0.F; };
  const float total = el::sum(el::map(entropy, device_y));
  std::cout << "mean entropy of a row: " << total / 4096 << '\n';

  const float difference = el::max(el::abs(el::gpu::to_host(device_y) - expected));
  std::cout << "largest difference from the CPU: " << difference << '\n';
  return difference < 1e-6F ? 0 : 1;
}
