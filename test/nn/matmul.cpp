// The matrix product and the dense layer.
#include <random>

#include "nn/support.hpp"

namespace nn_test {
namespace {

// Takes [B0, B1, rows, columns], and broadcasts the first two axes.
array plain_product(const array& a, const array& b) {
  const index_t m = a.shape[2], k = a.shape[3], n = b.shape[3];
  array c{{std::max(a.shape[0], b.shape[0]), std::max(a.shape[1], b.shape[1]), m, n}, {}};
  for (index_t place = 0; place < c.shape[0] * c.shape[1]; ++place) {
    const auto matrix_of = [&](const array& x) {
      const index_t number = place / c.shape[1] % x.shape[0] * x.shape[1] + place % c.shape[1] % x.shape[1];
      return x.values.data() + number * x.shape[2] * x.shape[3];
    };
    const double *p = matrix_of(a), *q = matrix_of(b);
    for (index_t cell = 0; cell < m * n; ++cell) {
      double total = 0;
      for (index_t i = 0; i < k; ++i) total += p[cell / n * k + i] * q[i * n + cell % n];
      c.values.push_back(total);
    }
  }
  return c;
}

// A view of this shape whose axes are in any order, with gaps, backwards or repeated.
template <class T>
el::view<T, 4, suite::space> scattered(const el::shape_t<4>& shape, std::mt19937& random) {
  std::array order{3, 2, 1, 0};
  if (random() % 2 == 0) std::swap(order[0], order[1]);
  if (random() % 4 == 0) std::shuffle(order.begin(), order.end(), random);
  el::shape_t<4> strides{};
  index_t size = 1, first = 0;
  for (const int axis : order) {
    const auto twist = random() % 12;
    if (twist == 0) size += 1;
    strides[axis] = twist == 1 ? -size : twist == 2 ? 0 : size;
    if (twist == 1) first += size * (shape[axis] - 1);
    size *= shape[axis];
  }
  auto storage = patterned<T>(static_cast<int>(random() % 100), size);
  return {storage.data() + first, shape, strides, storage.owner()};
}

TEST_CASE_TEMPLATE("matmul agrees with plain loops on any layout", T, float, double, el::half, std::int8_t) {
  std::mt19937 random(1);
  const auto pick = [&](std::initializer_list<index_t> from) { return std::data(from)[random() % from.size()]; };
  for (int trial = 0; trial < 100; ++trial) {
    const index_t m = pick({1, 2, 5, 67}), n = pick({1, 3, 4, 65}), k = pick({1, 2, 7, 35});
    const auto a = scattered<T>({pick({1, 2}), pick({1, 1, 3}), m, k}, random);
    const auto b = scattered<T>({pick({1, 2}), pick({1, 1, 3}), k, n}, random);
    INFO("trial " << trial);
    const double within = std::is_integral_v<T> ? 0 : sizeof(T) == 2 ? 1e-3 : tolerance<T>;
    check_close(to_array(el::matmul(a, b)), plain_product(to_array(a), to_array(b)), within);
  }
}

TEST_CASE("products that are cut into tiles") {
  for (const auto& [m, n, k] : {std::array<index_t, 3>{300, 530, 40}, {1, 1100, 1000}, {1100, 1, 1000}}) {
    const auto a = patterned<double>(0, 1, 1, m, k), b = patterned<double>(1, 1, 1, k, n);
    check_close(to_array(el::matmul(a, b)), plain_product(to_array(a), to_array(b)), tolerance<double>);
  }
}

TEST_CASE("vectors lose their axis") {
  const tensor<float, 2> m{{1, 2, 3}, {4, 5, 6}};
  const tensor<float, 1> v{1, 0, -1}, u{2, 1};
  check_close(to_array(el::matmul(m, v)), {{2}, {-2, -2}}, 0);
  check_close(to_array(el::matmul(u, m)), {{3}, {6, 9, 12}}, 0);
  check_close(to_array(el::matmul(v, el::flip(v))), {{}, {-2}}, 0);
  check_close(to_array(el::matmul(u, el::broadcast_to(m, 2, 2, 3))), {{2, 3}, {6, 9, 12, 6, 9, 12}}, 0);
}

TEST_CASE("other element types") {
  using complex = std::complex<float>;
  const tensor<complex, 2> z{{complex(1, 2), complex(0, 1)}, {complex(3, 0), complex(1, -1)}};
  const auto squared = suite::fetch(el::matmul(z, z));
  CHECK(std::vector(squared.begin(), squared.end()) == std::vector<complex>{{-3, 7}, {-1, 2}, {6, 3}, {0, 1}});
  check_values(el::matmul(tensor<std::uint8_t, 1>{200, 100}, tensor<std::uint8_t, 1>{2, 1}), {500 - 256});
  check_values(el::matmul(tensor<bool, 2>{{true, true}, {false, false}}, tensor<bool, 1>{true, true}), {1, 0});
  check_values(el::matmul(tensor<int, 1>{1, 2}, tensor<float, 1>{0.5, 0.25}), {1});
}

TEST_CASE("matmul overwrites, may read its destination, and takes empty operands") {
  tensor<float, 2> m{{1, 2}, {3, 4}};
  auto y = to_tensor<float, 2>({{2, 2}, std::vector<double>(4, not_a_number)});
  check_values(y = el::matmul(m, m), {7, 10, 15, 22});
  check_values(m = el::matmul(m, m), {7, 10, 15, 22});
  check_values(y = el::matmul(tensor<float, 2>(2, 0), tensor<float, 2>(0, 2)), {0, 0, 0, 0});
  check_close(to_array(el::matmul(tensor<float, 2>(0, 2), m)), {{0, 2}, {}}, 0);
}

TEST_CASE("matmul and dense name the shapes that do not fit") {
  const tensor<float, 2> m(2, 3);
  CHECK_THROWS_WITH_AS(el::matmul(m, m), "matmul: cannot multiply [2, 3] by [2, 3]: the inner extents differ",
                       el::shape_error);
  CHECK_THROWS_WITH_AS(el::matmul(tensor<float, 3>(2, 1, 1), tensor<float, 3>(3, 1, 1)),
                       "matmul: cannot broadcast the batches of [2, 1, 1] and [3, 1, 1]", el::shape_error);
  CHECK_THROWS_WITH_AS(nn::dense(m, el::transpose(m), m[0]),
                       "dense: x [2, 3] and weight [3, 2] differ in their last extent", el::shape_error);
  CHECK_THROWS_WITH_AS(nn::dense(m, m, m[0]), "dense: bias has the shape [3], but needs [2]", el::shape_error);
}

TEST_CASE("dense") {
  check_layer<3, 2, 1>(
      "dense", {{2, 2, 3}, {4, 3}, {4}}, FUNCTION(nn::dense),
      [](const auto& dy, const auto& x, const auto& w, const auto&) { return nn::dense_backward(dy, x, w); });
}

}  // namespace
}  // namespace nn_test
