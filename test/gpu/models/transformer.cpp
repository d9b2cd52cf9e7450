// The sample's transformer trains on the GPU as it does on the host.
#include "char_transformer/model.hpp"
#include "gpu/support/mirror.hpp"
#include "support/space.hpp"

namespace transformer_test {

template <class Space>
el::tensor<float, 1> losses() {
  std::mt19937_64 random(1);
  const characters::transformer<Space> model({.alphabet = 7, .context = 5, .width = 16, .heads = 2, .blocks = 1},
                                             random);
  el::nn::adamw<float, Space> optimizer(el::nn::parameters(model));
  optimizer.options.lr = 1e-2;
  const auto letters = samples::placed<Space>(el::tensor<el::index_t, 2>{{0, 1, 2, 3, 4}, {6, 5, 4, 3, 2}});
  const auto successors = samples::placed<Space>(el::tensor<el::index_t, 2>{{1, 2, 3, 4, 5}, {5, 4, 3, 2, 1}});

  el::tensor<float, 1> all(3);
  for (float& own : all) {
    const auto loss = model.loss(letters, successors);
    loss.backward();
    optimizer.step();
    optimizer.zero_grad();
    own = loss.item();
  }
  return all;
}

TEST_CASE("three training steps give the host's losses") {
  const auto there = losses<el::gpu::device>();
  CHECK(test::close(there, losses<el::host>(), 1e-3));
  CHECK(there(2) < there(0));
}

#if defined(ETL_LIKE_TEST_RUNNER)
TEST_CASE("a step of the sample takes at most 200 launches and library calls, and three waits") {
  const test::counting_chip chip;
  std::mt19937_64 random(1);
  const characters::transformer<el::gpu::device> model({.alphabet = 65}, random);
  const auto parameters = el::nn::parameters(model);
  el::nn::adamw<float, el::gpu::device> optimizer(parameters);
  const el::gpu::tensor<el::index_t, 2> letters(32, 65);
  const auto step = [&] {
    const auto loss = model.loss(el::slice<1>(letters, 0, 64), el::slice<1>(letters, 1, 65));
    loss.backward();
    el::nn::clip_grad_norm(parameters, 1);
    optimizer.step();
    optimizer.zero_grad();
    return loss.item();
  };
  step();
  const runner::counters counted = test::counts_of(step);
  CHECK(counted.queued() <= 200);
  CHECK(counted.waits == 3);  // The letters and the labels are checked, and the loss is read.
}
#endif

}  // namespace transformer_test
