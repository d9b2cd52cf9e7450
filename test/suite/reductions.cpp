// Every reduction and its result type, users' functions and reducers, and tie.
#include "support/layouts.hpp"

using namespace suite;

namespace users {

struct product_plus {
  float offset;

  ETL_LIKE_FN double operator()(float p, std::int16_t q) const { return static_cast<double>(p) * q + offset; }
};

struct leaky_square {
  template <class L>
  ETL_LIKE_FN L operator()(L p) const {
    return el::where(p > 0, p * p, el::maximum(p / 2, -1));
  }
};

// The distance between the extremes, scaled, plus the count.
struct range {
  struct state {
    float least, most;
  };
  float scale;

  ETL_LIKE_FN state identity() const { return {1e30F, -1e30F}; }
  ETL_LIKE_FN state step(state s, float v) const { return merge(s, {v, v}); }
  ETL_LIKE_FN state merge(state s, state t) const {
    return {s.least < t.least ? s.least : t.least, s.most > t.most ? s.most : t.most};
  }
  ETL_LIKE_FN double finish(state s, index_t count) const {
    return (s.most - s.least) * scale + static_cast<double>(count);
  }
};

}  // namespace users

namespace {

double product(const oracle::numbers& g) { return std::accumulate(g.begin(), g.end(), 1.0, std::multiplies()); }
double nonzero(const oracle::numbers& g) {
  return static_cast<double>(std::ssize(g) - std::count(g.begin(), g.end(), 0));
}
double scaled_range(const oracle::numbers& g) {
  return (oracle::max(g) - oracle::min(g)) * 2 + static_cast<double>(g.size());
}

}  // namespace

