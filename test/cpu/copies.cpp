// Copies and joins between any two layouts, for each size of element and width of register.
#include "support/tuning.hpp"

using namespace suite;

TEST_CASE_TEMPLATE("a copy writes its destination and nothing else", T, std::uint8_t, std::int16_t, float, double) {
  for (int seed = 0; seed < seed_count(600); ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const tuning_scope scope(random_tuning(d));
    trial<T> t(d, random_shape(d, 4, 3000));
    t.destination() = t.x.view();
    t.check(t.x.values(), 0);
  }
}

TEST_CASE_TEMPLATE("a few narrow parts, joined into a tensor that may be one of them", T, std::uint8_t, float) {
  for (int seed = 0; seed < seed_count(200); ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const tuning_scope scope(d.one_in(2) ? random_tuning(d) : el::detail::cpu::tuning{});
    const index_t rows = d.pick({1, 5, 40, 333, 20'000}), left = d.pick({1, 1, 2, 3}), right = d.pick({1, 1, 4});
    auto a = random_input<T, 2>(d, {rows, left}), b = random_input<T, 2>(d, {rows, right});
    tensor<T, 2> y = el::zeros<T>(rows, 2 * left + right);
    const auto last = y(el::range{}, el::range{left + right});
    y(el::range{}, el::range{left + right}) = a.view();
    y = el::concatenate<1>(d.one_in(3) ? last : a.view(), b.view(), a.view() + 1);
    const oracle::numbers first = a.values().values, second = b.values().values;
    oracle::array wanted({rows, 2 * left + right}, {});
    for (index_t row = 0; row < rows; ++row) {
      for (index_t i = 0; i < left; ++i) wanted.values.push_back(first[row * left + i]);
      for (index_t i = 0; i < right; ++i) wanted.values.push_back(second[row * right + i]);
      for (index_t i = 0; i < left; ++i) wanted.values.push_back(first[row * left + i] + 1);
    }
    CHECK_VALUES(y, wanted);
  }
}
