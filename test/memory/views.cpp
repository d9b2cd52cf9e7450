// Views: what they share, how they index, how long their memory lives, and borrowing.
#include <span>

#include "etl_like/plan/overlap.hpp"
#include "support/layouts.hpp"

using namespace suite;

namespace {

template <class T, int Rank>
oracle::array elements(const el::view<T, Rank>& v) {
  return {{v.shape().begin(), v.shape().end()}, {v.begin(), v.end()}};
}

// What Python's list(range(n))[begin:end:step] holds.
oracle::numbers python_slice(index_t n, index_t begin, index_t end, index_t step) {
  const auto place = [&](index_t i) { return i < 0 ? i + n : i; };
  oracle::numbers picked;
  if (step > 0) {
    for (index_t i = std::max<index_t>(place(begin), 0); i < std::min(place(end), n); i += step) picked.push_back(i);
  } else {
    for (index_t i = std::min(place(begin), n - 1); i > std::max<index_t>(place(end), -1); i += step)
      picked.push_back(i);
  }
  return picked;
}

}  // namespace

TEST_CASE("a view shares its elements, and is read-only if its tensor is const") {
  auto x = from_array<float, 2>(counting({2, 3}));
  el::transpose(x)(2, 0) = 20;
  x[-1][0] = 30;
  x[0] = x[0] + 1;
  CHECK_VALUES(x, shaped({2, 3}, {1, 2, 21, 30, 4, 5}));

  const auto first = x[0], second = x[1];
  first.assign(second);
  second = 0;
  CHECK_VALUES(x, shaped({2, 3}, {30, 4, 5, 0, 0, 0}));
  x[1] = x[0];
  CHECK_VALUES(x, shaped({2, 3}, {30, 4, 5, 30, 4, 5}));

  CHECK(std::same_as<decltype(el::transpose(std::as_const(x))), el::view<const float, 2>>);
  CHECK_FALSE(std::is_copy_assignable_v<el::view<float, 2>>);
  CHECK_FALSE(std::is_swappable_v<el::view<float, 2>>);
  CHECK_FALSE(std::is_swappable_v<decltype(el::expand_dims<0>(x))>);
}

TEST_CASE("a view keeps its tensor's storage alive") {
  const auto row = [] { return el::flip<0>(tensor<float, 2>{{1, 2}, {3, 4}}[1]); }();
  const tensor<float, 2> takes_freed_memory{{7, 7}, {7, 7}};
  CHECK_VALUES(elements(row), vec({4, 3}));
}

TEST_CASE("checked access") {
  tensor<float, 2> x(2, 3);
  CHECK_THROWS_WITH_AS(x.at(1, 3), "at: index 3 is out of range for axis 1 of extent 3", el::index_error);
  CHECK_THROWS_AS(x.at(-1, 0), std::out_of_range);
  CHECK_THROWS_AS(el::transpose(x).at(0, 2), el::index_error);
  CHECK_THROWS_AS(x[2], el::index_error);
  CHECK_THROWS_AS(x.extent(2), el::index_error);
  CHECK_THROWS_AS(x.item(), el::shape_error);
  CHECK(&x.at(1, 2) == x.data() + 5);
  CHECK(x.extent(-1) == 3);
}

TEST_CASE("slices follow Python") {
  for (const index_t n : {0, 1, 5}) {
    const auto x = from_array<float, 1>(counting({n}));
    for (index_t begin = -7; begin <= 7; ++begin) {
      for (index_t end = -7; end <= 7; ++end) {
        for (const index_t step : {-9, -2, -1, 1, 2, 3, 9})
          CHECK_VALUES(elements(el::slice<0>(x, begin, end, step)), vec(python_slice(n, begin, end, step)));
      }
    }
  }
  const auto x = from_array<float, 1>(counting({3}));
  CHECK_VALUES(elements(el::slice<0>(x, INT64_MAX, INT64_MIN, INT64_MIN)), vec({2}));
  CHECK_THROWS_AS(el::slice<0>(x, 0, 3, 0), el::shape_error);
}

TEST_CASE("the view functions give NumPy's shapes, and refuse what does not fit") {
  const tensor<float, 4> t(2, 3, 1, 5);
  const tensor<float, 1> v(3);
  CHECK(el::permute<0, 2, -1, 1>(t).shape() == el::shape_t<4>{2, 1, 5, 3});
  CHECK(el::transpose(t).shape() == el::shape_t<4>{5, 1, 3, 2});
  CHECK(el::expand_dims<-1>(v).shape() == el::shape_t<2>{3, 1});
  CHECK(el::squeeze<2>(t).shape() == el::shape_t<3>{2, 3, 5});
  CHECK(el::along<1, 4>(v).shape() == el::shape_t<4>{1, 3, 1, 1});
  CHECK(el::reshape(t, -1, 5).shape() == el::shape_t<2>{6, 5});
  CHECK(el::broadcast_to(v, 4, 3).data() == v.data());
  CHECK_THROWS_WITH_AS(el::reshape(t, 4, -1), "reshape: cannot reshape [2, 3, 1, 5] to [4, -1]", el::shape_error);
  CHECK_THROWS_AS(el::reshape(t, -1, -1), el::shape_error);
  CHECK_THROWS_AS(el::reshape(t, -2, -15), el::shape_error);
  CHECK_THROWS_AS(el::squeeze<0>(t), el::shape_error);
  CHECK_THROWS_AS(el::broadcast_to(v, 3, 4), el::shape_error);
  CHECK_THROWS_AS(el::broadcast_to(v, 1LL << 62, 3), el::shape_error);
}

