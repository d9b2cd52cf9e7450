// The examples of docs/arrays.md, with what they promise.
#include <doctest/doctest.h>

#include <etl_like/etl_like.hpp>

namespace el = etl_like;

namespace {

bool holds(const auto& x, std::initializer_list<double> values) { return std::ranges::equal(x, values); }

}  // namespace

TEST_CASE("arrays: indexing") {
  el::tensor<float, 2> x{{1, 2, 3}, {4, 5, 6}};
  const el::tensor<float, 1> inner = x(el::range{1}, -1);  // x[1:, -1]
  x(el::range{}, el::range{.step = 2}) *= -1;              // x[:, ::2]
  x[x < -5] = 0;
  const el::tensor<float, 1> positive = x[x > 0];
  const auto [rows, columns] = el::nonzero(x == 0);
  CHECK(holds(inner, {6}));
  CHECK(holds(x, {-1, 2, -3, -4, 5, 0}));
  CHECK(holds(positive, {2, 5}));
  CHECK(holds(rows, {1}));
  CHECK(holds(columns, {2}));
}

TEST_CASE("arrays: sorting and counting") {
  const el::tensor<float, 2> x{{1, 3, 2}, {6, 5, 4}};
  const el::tensor<int, 1> labels{1, 1};
  el::tensor<float, 2> totals(2, 3);
  const auto [values, indices] = el::topk<1>(x, 2);
  el::scatter_add(totals, labels, x);  // totals[labels[i]] += x[i]
  const auto counts = el::histogram(x, 4, 0, 8);
  CHECK(holds(values, {3, 2, 6, 5}));
  CHECK(holds(indices, {1, 2, 0, 1}));
  CHECK(holds(totals, {0, 0, 0, 7, 8, 6}));
  CHECK(holds(counts, {1, 2, 2, 1}));
}

TEST_CASE("arrays: fixed") {
  el::fixed<double, 3> p{1, 2, 3}, q{2, 0, 0};
  p = p + 0.5 * q;
  const double along = el::dot(p, q);
  const el::fixed<double, 2, 3> m{{1, 0, 0}, {0, 1, 1}};
  const el::fixed<double, 2> image = el::matmul(m, el::cross(p, q));
  CHECK(along == 4);
  CHECK(holds(image, {0, 2}));
}
