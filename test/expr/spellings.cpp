// Spellings that users reach for, and which overload resolution or a type-level shortcut can get wrong.
#include <cmath>
#include <tuple>

#include "support/checks.hpp"

using suite::shaped;
using suite::vec;

namespace {

using vector = etl_like::tensor<float, 1>;
using matrix = etl_like::tensor<float, 2>;

}  // namespace

TEST_CASE("maths on plain integers reaches <cmath> under a using-directive") {
  using namespace etl_like;
  CHECK(sqrt(2) == std::sqrt(2.0));
  CHECK(log(std::size_t{2}) == std::log(2.0));
  CHECK(pow(2, -1) == 0.5);
  CHECK(pow(10, 12) == 1e12);
}

TEST_CASE("an unqualified tie of tensors sees the old values beside std::tie") {
  using namespace etl_like;
  using std::tie;
  vector a{1, 2}, b{4, 6};
  tie(a, b) = std::tuple{a + b, a - b};
  CHECK_VALUES(a, vec({5, 8}));
  CHECK_VALUES(b, vec({-3, -4}));

  int i = 0, j = 0;
  tie(i, j) = std::pair{1, 2};
  CHECK(i + j == 3);
}

TEST_CASE("a temporary view with new axes takes one of its own type, and a named one does not") {
  vector a{1, 2}, b{4, 6};
  etl_like::expand_dims<0>(a) = etl_like::expand_dims<0>(b);
  CHECK_VALUES(a, vec({4, 6}));
  using row = decltype(etl_like::expand_dims<0>(a));
  static_assert(!std::is_assignable_v<row&, row> && !std::is_assignable_v<row&, row&> && !std::is_swappable_v<row>);
}

TEST_CASE("a lazy index picks an element") {
  const vector a{1, 7, 3};
  const auto best = etl_like::argmax(a);
  CHECK(a(best) == 7);
  CHECK(a.at(best) == 7);
  CHECK_THROWS_AS(etl_like::slice<0>(a, 0, 1).at(best), etl_like::index_error);
}

TEST_CASE("arange keeps the fractions of its arguments") {
  CHECK_VALUES(etl_like::arange(0.5, 3.5), vec({0.5, 1.5, 2.5}));
  CHECK_VALUES(etl_like::arange(0, 1, 0.25), vec({0, 0.25, 0.5, 0.75}));
  CHECK_VALUES(etl_like::arange(2.5), vec({0, 1, 2}));
  static_assert(std::same_as<decltype(etl_like::arange(0, 3))::value_type, etl_like::index_t>);
}

TEST_CASE("a broadcast reduction of a constant can be reshaped") {
  const auto sums = etl_like::sum<1>(etl_like::ones<float>(4, 3), etl_like::keepdims);
  const matrix got = etl_like::reshape(etl_like::broadcast_to(sums, 4, 300), 600, 2);
  CHECK(std::ranges::count(got, 3.F) == 1200);
}

TEST_CASE("a formula that ends in a reshape needs no temporary") {
  const auto centre_pairs = [](const matrix& x) {
    const auto pairs = etl_like::reshape(x, x.extent(0), -1, 2);
    return etl_like::reshape(pairs - etl_like::mean<2>(pairs, etl_like::keepdims), x.shape());
  };
  matrix large(512, 512);
  CHECK(etl_like::explain(large, centre_pairs(large)).scratch_bytes < 512 * 512);

  matrix x{{1, 3, 2, 8}, {0, 4, 9, 1}};
  matrix turned(4, 2);
  etl_like::transpose(turned) = centre_pairs(x);
  x = centre_pairs(x);
  CHECK_VALUES(x, shaped({2, 4}, {-1, 1, -3, 3, -2, 2, 4, -4}));
  CHECK_VALUES(turned, shaped({4, 2}, {-1, -2, 1, 2, -3, 4, 3, -4}));
}
