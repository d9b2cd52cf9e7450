// Formulas over seeded shapes, strides and overlaps, against plain loops in double and against `reference`.
#include "support/layouts.hpp"

using namespace suite;

namespace {

constexpr int seeds = 60;

oracle::extents shape_for(dice& d, int seed, bool may_be_empty) {
  return random_shape(d, 4, seed % 10 == 0 ? 80'000 : 3000, may_be_empty);
}

template <class Formula>
void check_formula(Formula formula, plain_formula plain, double tolerance, bool may_be_empty = true) {
  for (int seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    dice d(seed);
    trial<float> t(d, shape_for(d, seed, may_be_empty));
    const auto e = formula(t.x.view(), t.w.view());
    const oracle::array wanted = plain(t.x.values(), t.w.values());
    CHECK_VALUES(el::reference(e), wanted, 1e-9);
    t.destination() = e;
    t.check(wanted, tolerance);
  }
}

using oracle::array;

}  // namespace

TEST_CASE("a copy") {
  check_formula([](auto x, auto) { return x; }, [](const array& x, const array&) { return x; }, 0);
}

TEST_CASE("an element-wise formula with a broadcast operand") {
  check_formula([](auto x, auto w) { return x * 2 + w * x; },
                [](const array& x, const array& w) { return x * 2 + w * x; }, 0);
}

TEST_CASE("softmax") {
  check_formula(
      [](auto x, auto w) {
        const auto e = el::exp(x + w - el::max<3>(x, el::keepdims));
        return e / el::sum<3>(e, el::keepdims);
      },
      [](const array& x, const array& w) { return exp(x + w) / reduce(oracle::sum, exp(x + w), {3}); }, 5e-6, false);
}

TEST_CASE("batch norm") {
  check_formula(
      [](auto x, auto w) {
        const auto centred = x - el::mean<0, 2, 3>(x, el::keepdims);
        return centred * el::rsqrt(el::mean<0, 2, 3>(el::square(centred), el::keepdims) + 1) + w;
      },
      [](const array& x, const array& w) {
        return (x - reduce(oracle::mean, x, {0, 2, 3})) / sqrt(reduce(oracle::var, x, {0, 2, 3}) + 1) + w;
      },
      1e-5);
}

TEST_CASE("reductions over different axes") {
  check_formula(
      [](auto x, auto w) {
        return x - el::mean<1>(x * w, el::keepdims) + el::mean<0, 3>(x, el::keepdims) * el::mean(x);
      },
      [](const array& x, const array& w) {
        return x - reduce(oracle::mean, x * w, {1}) + reduce(oracle::mean, x, {0, 3}) * oracle::mean(x.values);
      },
      1e-5);
}

TEST_CASE("a reduction of a reduction: the nearest centre") {
  for (int seed = 0; seed < seeds / 2; ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const oracle::extents shape = random_shape(d, 3, seed % 10 == 0 ? 200'000 : 5000);
    auto points = random_input<float, 3>(d, {shape[0], 1, shape[2]});
    sample<float, 3> centres(d, random_layout(d, {1, shape[1], shape[2]}, true));
    // Whole numbers, so that the sums are exact and ties are the same ties.
    const array gaps = apply([](double v) { return std::floor(v); }, points.values() - centres.values());
    CHECK_VALUES(el::argmin<1>(el::sum<2>(el::square(el::floor(points.view() - centres.view())))),
                 reduce_away(oracle::argmin, reduce_away(oracle::sum, gaps * gaps, {2}), {1}));
  }
}

TEST_CASE("sums over every set of axes") {
  for (int seed = 0; seed < seeds / 3; ++seed) {
    CAPTURE(seed);
    dice d(seed);
    auto input = random_input<float, 4>(d, shape_for(d, seed, true));
    const auto x = input.view();
    const array a = input.values();
    CHECK_VALUES(el::sum<0>(x), reduce_away(oracle::sum, a, {0}));
    CHECK_VALUES(el::sum<-1>(x), reduce_away(oracle::sum, a, {3}));
    CHECK_VALUES((el::sum<2, 1>(x)), reduce_away(oracle::sum, a, {1, 2}));
    CHECK_VALUES((el::sum<1, 3>(x, el::keepdims)), reduce(oracle::sum, a, {1, 3}));
    CHECK_VALUES(el::bias_batch_sum(x), reduce_away(oracle::sum, a, {0, 2, 3}));
    CHECK_VALUES(el::sum(x), oracle::sum(a.values));
  }
}

TEST_CASE("the view functions on formulas and reductions") {
  const auto x = from_array<float, 2>(counting({2, 3}));
  CHECK_VALUES(el::slice<1>(x + 1, -1, -4, -2), shaped({2, 2}, {3, 1, 6, 4}));
  CHECK_VALUES(el::reshape(el::transpose(x), -1), vec({0, 3, 1, 4, 2, 5}));
  CHECK_VALUES(el::reshape(el::transpose(x) + x[0][1], 2, 3), shaped({2, 3}, {1, 4, 2, 5, 3, 6}));
  CHECK_VALUES((x - el::along<0, 2>(el::flip(el::sum<1>(x)))), shaped({2, 3}, {-12, -11, -10, 0, 1, 2}));
  CHECK_VALUES(el::squeeze<0>(el::sum<0>(x, el::keepdims)), vec({3, 5, 7}));
  CHECK_VALUES((el::permute<2, 0, 1>(el::broadcast_to(x, 1, 2, 3))), shaped({3, 1, 2}, {0, 3, 1, 4, 2, 5}));
}
