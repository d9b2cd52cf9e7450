// Stages that share a launch, and those that must not.
#include "gpu/support/mirror.hpp"

namespace fusion_test {

using namespace test;

template <int... Axes, class X>
auto softmax(const X& x) {
  const auto e = el::exp(x - el::max<Axes...>(x, el::keepdims));
  return e / el::sum<Axes...>(e, el::keepdims);
}

template <class X, class V>
auto layer_norm(const X& x, const V& gamma, const V& beta) {
  const auto centred = x - el::mean<1>(x, el::keepdims);
  return centred * el::rsqrt(el::mean<1>(el::square(centred), el::keepdims) + 1e-5F) * gamma + beta;
}

template <int... Axes, class X>
auto centred(const X& x) {
  return x - el::mean<Axes...>(x, el::keepdims);
}

TEST_CASE("softmax and layer norm are one launch with no scratch memory, even in place") {
  std::mt19937 random(21);
  for (const el::shape_t<2> shape : {el::shape_t<2>{300, 10}, {1, 7}, {33, 64}, {19, 1000}, {3, 4099}, {1, 16000}}) {
    CAPTURE_SHAPE(shape);
    mirror<float, 2> x(shape, random);
    mirror<float, 1> gamma({shape[1]}, random), beta({shape[1]}, random);
    const auto d = x.device();

    x.expect(el::reference(layer_norm(x.host(), gamma.host(), beta.host())));
    CHECK(el::explain(d, layer_norm(d, gamma.device(), beta.device())).scratch_bytes == 0);
    CHECK(launches_to_assign(d, layer_norm(d, gamma.device(), beta.device())) == 1);
    CHECK(x.agrees(2e-6));

    x.expect(el::gpu::to_host(d));  // exp would magnify the difference that layer norm left
    x.expect(el::reference(softmax<1>(x.host())));
    CHECK(el::explain(d, softmax<1>(d)).scratch_bytes == 0);
    CHECK(launches_to_assign(d, softmax<1>(d)) == 1);
    CHECK(x.agrees(2e-6));
  }
}

TEST_CASE("fused or not, any axes and layout give the reference's answer") {
  std::mt19937 random(22);
  const el::shape_t<3> large[] = {{1, 1, 33000}, {1, 390, 86}, {11000, 1, 3}, {3, 130, 86}};  // each exceeds a block
  int fused = 0, staged = 0;
  for (int trial = 0; trial < 90; ++trial) {
    auto shape = random_shape<3>(random, 3000);
    if (trial < 12) shape = large[trial / 3];
    CAPTURE_SHAPE(shape);
    mirror<float, 3> x(shape, random, trial % 2 == 1), y(shape, random, trial % 4 == 3);
    const auto check = [&](auto formula) {
      ++(launches_to_assign(y.device(), formula(x.device())) == 1 ? fused : staged);
      y.expect(el::reference(formula(x.host())));
      CHECK(y.agrees(2e-6));
    };
    if (trial % 3 == 0) check([](auto v) { return softmax<2>(v); });
    if (trial % 3 == 1) check([](auto v) { return softmax<0, 2>(v); });
    if (trial % 3 == 2) check([](auto v) { return softmax<1>(v); });
  }
  CHECK(fused > 20);
  CHECK(staged > 3);
}

TEST_CASE("a row's result read by other rows waits for its launch to end") {
  std::mt19937 random(23);
  mirror<float, 2> x({130, 130}, random);
  CHECK(matches_reference([](auto v) { return v - el::flip<0>(el::mean<1>(v, el::keepdims)); }, 1e-6, x));
  CHECK(matches_reference([](auto v) { return v - el::transpose(el::mean<1>(v, el::keepdims)); }, 1e-6, x));
  CHECK(matches_reference([](auto v) { return v - el::slice<0>(el::mean<1>(v, el::keepdims), 129, 130); }, 1e-6, x));
  CHECK(matches_reference([](auto v) { return centred<0>(centred<1>(v)); }, 1e-6, x));

  // Each row overwrites one that another block has yet to reduce.
  mirror<float, 2> other({130, 130}, random);
  x.expect(el::reference(other.host() - el::mean<1>(el::flip<0>(x.host()), el::keepdims)));
  CHECK(launches_to_assign(x.device(), other.device() - el::mean<1>(el::flip<0>(x.device()), el::keepdims)) == 2);
  CHECK(x.agrees(1e-6));
}

TEST_CASE("nearest-centre search stores no distances") {
  std::mt19937 random(24);
  const auto nearest = [](auto points, auto centres) {
    return el::argmin<1>(el::sum<2>(el::square(el::expand_dims<1>(points) - centres)));
  };
  for (const el::shape_t<3> shape : {el::shape_t<3>{70, 10, 3}, {9, 64, 64}, {5, 33, 17}}) {
    CAPTURE_SHAPE(shape);
    mirror<float, 2> points({shape[0], shape[2]}, random), centres({shape[1], shape[2]}, random);
    const auto plan = el::explain(nearest(points.device(), centres.device()));
    CHECK(plan.schedule.size() == 1);
    CHECK(plan.scratch_bytes == 0);
    CHECK(matches_reference(nearest, 0, points, centres));
  }
}

TEST_CASE("tied reductions share their launches") {
  std::mt19937 random(25);
  for (const index_t rows : {5, 3000}) {
    mirror<float, 2> x({rows, 24}, random);
    el::gpu::tensor<float, 1> most(24), mean(24);
    const std::tuple sources{el::max<0>(x.device()), el::mean<0>(x.device())};
    const auto plan = el::explain(el::tie(most, mean), sources);
    CHECK(plan.passes == 1);
    CHECK(launches(plan, [&] { el::tie(most, mean) = sources; }) == (rows == 5 ? 1 : 2));
    CHECK(close(el::gpu::to_host(most), el::reference(el::max<0>(x.host())), 0));
    CHECK(close(el::gpu::to_host(mean), el::reference(el::mean<0>(x.host())), 1e-6));
  }
}

TEST_CASE("tied updates see the old values, with scratch memory only for a cycle") {
  std::mt19937 random(26);
  mirror<float, 1> a({9001}, random), b({9001}, random), c({9001}, random);
  const auto da = a.device(), db = b.device();

  const std::tuple chain{da - c.device(), db - a.device()};
  const auto plan = el::explain(el::tie(da, db), chain);
  CHECK(plan.scratch_bytes == 0);
  CHECK(launches(plan, [&] { el::tie(da, db) = chain; }) == 1);
  b.expect(el::reference(b.host() - a.host()));
  a.expect(el::reference(a.host() - c.host()));
  CHECK((a.agrees() && b.agrees()));

  el::tie(da, db) = std::tuple{el::flip<0>(db) - da, da - db};
  const auto first = el::reference(el::flip<0>(b.host()) - a.host());
  b.expect(el::reference(a.host() - b.host()));
  a.expect(first);
  CHECK((a.agrees() && b.agrees()));
}

#if defined(ETL_LIKE_TEST_RUNNER)
TEST_CASE("the runner catches a barrier removed from between a fused kernel's stages") {
  std::mt19937 random(27);
  // The reversed rows make it the general kernel, whose stages pass their results through shared memory.
  mirror<float, 2> x({2, 8192}, random);
  const auto formula = [](auto v) { return centred<1>(el::flip<1>(v)); };
  bool caught = false;
  for (const bool reversed : {false, true}) {
    const runner::scoped_settings settings;
    settings->reversed = reversed;
    CHECK(matches_reference(formula, 1e-6, x));
    settings->skipped_barrier = 2;  // The first two are the merge's.
    caught = caught || !matches_reference(formula, 1e-6, x);
  }
  CHECK(caught);
}
#endif

}  // namespace fusion_test
