// The layers and optimisers that have kernels of the GPU's own give the host's answers, in few launches and waits.
#include <etl_like/checkpoint.hpp>
#include <etl_like/grad.hpp>

#include "gpu/support/mirror.hpp"
#include "support/space.hpp"

namespace layers_test {

using namespace test;
namespace nn = el::nn;
using el::gpu::device;

struct conv_case {
  el::shape_t<4> x, w;
  nn::conv2d_options options;
  std::int64_t launches;  // or library calls, in the forward pass
};

TEST_CASE("depthwise and pointwise convolutions copy nothing") {
  std::mt19937 random(61);
  for (const conv_case& c :
       {conv_case{{3, 5, 9, 11}, {5, 1, 3, 3}, {.padding = 1, .groups = 5}, 1},
        {{2, 3, 13, 8}, {6, 1, 5, 2}, {.stride = {2, 3}, .padding = {3, 1}, .dilation = 2, .groups = 3}, 1},
        {{70, 2, 40, 3}, {2, 1, 7, 7}, {.padding = 3, .groups = 2}, 1},
        {{3, 6, 4, 5}, {7, 6, 1, 1}, {}, 1},
        {{2, 6, 3, 3}, {10, 3, 1, 1}, {.groups = 2}, 1},
        {{2, 6, 5, 5}, {7, 6, 1, 1}, {.stride = 2}, 2}}) {
    CAPTURE_SHAPE(c.w);
    mirror<float, 4> x(c.x, random), w(c.w, random);
    const auto forward = [&](auto a, auto b) { return nn::conv2d(a, b, c.options); };
    mirror<float, 4> dy(forward(x.host(), w.host()).shape(), random);
    CHECK(matches_reference(forward, 0, x, w));
    CHECK(matches_reference([&](auto... all) { return std::get<0>(nn::conv2d_backward(all..., c.options)); }, 0, dy, x,
                            w));
    CHECK(matches_reference([&](auto... all) { return std::get<1>(nn::conv2d_backward(all..., c.options)); }, 0, dy, x,
                            w));
#if defined(ETL_LIKE_TEST_RUNNER)
    const counting_chip chip;
    CHECK(counts_of([&] { dy.device() = forward(x.device(), w.device()); }).queued() == c.launches);
#endif
  }
}

// Lengths and widths on both sides of a square of 64, with few enough queries that the keys are split.
TEST_CASE("attention stores no scores, and takes as many launches at any length") {
  std::mt19937 random(62);
  for (const el::shape_t<4>& sizes : {el::shape_t<4>{70, 131, 20, 66}, {1, 300, 65, 3}, {66, 5, 1, 1}}) {
    CAPTURE_SHAPE(sizes);
    const auto [queries, keys, width, values] = sizes;
    mirror<float, 3> q({2, queries, width}, random, true), dy({2, queries, values}, random, true);
    mirror<el::bfloat16, 3> k({1, keys, width}, random, true), v({1, keys, values}, random, true);
    mirror<float, 1> mask({keys}, random);
    const nn::attention_options options{.causal = true, .scale = 0.1, .dropout = 0.25, .seed = el::seed{7}};
    const auto agree = [&](auto all) {
      const auto there = all(dy.device(), q.device(), k.device(), v.device(), mask.device());
      return close(el::gpu::to_host(there), el::eval(all(dy.host(), q.host(), k.host(), v.host(), mask.host())), 1e-5);
    };
    // The first square of keys is masked, and its values are NaN.
    const auto hidden = el::arange(keys) < std::min<index_t>(keys - 2, 64);
    const auto spoilt = [&](auto x) { return el::where(el::expand_dims<1>(hidden), NAN, el::cast<float>(x)); };
    CHECK(agree([&](auto, auto a, auto b, auto c, auto m) {
      return nn::attention(a, b, spoilt(c), !hidden && m > -2, options);
    }));
    CHECK(agree([&](auto g, auto narrow, auto b, auto c, auto m) {
      const auto a = el::cast<double>(narrow);  // since gradients cancel
      const auto added = el::where(hidden, -1e4F, m);
      const auto [dq, dk, dv] =
          nn::attention_backward(g, a, b, spoilt(c), added, {.dropout = 0.25, .seed = options.seed});
      return el::concatenate(el::reshape(nn::attention(a, b, spoilt(c), added), -1), el::reshape(dq, -1),
                             el::reshape(dk, -1), el::reshape(dv, -1));
    }));
  }
#if defined(ETL_LIKE_TEST_RUNNER)
  const counting_chip chip;
  el::gpu::tensor<float, 4> q(2, 16, 2048, 64), y(q.shape()), one(2, 16, 1, 64), seen(one.shape());
  const auto counted = counts_of([&] { y = nn::attention(q, q, q, {.causal = true}); });
  CHECK(counted.queued() == 1);
  CHECK(counted.allocated_bytes == 0);
  CHECK(counts_of([&] { seen = nn::attention(one, q, q); }).blocks >= 132);
  CHECK(counts_of([&] { y = std::get<0>(nn::attention_backward(q, q, q, q)); }).queued() == 3);
#endif
}

// Many parameters, of which the first is never used, and the second is written unseen at every other step.
template <class Space>
struct crowd {
  std::vector<el::variable<float, 1, Space>> weights;
  nn::state_dict<float, Space> state;

