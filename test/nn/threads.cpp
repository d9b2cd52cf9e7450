// What the CPU's layers promise about threads and memory.
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "nn/support.hpp"

namespace nn_test {
namespace {

TEST_CASE("layers give the same bits on any number of threads") {
  const auto a = patterned<float>(0, 300, 500), b = patterned<float>(1, 500, 600);
  const auto x = patterned<float>(2, 20, 6, 24, 24), w = patterned<float>(3, 6, 6, 3, 3);
  const nn::conv2d_options same{.padding = {1, 1}};
  const nn::pool2d_options overlapping{.kernel = {3, 3}, .stride = {1, 1}, .padding = {1, 1}};
  const auto results_on = [&](int threads) {
    return tbb::task_arena(threads).execute([&] {
      const auto gradients = nn::conv2d_backward(x, x, w, same);
      return arrays{to_array(el::matmul(a, b)), to_array(nn::conv2d(x, w, same)), to_array(std::get<0>(gradients)),
                    to_array(std::get<1>(gradients)), to_array(nn::max_pool2d_backward(x, x, overlapping))};
    });
  };
  const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, 5);
  const arrays serial = results_on(1);
  for (const int threads : {2, 5}) {
    const arrays parallel = results_on(threads);
    for (std::size_t i = 0; i < serial.size(); ++i) check_close(parallel[i], serial[i], 0);
  }
}

TEST_CASE("the gradients of a norm need no temporary the size of their input") {
  const tensor<float, 4> x(8, 16, 64, 64), dy(x.shape());
  const tensor<float, 1> v(16);
  CHECK(el::explain(nn::batch_norm_backward(dy, x, v, v, v)).scratch_bytes < x.size() / 8);
}

}  // namespace
}  // namespace nn_test
