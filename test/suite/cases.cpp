// Small inputs that break other tensor libraries, each standing for a kind of fault.
#include "support/checks.hpp"

using namespace suite;

namespace {

auto log_softmax_of_a_local() {
  const tensor<float, 1> local{1, 2, 3};
  return local - el::logsumexp(local);
}

}  // namespace

TEST_CASE("long sums: the error does not grow down a column") {
  const auto x = upload([] {
    el::tensor<float, 2> tenths(1 << 24, 2);
    std::fill(tenths.begin(), tenths.end(), 0.1F);
    return tenths;
  }());
  CHECK_VALUES(el::sum<0>(x), vec({1677721.6, 1677721.6}), 5e-6);
}

TEST_CASE("cancellation: variance is computed from centred values") {
  const tensor<float, 1> x{30000, 30001, 30005};
  CHECK_VALUES(el::var(x), 14.0 / 3, 1e-6);
  CHECK_VALUES(el::var(x, el::ddof{1}), 7, 1e-6);
}

TEST_CASE("NaN: the extremes find it at every position") {
  for (index_t n = 1; n <= 70; ++n) {
    oracle::array rows = oracle::broadcast(counting({n}), {n, n});
    for (index_t i = 0; i < n; ++i) rows.values[i * n + i] = oracle::nan;
    const auto x = from_array<float, 2>(rows);
    const oracle::array all_nan = oracle::broadcast(oracle::nan, {n});
    CHECK_VALUES(el::min<1>(x), all_nan);
    CHECK_VALUES(el::max<1>(x), all_nan);
    CHECK_VALUES(el::argmin<1>(x), counting({n}));
    CHECK_VALUES(el::argmax<1>(x), counting({n}));
    // The same kernels, now down columns.
    CHECK_VALUES(el::min<1>(el::transpose(x)), all_nan);
    CHECK_VALUES(el::max<1>(el::transpose(x)), all_nan);
    CHECK_VALUES(el::argmin<1>(el::transpose(x)), counting({n}));
    CHECK_VALUES(el::argmax<1>(el::transpose(x)), counting({n}));
  }
}

TEST_CASE("start values: the greatest of -inf is -inf, at index 0") {
  const tensor<float, 2> x{{-inf, -inf, -inf}, {inf, inf, inf}};
  CHECK_VALUES(el::max<1>(x), vec({-inf, inf}));
  CHECK_VALUES(el::min<1>(x), vec({-inf, inf}));
  CHECK_VALUES(el::argmax<1>(x), vec({0, 0}));
  CHECK_VALUES(el::argmin<1>(x), vec({0, 0}));
}

TEST_CASE("masks: softmax and logsumexp over a long run of -inf") {
  for (const double gap : {0, 2}) {
    CAPTURE(gap);
    oracle::numbers scores(64, -oracle::inf), wanted(64, 0);
    const double total = 1 + std::exp(gap);
    scores.insert(scores.end(), {3, 3 + gap});
    wanted.insert(wanted.end(), {1 / total, std::exp(gap) / total});
    const auto x = from_array<float, 1>(vec(scores));
    const auto e = el::exp(x - el::max(x));
    CHECK_VALUES(e / el::sum(e), vec(wanted), gap == 0 ? 0 : 1e-6);
    CHECK_VALUES(el::logsumexp(x), 3 + std::log(total), 1e-6);
  }
}

TEST_CASE("infinity passes through sums and logsumexp") {
  CHECK_VALUES(el::logsumexp(tensor<float, 1>{-inf, -inf, -inf}), -inf);
  CHECK_VALUES(el::logsumexp(tensor<float, 1>{inf, 1}), inf);
  CHECK_VALUES(el::logsumexp(tensor<float, 1>{inf, suite::nan}), oracle::nan);
  CHECK_VALUES(el::logsumexp(tensor<float, 1>(0)), -inf);
  CHECK_VALUES(el::sum(tensor<float, 1>{5, inf, 2}), inf);
  CHECK_VALUES(el::sum(tensor<double, 1>{5, inf, 2}), inf);
  CHECK_VALUES(el::sum(tensor<double, 1>{-inf, inf}), oracle::nan);
}

TEST_CASE("empty: each reduction has its own answer") {
  const tensor<float, 2> x(3, 0);
  CHECK_VALUES(el::sum<0>(el::transpose(x)), vec({0, 0, 0}));
  CHECK_VALUES(el::mean<1>(x), oracle::broadcast(oracle::nan, {3}));
  CHECK_THROWS_AS(fetch(el::max<1>(x)), el::shape_error);
  CHECK_THROWS_AS(fetch(el::argmin<1>(x)), el::shape_error);
  CHECK_VALUES(el::max<1>(el::transpose(x)), vec({}));
}

