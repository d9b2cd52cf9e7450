// What shares a pass with a product.
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "product/support.hpp"
#include "support/plans.hpp"

using namespace suite;

namespace {

using batch = el::view<float, 4>;

auto softmax(const auto& x) {
  const auto e = el::exp(x - el::max<-1>(x, el::keepdims));
  return e / el::sum<-1>(e, el::keepdims);
}

auto centred(const auto& x) { return x - el::mean<-1>(x, el::keepdims); }

auto attention(const auto& q, const auto& k, const auto& v, const auto& mask) {
  return el::matmul(softmax(el::matmul(q, el::matrix_transpose(k)) * 0.125F + mask), v);
}

auto causal(index_t queries, index_t keys) {
  return el::where(el::arange<index_t>(keys) <= el::expand_dims<1>(el::arange<index_t>(queries)), 0.F, -inf);
}

// A view with addresses but no storage, for plans.
batch imagined(index_t number, const el::shape_t<4>& shape) {
  return {reinterpret_cast<float*>(el::detail::to_pointer(number << 44)), shape, el::detail::dense_strides(shape)};
}

// `reference` stores every node, and its products are checked on their own.
template <class Formula>
void check_formula(int seeds, Formula formula) {
  for (int seed = 0; seed < seed_count(seeds); ++seed) {
    INFO("seed " << seed);
    dice d(seed);
    const index_t m = 1 + random_side(d), n = 1 + random_side(d);
    trial<float> t(d, with_batch(d, m, n));
    const oracle::extents& shape = t.x.where.shape;
    auto square = random_input<float, 4>(d, {1, d.pick({1, shape[1]}), n, n});
    const auto e = formula(t.x.view(), square.view(), t.w.view());
    const oracle::array wanted = to_array(el::reference(e));
    const tuning_scope sizes(random_tuning(d));
    t.destination() = e;
    t.check(wanted, 2e-3);
  }
}

}  // namespace

TEST_CASE("formulas around products, into any destination") {
  check_formula(100, [](const batch& x, const batch& w, const batch&) { return el::matmul(x, w); });
  check_formula(100, [](const batch& x, const batch& w, const batch& b) {
    return centred(x + el::maximum(el::matmul(x, w) + b, 0));
  });
  check_formula(100, [](const batch& x, const batch& w, const batch& b) {
    const auto h = el::matmul(centred(x), w);
    return el::matmul(el::tanh(h / 64) * el::matmul(x, el::matrix_transpose(w)), w) / 64 +
           el::mean<2>(h, el::keepdims) * b + 1;
  });
  check_formula(100, [](const batch& x, const batch& w, const batch&) {
    const auto keys = el::matmul(x, w) / 64;
    return attention(x, keys, x, causal(x.extent(2), x.extent(2)));
  });
}

TEST_CASE("what follows a product runs on its tile") {
  const batch x = imagined(1, {1, 8, 128, 384}), w = imagined(2, {1, 1, 384, 384}), bias = imagined(3, {1, 1, 1, 384});
  const auto h = el::tanh(el::matmul(x, el::matrix_transpose(w)) + bias) + x;
  for (const el::explanation& plan : {el::explain(el::matmul(x, w)), el::explain(h), el::explain(centred(h))}) {
    CHECK(plan.passes == 1);
    CHECK(plan.schedule.back().tasks >= 8);
    CHECK(plan.scratch_bytes < x.size() * sizeof(float) * 2 / 3);
  }
}

TEST_CASE("attention as a formula stores no scores") {
  for (const auto& [heads, length] : {std::pair<index_t, index_t>{12, 512}, {1, 4096}, {4, 65536}}) {
    const el::shape_t<4> shape{1, heads, length, 64};
    const batch q = imagined(1, shape), k = imagined(2, shape), v = imagined(3, shape), w = imagined(4, {1, 1, 64, 64});
    const auto linear = static_cast<std::size_t>(q.size()) * sizeof(float);
    const el::explanation plain = el::explain(attention(q, k, v, causal(length, length)));
    CHECK(plain.passes == 1);
    CHECK(plain.scratch_bytes < linear + (4 << 20));
    const auto project = [&](const batch& x) { return el::matmul(x, w); };
    CHECK(el::explain(attention(project(q), project(k), project(v), 0)).scratch_bytes < 4 * linear + (4 << 20));

    // Wherever a long statement is cut.
    el::formula<float, 4> h = q;
    for (int layer = 0; layer < 16; ++layer) h = attention(h, k, v, 0);
    CHECK(el::explain(h).scratch_bytes < 4 * linear + (32 << 20));
  }
}

TEST_CASE("a narrow weight is not widened whole") {
  const tensor<el::bfloat16, 2> w(2048, 2048);
  const tensor<float, 2> x(4, 2048);
  CHECK(el::explain(el::matmul(x, el::transpose(w))).scratch_bytes < 1 << 20);
  CHECK(el::explain(el::matmul(x, el::transpose(el::cast<float>(w)))).scratch_bytes < 1 << 20);
}

TEST_CASE("one row, or few results, are shared among threads") {
  const batch row = imagined(1, {1, 1, 1, 2048}), w = imagined(2, {1, 1, 2048, 2048}),
              tall = imagined(3, {1, 1, 1 << 20, 3});
  CHECK(el::explain(el::matmul(row, w)).schedule[0].tasks >= 8);
  CHECK(el::explain(el::matmul(row, el::matrix_transpose(w))).schedule[0].tasks >= 8);
  CHECK(el::explain(el::matmul(el::matrix_transpose(tall), tall)).schedule[0].tasks >= 8);
}

TEST_CASE("a slice of a product computes only the slice") {
  const tensor<float, 2> x = el::reshape(el::arange<float>(6), 3, 2);
  const auto last = el::slice<0>(el::matmul(x, el::transpose(x)), 2, 3);
  CHECK(el::explain(last).schedule[0].steps[0].extents == std::vector<index_t>{1, 3});
  CHECK_VALUES((last), shaped({1, 3}, {5, 23, 41}));
}

TEST_CASE("products give the same bits on any number of threads") {
  tensor<float, 4> x = el::normal<float>(el::seed{1}, 1, 2, 300, 70),
                   tall = el::normal<float>(el::seed{2}, 1, 1, 50000, 5);
  const auto results_on = [&](int threads) {
    return tbb::task_arena(threads).execute([&] {
      return std::vector{to_array(attention(batch(x), batch(x), batch(x), 0)),
                         to_array(el::matmul(el::matrix_transpose(tall), tall))};
    });
  };
  const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, 5);
  const auto serial = results_on(1);
  for (const int threads : {2, 5}) {
    const auto parallel = results_on(threads);
    for (std::size_t i = 0; i < serial.size(); ++i) CHECK_VALUES(parallel[i], serial[i]);
  }
}
