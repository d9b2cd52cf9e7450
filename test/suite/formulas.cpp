// `formula`, and evaluating or updating several results at once.
#include <vector>

#include "support/checks.hpp"
#include "support/plans.hpp"

using namespace suite;

namespace {

template <int Rank>
using formula = el::formula<float, Rank, space>;

}  // namespace

TEST_CASE("a formula is lazy, converts as an assignment does, and keeps its tensors alive") {
  tensor<float, 1> x{1, 2, 3};
  std::vector<formula<1>> all{x, x * 2, tensor<std::int32_t, 1>{4, 5, 6}};
  all.emplace_back(all[1] + all[2]);
  x += 1;
  CHECK_VALUES(all[0], vec({2, 3, 4}));
  CHECK_VALUES(all[3], vec({8, 11, 14}));
  all[3] -= x;
  const formula<0> total = el::sum(el::slice<0>(all[3], 1, 3));
  CHECK(static_cast<float>(total) == 18);
  CHECK(formula<1>().size() == 0);
  CHECK_VALUES((el::formula<double, 1, space>(el::arange(4) * 0.1)), counting({4}) * 0.1);

  const formula<1> taken = std::move(all[0]);
  CHECK_THROWS_WITH_AS(all[0] + taken, "formula: it was moved from, and holds no expression", el::shape_error);
}

TEST_CASE("a formula that is named twice at every level is computed once at each") {
  const oracle::array values = oracle::sqrt(counting({3, 5}));
  formula<2> h = from_array<float, 2>(values);
  oracle::array wanted = values;
  for (int level = 0; level < 60; ++level) {
    h = (h + el::max<1>(h, el::keepdims)) * 0.5F + 0.25F * el::flip<1>(h) - 0.25F * h;
    oracle::array flipped = wanted;
    for (auto row = flipped.values.begin(); row != flipped.values.end(); row += 5) std::reverse(row, row + 5);
    wanted = (wanted + oracle::reduce(oracle::max, wanted, {1})) * 0.5 + 0.25 * flipped - 0.25 * wanted;
    if (level == 2) CHECK_VALUES(h, wanted, 1e-6);
  }
  CHECK(stages_named(el::explain(h), "max") == 60);
  CHECK_VALUES(h, wanted, 1e-5);
}

TEST_CASE("a long chain reuses its scratch memory") {
  const tensor<float, 1> x = el::arange<float>(4096);
  formula<1> h = x;
  for (int level = 0; level < 200; ++level) h = el::flip(h) + 1;
  CHECK(el::explain(h).scratch_bytes <= 5 * sizeof(float) * 4096);
  CHECK_VALUES(h, counting({4096}, 200));
}

TEST_CASE("eval of a tuple, and updates through tie") {
  const auto x = from_array<float, 2>(counting({2, 3}));
  auto [mu, sigma] = el::eval(std::tuple{el::mean<0>(x), el::stddev<0>(x)});
  CHECK_VALUES(mu, vec({1.5, 2.5, 3.5}));
  CHECK_VALUES(sigma, vec({1.5, 1.5, 1.5}));

  el::tie(mu, sigma) += std::tuple{el::view<const float, 1, space>(sigma), mu * 2};
  CHECK_VALUES(mu, vec({3, 4, 5}));
  CHECK_VALUES(sigma, vec({4.5, 6.5, 8.5}));
  el::tie(mu, el::slice<0>(sigma, 0, 1)) *= std::tuple{2, el::sum(mu)};
  CHECK_VALUES(mu, vec({6, 8, 10}));
  CHECK_VALUES(sigma, vec({54, 6.5, 8.5}));

  tensor<float, 1> lone{1};
  CHECK_THROWS_AS((el::tie(mu, lone) -= std::tuple{1, sigma * 1}), el::shape_error);
  CHECK_VALUES(mu, vec({6, 8, 10}));
}

TEST_CASE("formulas share a reduction however each cuts its stages, and keep look-alikes apart") {
  const oracle::array values = counting({3, 4}) * 0.125,
                      powers = oracle::apply([](double v) { return std::exp(v); }, values);
  const oracle::array totals = oracle::reduce(oracle::sum, powers, {1});
  const auto x = from_array<float, 2>(values), y = from_array<float, 2>(values * 2);
  const auto e = el::exp(x);
  const auto s = el::sum<1>(e, el::keepdims);
  const formula<2> shares = e / s, total = s;
  CHECK(stages_named(el::explain(shares + total), "sum") == 1);
  CHECK_VALUES(shares + total, powers / totals + totals, 1e-6);

  const auto part = [](const auto& t, float scale, index_t first, index_t step) -> formula<0> {
    return el::sum(el::slice<1>(t * scale, first, first + step + 1, step));
  };
  const std::vector parts{part(x, 1, 0, 1), part(y, 1, 0, 1), part(x, 3, 0, 1), part(x, 1, 1, 1), part(x, 1, 0, 2)};
  formula<0> all = parts[0];
  for (const auto& own : parts) all = all + own;
  CHECK(static_cast<float>(all) == (27 + 27 + 54 + 81 + 33 + 30) * 0.125F);
}

TEST_CASE("a small slice of a chain of differences has stages in proportion to the chain") {
  constexpr int depth = 24;
  std::vector<double> wanted(20'000);
  for (std::size_t i = 0; i < wanted.size(); ++i) wanted[i] = static_cast<double>(i * i % 101);
  el::formula<double, 1, space> h = from_array<double, 1>(shaped({20'000}, {wanted.begin(), wanted.end()}));
  for (index_t link = 0; link < depth; ++link) {
    const index_t lag = 100 + 37 * link, length = h.size() - lag;
    h = el::slice<0>(h, lag, lag + length) - el::slice<0>(h, 0, length);
    for (index_t i = 0; i < length; ++i) wanted[i] = wanted[i + lag] - wanted[i];
  }
  const auto start = el::slice<0>(h, 0, 4);
  CHECK(stages_named(el::explain(start), "map") <= 8 * depth);
  CHECK_VALUES(start, shaped({4}, {wanted.begin(), wanted.begin() + 4}));
}