  crowd() {
    for (std::uint64_t i = 0; i < 70; ++i)
      weights.emplace_back(
          samples::placed<Space>(el::eval(el::normal<float>(el::seed{i}, i == 9 ? 5000 : (i + 3) % 11))));
    for (std::size_t i = 0; i < weights.size(); ++i) state.add("w" + std::to_string(i), weights[i]);
  }

  void find_gradients(int step) {
    for (std::size_t i = step == 3 ? 1 : 2; i < weights.size(); ++i)
      weights[i].grad() = weights[i].value() * (step + 1);
    const float unseen[] = {1, -2, 3, 4};
    if (step % 2 == 0) Space::upload(state.parameters()[1].grad.data(), unseen, sizeof unseen);
  }
};

TEST_CASE("clipping and a step take all the parameters together, and pass over the unused with no wait") {
  const auto train = []<class Space>(Space, std::vector<float>& norms) {
    crowd<Space> model;
    nn::adamw<float, Space> optimizer(model.state.parameters(), {.lr = 0.1});
    model.state.add("optimizer", optimizer);
    optimizer.zero_grad();
    const auto update = [&] {
      auto norm = nn::clip_grad_norm(model.state.parameters(), 150);
      nn::clip_grad_value(model.state.parameters(), 3);
      optimizer.step();
      optimizer.zero_grad();
      return norm;
    };
    for (int step = 0; step < 7; ++step) {
      model.find_gradients(step);
      norms.push_back(update());
      if (step == 4) model.state.list();
    }
#if defined(ETL_LIKE_TEST_RUNNER)
    model.find_gradients(1);
    const auto counted = counts_of(update);
    CHECK(counted.waits == 0);
    CHECK(counted.queued() <= 12);
#endif
    std::vector<el::tensor<float, 1>> values;
    for (const auto& w : model.weights) values.emplace_back(samples::on_host(w.value()));
    return el::eval(el::concatenate(values));
  };
  std::vector<float> there, here;
  CHECK(close(train(device{}, there), train(el::host{}, here), 1e-5));
  CHECK(close(el::eval(el::borrow(there.data(), 7)), el::eval(el::borrow(here.data(), 7)), 1e-5));
}

TEST_CASE("indices are checked once, however many stages read them, and a bad one throws before any write") {
  for (const index_t count : {50, 2100}) {
    const el::tensor<int, 1> places = el::cast<int>(el::arange(count) * 7 % 18 - 9);
    const auto gradient = [&]<class Space>(Space, const auto& at) {
      const el::variable<float, 2, Space> table(el::reshape(el::cast<float>(el::arange(27)), 9, 3));
      el::variable<float, 2, Space> totals(el::zeros<float>(9, 3));
      el::scatter_add(totals, at, el::take(table, at) * 2);
      el::sum(totals).backward();
      return el::tensor<float, 2, Space>(table.grad());
    };
    auto there = el::gpu::to_device(places);
    CHECK(close(el::gpu::to_host(gradient(device{}, there)), gradient(el::host{}, places), 0));
#if defined(ETL_LIKE_TEST_RUNNER)
    CHECK(counts_of([&] { gradient(device{}, there); }).waits == 2);  // `take` and `scatter_add`
#endif
    el::slice<0>(there, count - 1, count) = -10;
    el::gpu::tensor<float, 1> totals(9), taken(count);
    CHECK_THROWS_AS(el::scatter_add(totals, there, 1), el::index_error);
    CHECK_THROWS_AS(taken = el::take(totals, there) + 1, el::index_error);
    CHECK(el::sum(totals).item() + el::sum(taken).item() == 0);
  }
}

#if defined(ETL_LIKE_TEST_RUNNER)
TEST_CASE("resizing and topk never wait, and a recomputed block waits once, for its check") {
  const el::variable<float, 4, device> x(el::normal<float>(el::seed{1}, 2, 3, 5, 7));
  const auto waits = [&](auto f) { return counts_of([&] { el::sum(f(x)).backward(); }).waits; };
  CHECK(waits([](const auto& h) { return nn::adaptive_avg_pool2d(nn::interpolate(h, {9, 4}, nn::bilinear), 2); }) == 0);
  CHECK(waits([](const auto& h) { return el::topk(h, 2).values; }) == 0);
  CHECK(waits([](const auto& h) { return el::recompute([](const auto& own) { return own * own; }, h); }) == 1);
}
#endif

TEST_CASE("no index fits a table with no rows") {
  const el::gpu::tensor<float, 2> table(0, 4);
  for (const index_t index : {index_t{0}, std::numeric_limits<index_t>::min()})
    CHECK_THROWS_AS(el::eval(nn::embedding(el::gpu::tensor<index_t, 1>{index}, table)), el::index_error);
}

}  // namespace layers_test
