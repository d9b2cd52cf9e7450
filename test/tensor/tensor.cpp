// The tensor as a value, and the rules of assignment.
#include "support/checks.hpp"

using namespace suite;

TEST_CASE("parentheses are extents and braces are values") {
  const tensor<float, 2> zeros(2, 3), values{{1, 2, 3}, {4, 5, 6}};
  CHECK_VALUES(zeros, oracle::broadcast(0, {2, 3}));
  CHECK_VALUES(values, counting({2, 3}, 1));
  CHECK_VALUES((tensor<std::int64_t, 1>{3}), vec({3}));
  CHECK_VALUES((tensor<std::int64_t, 1>(3)), vec({0, 0, 0}));
  CHECK(values(1, 0) == values.data()[3]);
  CHECK(reinterpret_cast<std::uintptr_t>(values.data()) % 64 == 0);
  CHECK_THROWS_AS((tensor<float, 2>{{1, 2, 3}, {4, 5}}), el::shape_error);
}

TEST_CASE("extents that are negative or overflow throw") {
  CHECK_THROWS_WITH_AS((tensor<float, 2>(2, -3)), "tensor: the shape [2, -3] has a negative extent", el::shape_error);
  CHECK_THROWS_AS((tensor<float, 2>(1LL << 31, 1LL << 31)), std::invalid_argument);
  CHECK_THROWS_AS((tensor<float, 3>(0, 1LL << 40, 1LL << 40)), el::shape_error);
  CHECK_THROWS_AS((tensor<float, 1>(~std::size_t{0})), el::shape_error);
  CHECK_THROWS_AS(el::zeros<float>(1LL << 40, 1) + el::zeros<float>(1LL << 40), el::shape_error);
}

TEST_CASE("rank 0 holds one element") {
  tensor<float, 0> one;
  CHECK(one.size() == 1);
  CHECK(one() == 0);
  one = el::sum(tensor<float, 1>{1, 2});
  one += 4;
  const float value = one;
  CHECK(value == 7);
  CHECK(el::sum(one).item() == 7);
  CHECK(el::argmax(one).item() == 0);
}

TEST_CASE("rank 8 and the highest rank") {
  const auto x = from_array<float, 8>(counting({2, 3, 2, 3, 2, 3, 2, 3}));
  CHECK_VALUES((el::sum<1, 3, 4, 7>(x)), reduce_away(oracle::sum, to_array(x), {1, 3, 4, 7}));
  const auto y = from_array<float, el::max_rank>(counting(oracle::extents(el::max_rank, 2)));
  const oracle::array reversed = to_array(el::transpose(y));
  CHECK(reversed.values[1] == 1 << (el::max_rank - 1));
  CHECK_VALUES((el::sum<0, 2, 4, 6, 8, 10>(el::transpose(y))), reduce_away(oracle::sum, reversed, {0, 2, 4, 6, 8, 10}));
}

TEST_CASE("copying a tensor copies its elements") {
  tensor<float, 1> a{1, 2};
  tensor<float, 1> b = a;
  a(0) = 5;
  CHECK_VALUES(b, vec({1, 2}));
  b = a;
  a(1) = 6;
  CHECK_VALUES(b, vec({5, 2}));
  a = *&a;
  CHECK_VALUES(a, vec({5, 6}));
}

TEST_CASE("views and expressions see writes in place, and keep the old storage after a move or a new shape") {
  tensor<float, 1> x{1, 2};
  const tensor<float, 1> same_shape{3, 4}, longer{7, 8, 9};
  const el::view<float, 1> window = x;
  const auto doubled = x * 2;
  x = same_shape;
  CHECK_VALUES(doubled, vec({6, 8}));
  x = x * 2;
  CHECK_VALUES(window, vec({6, 8}));

  SUBCASE("a new shape") { x = longer * 2; }
  SUBCASE("a copy of a new shape") { x = longer; }
  SUBCASE("a move") { x = tensor<float, 1>{0, 0}; }
  x(0) = -1;
  CHECK_VALUES(window, vec({6, 8}));
  CHECK_VALUES(doubled, vec({12, 16}));
}

TEST_CASE("a tensor takes a new shape from its own elements") {
  auto x = from_array<float, 2>(counting({2, 3}));
  x = el::transpose(x);
  CHECK_VALUES(x, shaped({3, 2}, {0, 3, 1, 4, 2, 5}));
  x = el::sum<0>(x, el::keepdims);
  CHECK_VALUES(x, shaped({1, 2}, {3, 12}));
  x = el::slice<1>(x, 0, 0);
  CHECK(x.shape() == el::shape_t<2>{1, 0});
}

TEST_CASE("a lower rank, a view and += broadcast into the shape that is there") {
  tensor<float, 2> x(2, 3);
  const tensor<float, 2> row{{1, 2, 3}};
  x = row[0];
  x += row;
  CHECK_VALUES(x, shaped({2, 3}, {2, 4, 6, 2, 4, 6}));
  el::view<float, 2>{x} = row;
  CHECK_VALUES(x, shaped({2, 3}, {1, 2, 3, 1, 2, 3}));
  x = 7;
  CHECK_VALUES(x, oracle::broadcast(7, {2, 3}));

  tensor<float, 2> small = row;
  CHECK_THROWS_AS(small += x, el::shape_error);
  CHECK_THROWS_AS((small = tensor<float, 1>(2)), el::shape_error);
  CHECK_VALUES(small, to_array(row));
}

TEST_CASE("a shape error met while evaluating leaves every destination as it was") {
  tensor<float, 1> a{1, 2, 3}, b{4, 5};
  const tensor<float, 2> empty(2, 0);
  CHECK_THROWS_AS(a = el::max<1>(empty), el::shape_error);
  CHECK_THROWS_AS((el::tie(a, b) = std::tuple{a * 2, el::max<1>(empty)}), el::shape_error);
  CHECK_THROWS_AS(a = el::concatenate(tensor<float, 1>{9}, el::max<1>(empty)), el::shape_error);
  CHECK_VALUES(a, vec({1, 2, 3}));
  CHECK_VALUES(b, vec({4, 5}));
}

TEST_CASE("tie takes numbers and views") {
  tensor<float, 2> x{{1, 2}, {3, 4}};
  float least = 0;
  double total = 0;
  el::tie(least, total, x[0], x[1]) = std::tuple{el::min(x), el::sum(x), x[1], x[0]};
  CHECK(least == 1);
  CHECK(total == 10);
  CHECK_VALUES(x, shaped({2, 2}, {3, 4, 1, 2}));
}

TEST_CASE("tie refuses one tensor twice, even if its shape changes") {
  tensor<float, 1> x;
  const tensor<float, 1> a{1, 2};
  CHECK_THROWS_AS((el::tie(x, x) = std::tuple{a * 2, a * 2}), el::shape_error);
}
