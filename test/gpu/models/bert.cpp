// The sample's encoder gives the same embeddings on the GPU as on the host.
#include "gpu/support/mirror.hpp"
#include "gpu/support/random_bert.hpp"

namespace bert_test {

using el::index_t;

TEST_CASE("an encoder with random weights embeds padded sentences as it does on the host") {
  const test::random_bert folder(24, 3, 1);
  const el::tensor<index_t, 2> tokens{{3, 14, 15, 9, 26}, {5, 35, 8, -1, -1}};
  const auto there = models::bert<el::gpu::device>(folder.path).embed(el::gpu::to_device(tokens));
  CHECK(test::close(el::gpu::to_host(there), models::bert<>(folder.path).embed(tokens), 1e-4));
}

#if defined(ETL_LIKE_TEST_RUNNER)
TEST_CASE("a layer of MiniLM takes at most 14 launches and library calls, and no wait") {
  const test::counting_chip chip;
  const el::gpu::tensor<index_t, 2> tokens(32, 128);
  const auto counts_for = [&](int layers) {
    const models::bert<el::gpu::device> model(test::random_bert(384, 12, layers).path);
    return test::counts_of([&] { model.embed(tokens); });
  };
  const runner::counters ends = counts_for(0), all = counts_for(1);
  CHECK(all.queued() - ends.queued() <= 14);
  CHECK(all.library_calls == 6);
  CHECK(all.waits == 1);  // The tokens are checked.
}
#endif

}  // namespace bert_test