// One axis of a view with any strides reaches the row, column, narrow and split loops.
TEST_CASE("each reduction agrees with plain loops on random shapes and strides") {
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    dice d(seed);
    auto input = random_input<float, 3>(d, random_shape(d, 3, seed % 8 == 0 ? 100'000 : 4000));
    const auto x = input.view();
    const oracle::array a = input.values();
    const auto plain = [](double (*f)(const oracle::numbers&), const oracle::array& values) {
      return oracle::reduce_away(f, values, {1});
    };
    CHECK_VALUES(el::sum<1>(x), plain(oracle::sum, a));
    CHECK_VALUES(el::mean<1>(x), plain(oracle::mean, a), 1e-6);
    CHECK_VALUES(el::var<1>(x), plain(oracle::var, a), 5e-6);
    CHECK_VALUES(el::stddev<1>(x), sqrt(plain(oracle::var, a)), 5e-6);
    CHECK_VALUES(el::min<1>(x), plain(oracle::min, a));
    CHECK_VALUES(el::max<1>(x), plain(oracle::max, a));
    CHECK_VALUES(el::argmin<1>(x), plain(oracle::argmin, a));
    CHECK_VALUES(el::argmax(x), oracle::argmax(a.values));
    CHECK_VALUES(el::logsumexp<1>(x), plain(oracle::logsumexp, a), 5e-6);
    CHECK_VALUES(el::count_nonzero<1>(x), plain(nonzero, a));
    CHECK_VALUES(el::asum<1>(x), plain(oracle::sum, sqrt(a * a)));
    CHECK_VALUES(el::norm<1>(x), sqrt(plain(oracle::sum, a * a)), 1e-6);
    CHECK_VALUES(el::dot<1>(x, x), plain(oracle::sum, a * a), 5e-6);
    CHECK_VALUES(el::prod<1>(1 + x / 1024), plain(product, 1 + a / 1024), 1e-6);
    CHECK_VALUES(el::reduce<1>(x, users::range{2}), plain(scaled_range, a));
  }
}

// A sample has 201 values, so every long line of one has the same extremes, and has them near its start.
TEST_CASE("a lone extreme is found anywhere in a long line") {
  for (const oracle::extents& shape : {oracle::extents{1, 70'001, 1}, {1, 20'001, 3}, {1, 1100, 70}}) {
    dice d(shape[1]);
    for (const index_t place : {shape[1] / 3, shape[1] * 3 / 4, shape[1] - 2}) {
      CAPTURE(place);
      sample<float, 3> x(d, {shape, {0, shape[2], 1}, 0, oracle::count(shape)});
      for (index_t line = 0; line < shape[2]; ++line) {
        x.memory.values[(place - line) * shape[2] + line] = -10.0 - line;
        x.memory.values[(place - line + 1) * shape[2] + line] = 10.0 + line;
      }
      x.storage = from_array<float, 1>(x.memory);
      const oracle::array lines = counting({1, shape[2]});
      CHECK_VALUES(el::min<1>(x.view()), -10 - lines);
      CHECK_VALUES(el::max<1>(x.view()), 10 + lines);
      CHECK_VALUES(el::argmin<1>(x.view()), static_cast<double>(place) - lines);
      CHECK_VALUES(el::argmax(x.view()), oracle::argmax(x.memory.values));
    }
  }
}

TEST_CASE("any and all, with their answers for no elements") {
  const tensor<std::int32_t, 2> x{{0, 0, 0}, {0, 256, 0}, {-1, 2, 3}}, none(2, 0);
  CHECK_VALUES(el::any<1>(x), vec({0, 1, 1}));
  CHECK_VALUES(el::all<1>(x), vec({0, 0, 1}));
  CHECK_VALUES(el::prod<1>(x), vec({0, 0, -6}));
  CHECK_VALUES(el::any<1>(none), vec({0, 0}));
  CHECK_VALUES(el::all<1>(none), vec({1, 1}));
  CHECK_VALUES(el::prod<1>(none), vec({1, 1}));
}

TEST_CASE_TEMPLATE("sums and extremes of other types", T, std::int8_t, std::uint16_t, std::int64_t, el::half, double) {
  for (int seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    dice d(seed + 100);
    auto input = random_input<T, 3>(d, random_shape(d, 3, 20'000));
    const oracle::array a = input.values();
    CHECK_VALUES((el::sum<0, 2>(input.view())), oracle::reduce_away(oracle::sum, a, {0, 2}));
    CHECK_VALUES(el::argmax<1>(input.view()), oracle::reduce_away(oracle::argmax, a, {1}));
  }
}

TEST_CASE("complex reductions") {
  using z = std::complex<double>;
  const tensor<z, 1> x{z(3, 4), z(1, -2), z(-1, 1)};
  CHECK(el::mean(x).item() == z(1, 1));
  CHECK(el::dot(x, x).item() == z(-10, 18));
  CHECK_VALUES(el::var(x), 26.0 / 3, 1e-14);
  CHECK_VALUES(el::asum(x), 12);
}

TEST_CASE("users' functions, by element and on lanes") {
  const oracle::array p = counting({3, 70}, -100), q = counting({70});
  const auto a = from_array<float, 2>(p);
  CHECK_VALUES(el::map(users::product_plus{0.5F}, a, from_array<std::int16_t, 1>(q)), p * q + 0.5);
  CHECK_VALUES(el::map(el::vectorized(users::leaky_square{}), a),
               oracle::apply([](double v) { return v > 0 ? v * v : std::max(v / 2, -1.0); }, p));
}

TEST_CASE("a reduction is lazy, and reads the values current when it is evaluated") {
  tensor<float, 1> a{1, 2, 3};
  const tensor<float, 1> b{10, 20, 30};
  const auto lazy = el::sum(a * 2 + b * 0.5);
  a = b;
  const float now = lazy;
  CHECK(now == 150);
}

TEST_CASE("look-alike reductions are told apart") {
  const tensor<float, 1> a{1, 2, 3}, b{10, 20, 40};
  CHECK_VALUES(el::sum(a) - el::sum(b), -64);
  CHECK_VALUES(el::sum(a * 2) - el::sum(a * 3), -6);
  CHECK_VALUES(el::var(a) - el::var(a, el::ddof{1}), 2.0 / 3 - 1, 1e-6);
  CHECK_VALUES(el::reduce(a, users::range{1}) - el::reduce(a, users::range{5}), -8);
}

TEST_CASE("tie: every source sees the old values") {
  tensor<float, 1> a{1, 2, 3}, b{10, 20, 30};
  el::tie(a, b) = std::tuple{b, a + b};
  CHECK_VALUES(a, vec({10, 20, 30}));
  CHECK_VALUES(b, vec({11, 22, 33}));
  CHECK_THROWS_AS((el::tie(a, a) = std::tuple{b, a + b}), el::shape_error);
  CHECK_VALUES(a, vec({10, 20, 30}));
}

TEST_CASE("tie mixes reductions with element-wise outputs, and gives tensors their shapes") {
  tensor<float, 2> x{{1, 8}, {5, 2}};
  tensor<float, 1> low, high;
  el::tie(low, x, high) = std::tuple{el::min<0>(x), x - el::min<0>(x), el::max<1>(x)};
  CHECK_VALUES(low, vec({1, 2}));
  CHECK_VALUES(x, shaped({2, 2}, {0, 6, 4, 0}));
  CHECK_VALUES(high, vec({8, 5}));
}
