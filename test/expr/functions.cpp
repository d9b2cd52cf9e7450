// Users' lambdas, functions and reducers that own something, and the lifetime and alignment rules of expressions.
#include <memory>

#include "support/checks.hpp"

using namespace suite;

namespace {

// Counts the elements that are in a set.
struct membership {
  std::vector<float> set;

  int identity() const { return 0; }
  int step(int s, float v) const { return s + static_cast<int>(std::count(set.begin(), set.end(), v)); }
  int merge(int s, int t) const { return s + t; }
  int finish(int s, index_t) const { return s; }
};

float halve(float v) { return v / 2; }

}  // namespace

TEST_CASE("map takes lambdas, function pointers and scalars, and has their result's type") {
  const tensor<float, 1> a{1, 2, 3}, b{4, 5, 6};
  CHECK_VALUES(el::map([](float p, float q) { return p * q + 1; }, a, b), vec({5, 11, 19}));
  CHECK_VALUES(el::map(halve, a), vec({0.5, 1, 1.5}));
  const auto compared = el::map([](float p, int limit) { return p > static_cast<float>(limit); }, a, 1);
  CHECK(std::same_as<el::value_t<decltype(compared)>, bool>);
  CHECK_VALUES(compared, vec({0, 1, 1}));
  CHECK_VALUES(el::map(el::vectorized([] ETL_LIKE_FN(auto p) { return p * p; }), a), vec({1, 4, 9}));
  CHECK_VALUES(el::map(el::vectorized([](auto p, auto q) { return el::exp(p - q) * 2 + el::sqrt(q); }), a, b),
               exp(to_array(a) - to_array(b)) * 2 + sqrt(to_array(b)), 1e-6);
}

TEST_CASE("map never calls a function on padding") {
  const auto strict = [](std::int32_t v) { return v == 0 ? throw std::logic_error("padding") : 600 / v; };
  for (index_t n = 0; n <= 70; ++n) {
    const auto x = from_array<std::int32_t, 1>(oracle::broadcast(300, {n}));
    CHECK(el::sum(el::map(strict, x)).item() == 2 * n);
  }
}

TEST_CASE("an expression keeps what its function owns, and lets it go") {
  auto table = std::make_shared<std::vector<float>>(std::vector<float>{10, 20, 30});
  const std::weak_ptr<std::vector<float>> watch = table;
  {
    const auto lazy =
        el::map([owned = std::move(table)](std::int32_t i) { return (*owned)[i]; }, tensor<std::int32_t, 1>{2, 0});
    CHECK_VALUES(lazy + lazy, vec({60, 20}));
  }
  CHECK(watch.expired());
}

TEST_CASE("functions and reducers of one type with different state are told apart") {
  const tensor<float, 1> x{1, 2, 2, 3};
  const auto plus = [](float offset) { return [offset](float v) { return v + offset; }; };
  CHECK_VALUES(el::map(plus(1), x) - el::map(plus(5), x), vec({-4, -4, -4, -4}));
  CHECK_VALUES(el::reduce(x, membership{{2, 3}}) - el::reduce(x, membership{{1}}), 2);
}

TEST_CASE("a reduction that dropped only leading axes broadcasts, and any other can be placed") {
  const tensor<float, 2> x{{1, 3}, {5, 11}};
  CHECK_VALUES(x - el::mean<0>(x), shaped({2, 2}, {-2, -4, 2, 4}));
  CHECK_VALUES((x - el::along<0, 2>(el::mean<1>(x))), shaped({2, 2}, {-1, 1, -3, 3}));
  CHECK_VALUES(x - el::eval(el::mean<1>(x)), shaped({2, 2}, {-1, -5, 3, 3}));
  CHECK_VALUES(el::mean<1>(x) + x[0], vec({3, 11}));
}

TEST_CASE("a function returns scans, gathers and reshapes of its locals") {
  const auto lazy = [] {
    const tensor<float, 2> local{{1, 2}, {3, 4}};
    const auto flat = el::reshape(el::transpose(local), -1);
    return el::take(el::cumsum<0>(flat), tensor<std::int32_t, 1>{3, 1}) + el::slice<0>(flat, 0, 2);
  }();
  const tensor<float, 2> takes_freed_memory{{7, 7}, {7, 7}};
  CHECK_VALUES(lazy, vec({11, 7}));
  CHECK_VALUES(el::reference(lazy), vec({11, 7}));
}

TEST_CASE("an index of any type that is out of range is named") {
  const tensor<float, 1> x{1, 2, 3};
  CHECK_THROWS_WITH_AS(el::eval(el::take(x, tensor<std::int32_t, 1>{0, -4})),
                       "take: index -4 is out of range for axis 0 of extent 3", el::index_error);
  CHECK_THROWS_AS(el::eval(el::take(x, tensor<std::uint64_t, 1>{~0ULL})), el::index_error);
  CHECK_THROWS_AS(el::dot(x, tensor<float, 1>(1)), el::shape_error);
}

TEST_CASE("reference computes in double") {
  const tensor<float, 1> x{16777216, 1};
  CHECK(std::same_as<decltype(el::reference(x + 1)), tensor<double, 1>>);
  CHECK_VALUES(el::reference(x + 1), vec({16777217, 2}));
  CHECK_VALUES(el::reference(el::var(x, el::ddof{1})), 16777215.0 * 16777215 / 2);
  CHECK_VALUES(el::reference(el::argmin(x)), 1);
}
