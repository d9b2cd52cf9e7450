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
      return arrays{to_array(el::matmul(a, b)),
                    to_array(nn::conv2d(x, w, same)),
                    to_array(std::get<0>(gradients)),
                    to_array(std::get<1>(gradients)),
                    to_array(nn::max_pool2d_backward(x, x, overlapping)),
                    to_array(nn::attention(a, a, a)),
                    to_array(std::get<1>(nn::attention_backward(a, a, a, a)))};
    });
  };
  const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, 5);
  const arrays serial = results_on(1);
  for (const int threads : {2, 5}) {
    const arrays parallel = results_on(threads);
    for (std::size_t i = 0; i < serial.size(); ++i) check_close(parallel[i], serial[i], 0);
  }
}

TEST_CASE("a batch norm, a residual and an activation run on a convolution's tile, and no window is stored") {
  const tensor<float, 4> x(4, 64, 112, 112), w(64, 64, 3, 3), small(1, 512, 7, 7), deep(512, 512, 3, 3);
  const tensor<float, 1> v(64);
  const el::explanation plan = el::explain(nn::relu(x + nn::batch_norm(nn::conv2d(x, w, {.padding = 1}), v, v, v, v)));
  CHECK(plan.passes == 1);
  CHECK(plan.scratch_bytes < 2 << 20);
  CHECK(el::explain(nn::conv2d(small, deep, {.padding = 1})).schedule[0].tasks >= 8);
}

TEST_CASE("attention does not read the blocks that a mask hides") {
  tensor<float, 2> x = el::ones<float>(1024, 4), v = x;
  el::slice<0>(v, 512, 1024) = not_a_number;
  const auto first_half = el::arange<int>(1024) < 512;
  CHECK(el::all(nn::attention(x, x, v, first_half) == 1).item());
  CHECK(el::all(el::slice<0>(nn::attention(x, x, v, {.causal = true}), 0, 512) > 0.99).item());
  CHECK(!el::any(el::isnan(std::get<0>(nn::attention_backward(x, x, x, v, first_half)))).item());
}

TEST_CASE("the gradients of a norm need no temporary the size of their input") {
  const tensor<float, 4> x(8, 16, 64, 64), dy(x.shape());
  const tensor<float, 1> v(16);
  CHECK(el::explain(nn::batch_norm_backward(dy, x, v, v, v)).scratch_bytes < x.size() / 8);
}

}  // namespace
}  // namespace nn_test