TEST_CASE("narrow types: sums are wider than their elements") {
  const auto bytes = from_array<std::uint8_t, 1>(oracle::broadcast(200, {512}));
  CHECK_VALUES(el::sum(bytes), 102400);
  CHECK_VALUES(el::mean(bytes), 200);
  CHECK_VALUES(el::sum(from_array<el::bfloat16, 1>(oracle::broadcast(1, {4096}))), 4096);
}

TEST_CASE("overlap: the right side is evaluated first") {
  for (const index_t n : {3, 300}) {
    auto m = from_array<float, 2>(counting({n, n}));
    m = el::transpose(m);
    CHECK_VALUES(m, counting({n, 1}) + counting({n}) * static_cast<double>(n));
  }

  tensor<float, 1> squares{1, 4, 9, 16};
  el::slice<0>(squares, 1, 4) -= el::slice<0>(squares, 0, 3);
  CHECK_VALUES(squares, vec({1, 3, 5, 7}));

  tensor<float, 1> x{2, 4, 9};
  x -= el::mean(x);
  CHECK_VALUES(x, vec({-3, -1, 4}));

  CHECK_THROWS_AS((el::broadcast_to(x, 2, 3) = tensor<float, 2>(2, 3)), el::shape_error);
  CHECK_VALUES(x, vec({-3, -1, 4}));
}

TEST_CASE("lifetime: an expression outlives its function's tensors") {
  const auto lazy = log_softmax_of_a_local();
  const tensor<float, 1> takes_freed_memory{7, 7, 7};
  CHECK_VALUES(lazy, vec({-2.407606, -1.407606, -0.407606}), 1e-6);
}

TEST_CASE("shapes: a mismatch names both and writes nothing") {
  const tensor<float, 2> wide(2, 3);
  tensor<float, 2> tall{{1, 2}, {3, 4}, {5, 6}};
  CHECK_THROWS_WITH_AS(wide + tall, "add: cannot broadcast [2, 3] with [3, 2]", el::shape_error);
  const el::view<float, 2, space> window = tall;
  CHECK_THROWS_WITH_AS((window = tensor<float, 1>(3)), "assign: cannot broadcast [3] to [3, 2]", el::shape_error);
  CHECK_VALUES(tall, counting({3, 2}, 1));
}

TEST_CASE("axes: negative and unordered") {
  CHECK_VALUES((el::max<-1, 0>(from_array<float, 3>(counting({2, 3, 2})))), vec({7, 9, 11}));
}

TEST_CASE("views: both axes flipped") {
  const auto x = from_array<float, 2>(counting({2, 3}));
  CHECK_VALUES(el::sum<0>(el::transpose(el::flip<0, 1>(x))), vec({12, 3}));
}

TEST_CASE("alignment: a view that starts at any element") {
  const auto x = from_array<float, 1>(counting({20}));
  CHECK_VALUES(el::sum(el::slice<0>(x, 1, 18)), 153);
}

TEST_CASE("workers: one bad index throws, and the next call works") {
  const tensor<float, 1> table{10, 20, 30};
  el::tensor<std::int32_t, 1> indices(1 << 20);
  indices(777'777) = 3;
  CHECK_THROWS_AS(fetch(el::take<0>(table, upload(indices))), el::index_error);
  indices(777'777) = 2;
  const auto taken = fetch(el::take<0>(table, upload(indices)));
  CHECK(taken(777'777) == 30);
  CHECK(std::count(taken.begin(), taken.end(), 10.F) == (1 << 20) - 1);
}

TEST_CASE("warp width: sums around 32 and 64 elements") {
  for (const index_t n : {31, 32, 33, 63, 64, 65}) {
    CHECK_VALUES(el::sum(from_array<float, 1>(counting({n}, 1))), static_cast<double>(n * (n + 1)) / 2);
  }
}

TEST_CASE("repeats: a sum has the same bits each time") {
  const tensor<float, 1> x = el::uniform<float>(el::seed{3}, 1 << 20);
  const float first = el::sum(x);
  for (int run = 0; run < 3; ++run) CHECK(el::sum(x).item() == first);
  CHECK_VALUES(el::sum(x), oracle::sum(to_array(x).values), 5e-6);
}
