// Maps read pads, rolls and joins where their parts lie.
#include "gpu/support/mirror.hpp"

namespace joins_test {

using namespace test;

constexpr auto five_points = [](auto u) {
  return el::roll<0>(u, 1) + el::roll<0>(u, -1) + el::roll<1>(u, 1) + el::roll<1>(u, -1) - 4 * u;
};

template <class Padded>
auto corners(const Padded& p, index_t reach) {
  const auto at = [&](index_t down, index_t across) {
    return p(el::range{down, p.extent(0) - reach + down}, el::range{across, p.extent(1) - reach + across});
  };
  return at(0, 0) + 2 * at(0, reach) - at(reach, 0) + 3 * at(reach, reach);
}

TEST_CASE("a stencil of rolls or of a pad stores nothing, and its edges share launches") {
  std::mt19937 random(51);
  mirror<float, 2> u({520, 530}, random), v({520, 530}, random);
  const auto check = [&](auto formula, std::int64_t wanted) {
    const auto plan = el::explain(v.device(), formula(u.device()));
    CHECK(plan.scratch_bytes == 0);
    CHECK(plan.passes == 1);
    CHECK(launches_to_assign(v.device(), formula(u.device())) == wanted);
    v.expect(el::reference(formula(u.host())));
    CHECK(v.agrees());
  };
  check(five_points, 2);
  check([](auto x) { return corners(el::pad(x, 1, 1, el::reflect), 2); }, 2);
}

#if defined(ETL_LIKE_TEST_RUNNER)
constexpr auto seventeen_points = [](auto u) {
  const auto ring = [&](int k) {
    return el::roll<0>(u, k) + el::roll<0>(u, -k) + el::roll<1>(u, k) + el::roll<1>(u, -k);
  };
  return 4 * ring(1) + 3 * ring(2) + 2 * ring(3) + ring(4) - u;
};

TEST_CASE("a wide stencil stores its rolls only where they are small") {
  const counting_chip chip;
  const el::gpu::tensor<float, 2> small(64, 64), large(2000, 2000);
  CHECK(el::explain(seventeen_points(small)).scratch_bytes > 0);
  CHECK(el::explain(seventeen_points(large)).scratch_bytes == 0);
}
#endif

TEST_CASE("correlate is one launch that stores no pad, with any fill") {
  std::mt19937 random(54);
  for (int trial = 0; trial < 24; ++trial) {
    const auto shape = random_shape<3>(random, 400);
    CAPTURE_SHAPE(shape);
    mirror<float, 3> x(shape, random, trial % 2 == 1);
    mirror<float, 2> taps({1 + trial % 5, 1 + trial % 4 * 2}, random, trial % 3 == 1);
    const el::pad_mode mode = std::array{el::edge, el::reflect, el::wrap}[trial % 3];
    CHECK(matches_reference([&](auto a, auto b) { return el::correlate<2, 0>(a, b, mode); }, 0, x, taps));
    CHECK(matches_reference([&](auto a, auto b) { return el::correlate<0, 1>(a * 2, b, 7); }, 0, x, taps));
  }
  mirror<std::uint8_t, 2> image({30, 40}, random);
  mirror<std::int8_t, 2> taps({3, 3}, random);
  mirror<std::complex<float>, 1> turns({4}, random);
  CHECK(matches_reference([](auto a, auto b) { return el::correlate(a, b); }, 0, image, taps));
  CHECK(matches_reference([](auto a, auto b) { return el::correlate<1>(a, b, el::wrap); }, 0, image, turns));
#if defined(ETL_LIKE_TEST_RUNNER)
  const el::gpu::tensor<el::half, 2> u(70, 90), weights(7, 7);
  el::gpu::tensor<float, 2> v(70, 90);
  const auto counted = counts_of([&] { v = el::correlate(u, weights, el::reflect); });
  CHECK(counted.queued() == 1);
  CHECK(counted.allocated_bytes == 0);
#endif
}

TEST_CASE("joins in any shape and layout give the reference's answer, even in place") {
  std::mt19937 random(52);
  for (int trial = 0; trial < 40; ++trial) {
    const auto shape = random_shape<2>(random, 1500);
    CAPTURE_SHAPE(shape);
    mirror<float, 2> u(shape, random, trial % 2 == 1), v(shape, random, trial % 3 == 1);
    const index_t before = trial % 4, after = trial % 7;
    const el::pad_mode mode = std::array{el::edge, el::reflect, el::wrap}[trial % 3];
    CHECK(matches_reference([&](auto x) { return corners(el::pad(x, before, after, mode), before + after); }, 0, u));
    CHECK(matches_reference([&](auto x) { return corners(el::pad(x * 2, after, before, 7), before + after); }, 0, u));
    const auto stepped = [&](auto x, auto y) {
      const auto both = el::flip<1>(el::concatenate<1>(x, el::roll<0>(y, after), x));
      return el::transpose(both(el::range{}, el::range{0, 3 * shape[1], 2})) * 2;
    };
    CHECK(matches_reference(stepped, 0, u, v));
    // These read across seams in ways that no cut follows.
    CHECK(matches_reference([&](auto x) { return el::reshape(el::roll<1>(x, after), -1) * 2; }, 0, u));
    CHECK(matches_reference([&](auto x) { return el::sum<1>(five_points(x)); }, 0, u));

    u.device() = five_points(u.device());
    u.expect(el::reference(five_points(u.host())));
    CHECK(u.agrees());
  }
}

TEST_CASE("small maps of different shapes share a launch, unless one writes what another reads") {
  std::mt19937 random(53);
  mirror<float, 1> a({9001}, random), b({77}, random), c({77}, random);
  const auto da = a.device(), db = b.device();
  const std::tuple apart{da * 2, c.device() * 3};
  CHECK(launches(el::explain(el::tie(da, db), apart), [&] { el::tie(da, db) = apart; }) == 1);
  a.expect(el::reference(a.host() * 2));
  b.expect(el::reference(c.host() * 3));
  CHECK((a.agrees() && b.agrees()));

  const std::tuple tangled{el::slice<0>(da, 8900, 8977) * 3, da * 2};
  CHECK(launches(el::explain(el::tie(db, da), tangled), [&] { el::tie(db, da) = tangled; }) == 2);
  b.expect(el::reference(el::slice<0>(a.host(), 8900, 8977) * 3));
  a.expect(el::reference(a.host() * 2));
  CHECK((a.agrees() && b.agrees()));
}

}  // namespace joins_test
