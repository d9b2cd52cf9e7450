// Joins, gathers and scans as stages of the one program, and slices of reductions.
#include "support/layouts.hpp"
#include "support/plans.hpp"

using namespace suite;

TEST_CASE("a reduction in both parts of a join is computed once") {
  const oracle::array values = oracle::sqrt(counting({5, 3}));
  const auto x = from_array<float, 2>(values);
  const auto m = el::mean<0>(x, el::keepdims);
  const auto joined = el::concatenate<0>(x - m, m);
  CHECK(stages_named(el::explain(joined), "mean") == 1);

  const oracle::array means = oracle::reduce(oracle::mean, values, {0});
  oracle::numbers wanted = (values - means).values;
  wanted.insert(wanted.end(), means.values.begin(), means.values.end());
  CHECK_VALUES(joined, shaped({6, 3}, wanted), 1e-6);
}

TEST_CASE("a join writes its parts where they belong, in any layout") {
  const auto a = from_array<float, 2>(counting({2, 3})), b = from_array<float, 2>(counting({2, 1}, 10));
  tensor<float, 2> y(4, 2);
  const auto joined = el::concatenate<1>(a * 2, el::zeros<float>(2, 0), b);
  CHECK(el::explain(el::transpose(y), joined).scratch_bytes < 200);
  el::transpose(y) = joined;
  CHECK_VALUES(y, shaped({4, 2}, {0, 6, 2, 8, 4, 10, 10, 11}));
}

TEST_CASE("explain shows every stage around and between scans") {
  const oracle::array values = oracle::sqrt(counting({3, 4}));
  const auto x = from_array<float, 2>(values);
  const auto e = el::exp(x - el::max<1>(x, el::keepdims));
  const auto twice = el::cumsum<0>(el::cumsum<1>(e / el::sum<1>(e, el::keepdims)));
  const el::explanation plan = el::explain(twice);
  CHECK(stages_named(plan, "cumsum") == 2);
  CHECK(stages_named(plan, "max") == 1);
  CHECK(stages_named(plan, "sum") == 1);
  CHECK(plan.passes >= 3);
  CHECK_VALUES(el::slice<1>(twice, 3, 4), shaped({3, 1}, {1, 2, 3}), 1e-6);
}

TEST_CASE("a bad index is found before anything is written") {
  const tensor<float, 1> u{1, 2};
  const tensor<int, 1> bad{0, 2};
  tensor<float, 1> y{7, 7, 7, 7}, z{7, 7};
  CHECK_THROWS_AS(y = el::concatenate(u, el::take(u, bad)), el::index_error);
  CHECK_VALUES(y, vec({7, 7, 7, 7}));
  CHECK_THROWS_AS((el::tie(y, z) = std::tuple{el::concatenate(u, u), el::take(u, bad)}), el::index_error);
  CHECK_VALUES(y, vec({7, 7, 7, 7}));
  CHECK_VALUES(z, vec({7, 7}));
  CHECK_THROWS_AS(fetch(el::take(u, tensor<std::uint64_t, 1>{~0ULL})), el::index_error);
}

TEST_CASE("an external stage and the other outputs all see the old values") {
  tensor<float, 1> a{1, 2, 3}, b{0, 0, 0};
  el::tie(a, b) = std::tuple{el::cumsum<0>(a), a + el::cumsum<0>(a)};
  CHECK_VALUES(a, vec({1, 3, 6}));
  CHECK_VALUES(b, vec({2, 5, 9}));
  tensor<float, 1> c(3);
  el::tie(b, c) = std::tuple{el::cumsum<0>(a), el::cumsum<0>(a) * 2};
  CHECK_VALUES(b, vec({1, 4, 10}));
  CHECK_VALUES(c, vec({2, 8, 20}));
}

TEST_CASE("take reads any layout") {
  for (int seed = 0; seed < 40; ++seed) {
    dice d(seed);
    const layout l = random_layout(d, random_shape(d, 3, 2000), true);
    const auto storage = from_array<std::int32_t, 1>(counting({l.room}));
    const el::shape_t<3> shape{l.shape[0], l.shape[1], l.shape[2]};
    const el::view<const std::int32_t, 3, space> x(storage.data() + l.start, shape,
                                                   {l.strides[0], l.strides[1], l.strides[2]});
    const index_t first = d.below(shape[1]), second = d.below(shape[1]);
    const auto picks = upload(el::tensor<index_t, 1>{first - shape[1], second});
    const oracle::extents wanted =
        oracle::offsets({shape[0], 2, shape[2]}, {l.strides[0], (first - second) * l.strides[1], l.strides[2]},
                        l.start + second * l.strides[1]);
    CHECK_VALUES(el::take<1>(x, el::flip(picks)), shaped({shape[0], 2, shape[2]}, {wanted.begin(), wanted.end()}));
  }
}

TEST_CASE("rows of a large lazy result cost only those rows") {
  constexpr index_t count = 30'000;
  const auto points = from_array<float, 2>(oracle::broadcast(counting({count, 1}), {count, 4}));
  const auto distances = el::sqrt(el::sum<2>(el::square(el::expand_dims<1>(points) - el::expand_dims<0>(points))));
  const auto rows = [&](index_t first, index_t step) { return el::slice<0>(distances, first, first + step + 1, step); };
  const auto wanted = [&](double first, double second) {
    return 2 * oracle::apply([](double v) { return std::abs(v); }, counting({count}) - shaped({2, 1}, {first, second}));
  };
  REQUIRE(el::explain(rows(5, 1)).scratch_bytes < 1'000'000);
  CHECK_VALUES(rows(5, 1), wanted(5, 6), 1e-6);
  const auto far_apart = rows(0, 29'000) + rows(7, 20'001);
  REQUIRE(el::explain(far_apart).scratch_bytes < 2'000'000);
  CHECK_VALUES(far_apart, wanted(0, 29'000) + wanted(7, 20'008), 1e-6);
}

TEST_CASE("any two slices of a reduction have its values") {
  for (int seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const oracle::extents shape = random_shape(d, 3, 3000);
    const oracle::array values = counting(shape), totals = oracle::reduce_away(oracle::sum, values, {1});
    const auto x = from_array<double, 3>(values);
    // Half of the seeds see the result through a reshape.
    const oracle::extents seen = d.one_in(2) ? totals.shape : oracle::extents{shape[2], shape[0]};
    const auto reduced = el::reshape(el::sum<1>(x), seen[0], seen[1]);
    const oracle::extents part{1 + d.below(seen[0]), 1 + d.below(seen[1])};
    oracle::array wanted = oracle::broadcast(0, part);
    const auto any_part = [&] {
      index_t step[2], start[2], stop[2];
      for (int axis = 0; axis < 2; ++axis) {
        const index_t gaps = part[axis] - 1;
        step[axis] = 1 + d.below((seen[axis] - 1) / std::max<index_t>(gaps, 1) + (gaps == 0 ? 1 : 0));
        start[axis] = d.below(seen[axis] - gaps * step[axis]);
        stop[axis] = start[axis] + gaps * step[axis] + 1;
      }
      auto sum = wanted.values.begin();
      for (const index_t at : oracle::offsets(part, {step[0] * seen[1], -step[1]}, start[0] * seen[1] + stop[1] - 1))
        *sum++ += totals.values[at];
      return el::flip<1>(el::slice<1>(el::slice<0>(reduced, start[0], stop[0], step[0]), start[1], stop[1], step[1]));
    };
    const auto first = any_part(), second = any_part();
    CHECK_VALUES(first + second, wanted);
  }
}