TEST_CASE("a reshape of any view reads in row-major order, and is written only if strides express it") {
  int written = 0, refused = 0;
  for (int seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const oracle::extents from = random_shape(d, 3, 300, true);
    sample<float, 3> x(d, random_layout(d, from, false));
    const oracle::extents to =
        d.one_in(2) ? oracle::extents{from[0] * from[1], from[2]} : oracle::extents{from[d.below(3)], 0};
    const index_t rows = to[0], columns = rows == 0 ? 7 : oracle::count(from) / rows;
    const oracle::array wanted({rows, columns}, x.values().values);
    const auto reshaped = el::reshape(x.view(), rows, columns);
    CHECK_VALUES(reshaped, wanted);
    CHECK_VALUES(el::reshape(x.view() + x.view(), rows, columns), wanted * 2);
    if (!wanted.values.empty()) CHECK(reshaped.at(rows - 1, 0) == wanted.values[(rows - 1) * columns]);
    try {
      reshaped = reshaped + 1;
      x.expect(x.where, x.values() + 1);
      ++written;
    } catch (const el::shape_error&) {
      ++refused;
    }
    CHECK_VALUES(x.storage, x.memory);
  }
  CHECK(written > 50);
  CHECK(refused > 50);
}

TEST_CASE("iterators are random access, in row-major order") {
  CHECK(std::random_access_iterator<el::view<float, 2>::iterator>);
  tensor<float, 2> x{{5, 1, 3}, {0, 4, 2}};
  const auto columns = el::transpose(x);
  std::sort(columns.begin(), columns.end());
  CHECK_VALUES(x, shaped({2, 3}, {0, 2, 4, 1, 3, 5}));
}

TEST_CASE("borrow takes pointers at any alignment, vectors and spans") {
  std::vector<float> values(20);
  std::iota(values.begin(), values.end(), 0.F);
  CHECK(el::sum(el::borrow(values.data() + 1, 17)).item() == 153);
  CHECK(el::sum(el::borrow(std::span(values).subspan(1, 17))).item() == 153);
  CHECK(el::borrow(values, 4, -1)(3, 1) == 16);
  CHECK(el::borrow(values.data(), {2, 3}, {1, 2})(1, 2) == 5);
  CHECK(std::same_as<decltype(el::borrow(std::as_const(values))), el::view<const float, 1>>);
  el::borrow(values.data() + 1, 2) = 9;
  CHECK_VALUES(el::borrow(values.data(), 4), vec({0, 9, 9, 3}));
  CHECK_THROWS_AS(el::borrow(values, 3, 7), el::shape_error);
  CHECK_THROWS_AS(el::borrow(static_cast<float*>(nullptr), 3), el::shape_error);
}

TEST_CASE("overlap is found exactly, between strided views of different types") {
  for (int seed = 0; seed < 3000; ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const auto random_access = [&](oracle::extents& shape) {
      el::detail::access a{1000 + d.below(60), el::detail::access::memory, static_cast<int>(d.pick({1, 2, 4})), {}};
      for (int axis = 0; axis < 3; ++axis) {
        shape.push_back(1 + d.below(4));
        a.strides[axis] = (d.below(25) - 12) * a.bytes;
      }
      return a;
    };
    const auto touches = [](const el::detail::access& a, const oracle::extents& shape) {
      std::vector<int> times(2000);
      for (const index_t at : oracle::offsets(shape, {a.strides.begin(), a.strides.begin() + 3}, a.origin)) {
        for (int byte = 0; byte < a.bytes; ++byte) ++times[at + byte];
      }
      return times;
    };
    oracle::extents a_shape, b_shape;
    const auto a = random_access(a_shape), b = random_access(b_shape);
    const auto in_a = touches(a, a_shape), in_b = touches(b, b_shape);
    CHECK(el::detail::may_overlap(a, a_shape, b, b_shape) ==
          (std::inner_product(in_a.begin(), in_a.end(), in_b.begin(), 0) > 0));
    CHECK(el::detail::may_overlap_itself(a, a_shape) == (*std::max_element(in_a.begin(), in_a.end()) > 1));
  }
}
