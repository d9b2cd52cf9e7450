// Tensors and views among the standard library's algorithms and containers.
#include <doctest/doctest.h>

#include <algorithm>
#include <etl_like/etl_like.hpp>
#include <numeric>
#include <ranges>
#include <span>
#include <vector>

namespace el = etl_like;

static_assert(std::ranges::contiguous_range<el::tensor<float, 2>>);
static_assert(std::ranges::random_access_range<el::view<const float, 2>>);
static_assert(std::sortable<std::ranges::iterator_t<el::view<float, 3>>>);

namespace {

template <class Range>
std::vector<int> listed(const Range& range) {
  return {range.begin(), range.end()};
}

// The members of std::mdspan that borrow relies on, for a 2 x 3 column-major array.
struct column_major_span {
  int* data;
  static constexpr std::size_t rank() { return 2; }
  int* data_handle() const { return data; }
  std::size_t extent(std::size_t axis) const { return axis + 2; }
  std::size_t stride(std::size_t axis) const { return axis + 1; }
};

}  // namespace

TEST_CASE("standard: range-for and algorithms go in row-major order") {
  el::tensor<int, 2> m(2, 3);
  std::iota(m.begin(), m.end(), 0);
  CHECK(listed(el::transpose(m)) == std::vector{0, 3, 1, 4, 2, 5});
  for (int& value : el::slice<1>(m, 0, 3, 2)) value += 10;
  CHECK(listed(m) == std::vector{10, 1, 12, 13, 4, 15});
  CHECK(std::span<const int>(m).size() == 6);

  const auto columns = el::transpose(m);
  std::sort(columns.begin(), columns.end());
  CHECK(listed(m) == std::vector{1, 10, 13, 4, 12, 15});
  CHECK(std::ranges::lower_bound(columns, 12) - columns.begin() == 3);
  std::ranges::reverse(columns);
  CHECK(listed(columns) == std::vector{15, 13, 12, 10, 4, 1});
  std::ranges::fill(m[1], 0);
  CHECK(std::accumulate(columns.begin(), columns.end(), 0) == 15 + 12 + 4);
}

TEST_CASE("standard: iterators of empty, rank-0 and broadcast views") {
  el::tensor<int, 2> empty(3, 0);
  CHECK(listed(el::transpose(empty)).empty());
  int values[] = {7, 8};
  CHECK(listed(el::borrow(&values[1])) == std::vector{8});
  CHECK(listed(el::broadcast_to(el::borrow(values), 2, 2)) == std::vector{7, 8, 7, 8});
}

TEST_CASE("standard: containers of tensors move values, and overwrite nothing") {
  std::vector<el::tensor<int, 1>> tensors{{1}, {2, 3}, {4, 5, 6}};
  const auto first = el::flip<0>(tensors[0]);
  std::swap(tensors[0], tensors[2]);
  tensors.erase(tensors.begin());
  CHECK(listed(tensors[0]) == std::vector{2, 3});
  CHECK(tensors[1].data() == first.data());
  CHECK(first(0) == 1);
}

TEST_CASE("standard: borrow takes containers, strides and mdspan's members") {
  std::vector<int> values{0, 1, 2, 3, 4, 5};
  CHECK(el::borrow(values, 2, -1)(1, 0) == 3);
  CHECK(el::borrow(std::span(values).subspan(4)).data() == &values[4]);
  CHECK(listed(el::borrow(&values[5], {2, 2}, {-1, -2})) == std::vector{5, 3, 4, 2});
  CHECK(listed(el::borrow(column_major_span{values.data()})) == std::vector{0, 2, 4, 1, 3, 5});
  CHECK_THROWS_AS(el::borrow(values, 4, 2), el::shape_error);
}
