// Fuzzes the scheduler: random programs and real formulas, fused and staged, with random sizes of tile and task.
#include "support/random_program.hpp"
#include "support/tuning.hpp"

using namespace suite;
using oracle::array;

namespace {

// The fused path must agree with the staged one, and both with plain loops.
template <class T, class Formula>
void check_paths(Formula formula, plain_formula plain, double tolerance, bool may_be_empty = true) {
  for (int seed = 0; seed < seed_count(400); ++seed) {
    CAPTURE(seed);
    array staged = 0;
    for (const bool fuse : {false, true}) {
      CAPTURE(fuse);
      dice d(seed);
      auto sizes = random_tuning(d);
      sizes.fuse = fuse;
      const tuning_scope scope(sizes);
      trial<T> t(d, random_shape(d, 4, seed % 20 == 0 ? 20'000 : 1500, may_be_empty));
      t.destination() = formula(t.x.view(), t.w.view());
      t.check(plain(t.x.values(), t.w.values()), tolerance);
      if (fuse) CHECK_VALUES(t.y().storage, staged, tolerance);
      staged = to_array(t.y().storage);
    }
  }
}

}  // namespace

TEST_CASE("random programs of maps, reductions, views and overlapping outputs") {
  for (int seed = 0; seed < seed_count(6000); ++seed) {
    CAPTURE(seed);
    dice d(seed);
    auto sizes = random_tuning(d);
    sizes.fuse = !d.one_in(6);
    const tuning_scope scope(sizes);
    const index_t most = d.one_in(50) ? 100'000 : d.one_in(4) ? 8000 : 600;
    // The twin lies elsewhere, and runs the plan that the first one leaves.
    dice same = d;
    random_program first(d, most), twin(same, most);
    first.check();
    twin.check();
  }
}

TEST_CASE("many short channels, whose rows are folded in several strips") {
  for (const index_t pixels : {3, 6, 20, 49}) {
    CAPTURE(pixels);
    dice d(pixels);
    const oracle::extents shape{9, 701, pixels};
    sample<float, 3> x(d, {shape, {701 * pixels, pixels, 1}, 0, oracle::count(shape)});
    auto sizes = el::detail::cpu::current_tuning();
    sizes.tile_elements = sizes.lone_tile_elements = oracle::count(shape);
    const tuning_scope scope(sizes);
    CHECK_VALUES((x.view() - el::max<0, 2>(x.view(), el::keepdims)),
                 x.values() - reduce(oracle::max, x.values(), {0, 2}));
  }
}

TEST_CASE_TEMPLATE("gathers and scatters of each element size", T, std::uint8_t, el::bfloat16, double) {
  check_paths<T>(
      [](auto x, auto w) { return el::maximum(x, w); },
      [](const array& x, const array& w) { return apply([](double p, double q) { return std::max(p, q); }, x, w); }, 0);
}

TEST_CASE("softmax, whose exp waits in a tile buffer") {
  check_paths<float>(
      [](auto x, auto w) {
        const auto e = el::exp(x + w - el::max<2>(x, el::keepdims));
        return e / el::sum<2>(e, el::keepdims);
      },
      [](const array& x, const array& w) { return exp(x + w) / reduce(oracle::sum, exp(x + w), {2}); }, 5e-6, false);
}

TEST_CASE("standardising, whose states are wide and whose root is hoisted") {
  check_paths<double>(
      [](auto x, auto w) {
        return (x - el::mean<0, 3>(x, el::keepdims)) * el::rsqrt(el::var<0, 3>(x + w, el::keepdims) + 1);
      },
      [](const array& x, const array& w) {
        return (x - reduce(oracle::mean, x, {0, 3})) / sqrt(reduce(oracle::var, x + w, {0, 3}) + 1);
      },
      1e-13);
}

TEST_CASE("log-softmax over two axes, and an index") {
  check_paths<float>(
      [](auto x, auto w) { return x - el::logsumexp<1, 2>(x, el::keepdims) + el::argmax<3>(x * w, el::keepdims); },
      [](const array& x, const array& w) {
        return x - reduce(oracle::logsumexp, x, {1, 2}) + reduce(oracle::argmax, x * w, {3});
      },
      1e-5, false);
}

TEST_CASE("complex numbers, whose lanes come in pairs") {
  check_paths<double>(
      [](auto x, auto w) {
        const auto z = x * std::complex<double>(0, 1) + w;
        return el::imag(z * el::sum<1>(z, el::keepdims));
      },
      [](const array& x, const array& w) {
        return x * reduce(oracle::sum, broadcast(w, x.shape), {1}) + w * reduce(oracle::sum, x, {1});
      },
      0);
}
