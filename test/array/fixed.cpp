// Fixed arrays: the tensors' formulas, computed at once.
#include "support/checks.hpp"

using namespace suite;

using point = el::fixed<double, 3>;

static_assert(sizeof(point) == 3 * sizeof(double) && std::is_trivially_copyable_v<point>);

TEST_CASE("formulas of fixed arrays give fixed arrays") {
  point p{1, 2, 3};
  const point q{4, -6, 8};
  static_assert(std::same_as<decltype(el::sqrt(p + 0.5 * q) / el::norm(q)), point>);
  p = p + 0.5 * q;
  CHECK_VALUES(p, vec({3, -1, 7}));
  const double d = el::dot(p, q);
  CHECK(d == 74);
  CHECK_VALUES(el::cross(p, q), vec({34, 4, -14}));
  p -= el::where(q > 0, q, 1);
  CHECK_VALUES(p, vec({-1, -2, -1}));
  CHECK(el::argmax(p).item() == 0);
  CHECK(el::var(q).item() == doctest::Approx(104.0 / 3));
  CHECK_VALUES(el::outer(p, el::fixed<double, 2>{1, 2}), shaped({3, 2}, {-1, -2, -2, -4, -1, -2}));
  CHECK(el::norm(el::fixed<float, 2>{3e30, 4e30}).item() == doctest::Approx(5e30));
  CHECK(el::norm(el::fixed<float, 2>{3, 4}).item() == 5);
  p = el::fixed<int, 3>{1, 2, 3} * 0.1;
  CHECK(p(0) == 0.1);
}

TEST_CASE_TEMPLATE("products and reductions agree with double loops", M, el::fixed<float, 4, 4>,
                   el::fixed<double, 4, 4>, el::fixed<int, 3, 3>, el::fixed<el::half, 2, 2>, el::fixed<double, 9, 9>) {
  constexpr index_t n = M::shape()[0];
  M m;
  for (index_t i = 0; i < n * n; ++i) m.data()[i] = static_cast<el::value_t<M>>(i * i % 7 - 3);
  const oracle::array a = host_array(m.data(), m.shape());
  oracle::array squared = oracle::broadcast(0, {n, n}), by_row = oracle::broadcast(0, {n}), turned = squared;
  for (index_t i = 0; i < n * n; ++i) {
    for (index_t k = 0; k < n; ++k) squared.values[i] += a.values[i / n * n + k] * a.values[k * n + i % n];
    by_row.values[i / n] += a.values[i] * a.values[n + i % n];
    turned.values[i] = a.values[i % n * n + i / n];
  }
  CHECK_VALUES(el::matmul(m, m[1]), by_row);
  CHECK_VALUES(el::transpose(m) - m, turned - a);
  CHECK_VALUES(m - el::max<1>(m, el::keepdims), a - oracle::reduce(oracle::max, a, {1}));
  CHECK_VALUES(el::sum<0>(m), oracle::reduce_away(oracle::sum, a, {0}));
  CHECK(static_cast<double>(el::sum(m).item()) == oracle::sum(a.values));
  m = el::matmul(m, m);
  CHECK_VALUES(m, squared);
}

TEST_CASE("beside a tensor a fixed array is copied, so the formula cannot dangle") {
  tensor<double, 2> points{{1, 1, 1}, {2, 2, 2}};
  point shift{1, 2, 3};
  const auto moved = points + shift;
  const auto front = el::slice<0>(shift, 0, 2) + shift(el::range{1});
  shift = 0;
  points[0] = 0;
  CHECK_VALUES(moved, shaped({2, 3}, {1, 2, 3, 3, 4, 5}));
  CHECK_VALUES(el::reference(moved), shaped({2, 3}, {1, 2, 3, 3, 4, 5}));
  CHECK_VALUES(front, vec({3, 5}));
  shift = el::sum<0>(points);
  CHECK_VALUES(shift, vec({2, 2, 2}));
  CHECK_THROWS_AS(shift = el::sum<1>(points), el::shape_error);
}

TEST_CASE("rows and parts of a fixed array can be written") {
  el::fixed<double, 2, 3> m{{1, 2, 3}, {4, 5, 6}};
  m[0] = m[1];
  m[1] += point{1, 1, 1};
  m[1][0] = 0;
  m(el::range{}, 2) = el::fixed<double, 2>{8, 9};
  m[m == 5] = -1;
  CHECK_VALUES(m, shaped({2, 3}, {4, -1, 8, 0, 6, 9}));
  CHECK(el::trace(m).item() == 10);
  CHECK_THROWS_AS(m[2], el::index_error);
  CHECK_THROWS_AS((el::fixed<double, 2, 3>{{1, 2, 3}, {4, 5}}), el::shape_error);
}

TEST_CASE("a formula copies a part of a part too") {
  el::fixed<double, 2, 2, 2> m{1, 2, 3, 4, 5, 6, 7, 8};
  const tensor<int, 1> order{1, 0};
  const auto row = m[1][0] * 2;
  const auto taken = m[0][order] * 2;
  const auto line = el::diagonal(m[1]) * 2;
  const auto traces = el::trace(m(el::range{}));
  m[0][0][order] = el::fixed<double, 2>{10, 20};
  el::diagonal(m) += 100;
  CHECK_VALUES(m, shaped({2, 2, 2}, {120, 10, 3, 104, 105, 6, 7, 108}));
  CHECK_VALUES(row, vec({10, 12}));
  CHECK_VALUES(taken, shaped({2, 2}, {6, 8, 2, 4}));
  CHECK_VALUES(line, vec({10, 16}));
  CHECK_VALUES(traces, vec({5, 13}));
}

TEST_CASE("plain numbers keep the types that <cmath> gives them") {
  using namespace etl_like;
  CHECK(hypot(1.F, 1e300) == 1e300);
  CHECK(hypot(16777217, 0.F) == 16777217);
  CHECK(atan2(1.F, 3.0) == doctest::Approx(0.32175055439664219).epsilon(1e-15));
}
