// Sparse products, against the dense matrix that the triplets add up to.
#include <tbb/task_arena.h>

#include "product/support.hpp"

using namespace suite;

TEST_CASE("sparse products of any shape and layout") {
  for (int seed = 0; seed < seed_count(200); ++seed) {
    INFO("seed " << seed);
    dice d(seed);
    const tuning_scope sizes(random_tuning(d));
    const index_t m = random_side(d), k = random_side(d), n = random_side(d);
    std::vector<int> rows, columns;
    std::vector<float> values;
    oracle::array dense({1, 1, m, k}, oracle::numbers(m * k));
    for (index_t left = m * k == 0 ? 0 : d.pick({0, 3, 100, 400}); left > 0; --left) {
      rows.push_back(static_cast<int>(d.below(m))), columns.push_back(static_cast<int>(d.below(k)));
      values.push_back(static_cast<float>(d.below(9) - 4));
      dense.values[rows.back() * k + columns.back()] += values.back();
    }
    const el::csr_matrix<float> a(m, k, rows, columns, values);
    auto x = random_input<float, 4>(d, {1, 1, k, n}), before = random_input<float, 4>(d, {1, 1, 1, m});
    const oracle::array wanted = plain_product(dense, x.values());
    sample<float, 4> y(d, random_layout(d, wanted.shape, false));
    y.view()[0][0] = el::matmul(a, x.view()[0][0]);
    y.expect(y.where, wanted);
    CHECK_VALUES((y.storage), y.memory);
    CHECK_VALUES((el::matmul(el::cast<double>(before.view()[0][0][0]), a)),
                 vec(plain_product(before.values(), dense).values));
  }
}

TEST_CASE("the manual's example of a sparse matrix") {
  const el::tensor<double, 1> b{1, 1, 1}, x{1, 10};
  el::tensor<double, 1> r;
  const std::vector<int> rows{0, 2, 0, 0}, columns{1, 0, 0, 1};
  const std::vector<double> values{1, 2, 3, 4};
  const el::csr_matrix<double> a(3, 2, rows, columns, values);  // {{3, 5}, {0, 0}, {2, 0}}
  r = b - el::matmul(a, x);
  CHECK_VALUES(r, vec({-52, 1, -1}));
  CHECK_VALUES((el::reference(el::matmul(a, x))), vec({53, 0, 2}));
  CHECK((a.entries() == 3 && el::csr_matrix<double>().extent(0) == 0));
}

TEST_CASE("a product may be assigned to the values that its matrix borrows") {
  constexpr int size = 30000;
  std::vector<int> places(size + 1);
  std::iota(places.begin(), places.end(), 0);
  el::tensor<double, 1> values = el::arange<double>(size);
  const auto diagonal =
      el::csr_matrix<double>::borrow(size, size, places, std::span(places).first(size), {values.data(), size});
  el::flip<0>(values) = el::matmul(diagonal, el::ones<double>(size));
  CHECK(el::all(values == size - 1 - el::arange<double>(size)).item());
}

TEST_CASE("a borrowed sparse matrix reads its values as they are now") {
  const long starts[] = {0, 3, 4}, columns[] = {1, 0, 1, 1};
  double values[] = {-3, 2, 4, 3};
  const auto a = el::csr_matrix<double>::borrow(2, 2, starts, columns, values);
  el::tensor<double, 1> x{1, 10};
  const auto from_left = el::matmul(x, a);
  const auto turned_twice = el::matmul(el::transpose(el::transpose(a)), x);
  CHECK_VALUES(from_left, vec({2, 31}));
  values[3] = 5;
  CHECK_VALUES(from_left, vec({2, 51}));
  CHECK_VALUES((el::reference(from_left)), vec({2, 51}));
  CHECK_VALUES(turned_twice, vec({12, 50}));
  CHECK_VALUES((el::reshape(el::matmul(el::ones<double>(3, 2), a), -1)), vec({2, 6, 2, 6, 2, 6}));
  x = el::matmul(a, x);
  CHECK_VALUES(x, vec({12, 50}));
}

TEST_CASE("bad indices throw when a sparse matrix is built") {
  using matrix = el::csr_matrix<float>;
  const el::tensor<int, 1> places{0, 2};
  const el::tensor<float, 1> values{1, 2};
  CHECK_THROWS_WITH_AS(matrix(3, 2, places, places, values),
                       "csr_matrix: entry 1 is in column 2, which is outside [0, 2)", el::index_error);
  CHECK_THROWS_AS(matrix(3, 3, -places, places, values), el::index_error);
  CHECK_THROWS_AS(matrix(3, 3, places, places, values(el::range{0, 1})), el::shape_error);
  CHECK_THROWS_AS(matrix(-1, 3, places, places, values), el::shape_error);
  CHECK_THROWS_AS(el::matmul(matrix(3, 3, places, places, values), values), el::shape_error);
  const int rising[] = {0, 1, 2}, falling[] = {0, 3, 2};
  CHECK_THROWS_AS(matrix::borrow(2, 2, rising, places.data(), values.data()), el::index_error);
  CHECK_THROWS_AS(matrix::borrow(2, 3, falling, places.data(), values.data()), el::index_error);
}

TEST_CASE("a sparse product fuses with its readers, and keeps its bits on any threads") {
  constexpr index_t n = 50000;
  const auto k = el::arange(3 * n);
  const el::csr_matrix<float> a(n, n, k % n, k * k % n, el::normal<float>(el::seed{1}, 3 * n));
  const el::tensor<float, 1> x = el::normal<float>(el::seed{2}, n);
  const auto size = el::dot(x, x - el::matmul(a, x));
  CHECK(el::explain(size).passes == 1);
  const float found = size;
  tbb::task_arena(1).execute([&] { CHECK(size.item() == found); });
}
