// What the kernels do on lanes beyond plain arithmetic: complex numbers, skipped branches, hoisting and users'
// reducers.
#include "support/plans.hpp"
#include "support/tuning.hpp"

using namespace suite;
using oracle::array;

namespace {

template <class T>
tensor<std::complex<T>, 1> complex_numbers(dice& d, index_t count, T scale) {
  tensor<std::complex<T>, 1> z(count);
  for (auto& value : z) value = {T(d.below(2001) - 1000) / 512 * scale, T(d.below(1000) + 1) / 512 * scale};
  return z;
}

// Its state has two members, and its result uses the count.
struct survey {
  struct state {
    double total;
    float greatest;
  };
  state identity() const { return {0, -inf}; }
  state step(state s, float v) const { return {s.total + v, std::max(s.greatest, v)}; }
  state merge(state s, state t) const { return {s.total + t.total, std::max(s.greatest, t.greatest)}; }
  double finish(state s, index_t count) const { return s.total + s.greatest * static_cast<double>(count); }
};

double surveyed(const oracle::numbers& group) {
  return oracle::sum(group) + oracle::max(group) * static_cast<double>(group.size());
}

}  // namespace

TEST_CASE_TEMPLATE("complex arithmetic on lanes agrees with std::complex", T, float, double) {
  using exact = std::complex<long double>;
  const long double tolerance = 4 * std::numeric_limits<T>::epsilon();
  dice d(1);
  // The squares of the last two scales overflow and underflow.
  for (const T scale : {T(1), std::numeric_limits<T>::max() / 64, std::numeric_limits<T>::min() * 4096}) {
    for (const index_t count : {1, 7, 16, 67, 1000}) {
      CAPTURE(count);
      const auto a = complex_numbers(d, count, scale), b = complex_numbers(d, count, scale),
                 c = complex_numbers(d, count, T(1));
      const tensor<std::complex<T>, 1> mixed = el::where(el::real(c) > 0, a * c - el::conj(b), -b), quotient = a / b;
      exact total = 0;
      for (index_t i = 0; i < count; ++i) {
        const exact p = a(i), q = b(i), r = c(i), wanted = r.real() > 0 ? p * r - std::conj(q) : -q;
        CHECK(std::abs(exact(mixed(i)) - wanted) <= tolerance * (std::abs(p * r) + std::abs(q)));
        CHECK(std::abs(exact(quotient(i)) - p / q) <= tolerance * std::abs(p / q));
        total += r * r;
      }
      CHECK(std::abs(exact(el::sum(c * c).item()) - total) <= tolerance * 4 * count);
      CHECK(2 * el::explain(a * c).vector_width >= el::explain(tensor<T, 1>(count) * 2).vector_width);
    }
  }
}

TEST_CASE("a costly branch is right in every lane that takes it, however few do") {
  for (int seed = 0; seed < seed_count(60); ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const index_t count = d.pick({3, 16, 64, 65, 700}), rarity = d.pick({1, 2, 30, 1000});
    const bool rare_first = d.one_in(2);
    tensor<float, 1> x(count);
    array wanted({count}, {});
    for (float& value : x) {
      value = static_cast<float>(d.below(100) + 1) / (d.one_in(rarity) == rare_first ? 32.F : -32.F);
      wanted.values.push_back(value > 0 ? std::pow(double{value}, value) : std::exp(double{value}));
    }
    const auto formula = el::where(x > 0, el::pow(x, x), el::exp(x));
    CHECK_VALUES(formula, wanted, 1e-6);
    CHECK_VALUES(el::sum(formula), oracle::sum(wanted.values), 1e-6);
  }
}

TEST_CASE("a user's function in a branch still sees every element") {
  const tensor<float, 1> x = el::arange(100.F);
  int calls = 0;
  CHECK_VALUES(el::where(x < 0, el::exp(el::map([&](float v) { return ++calls, v; }, x)), x), counting({100}));
  CHECK(calls == 100);
}

TEST_CASE("a costly function of a tensor with an extent of 1 is a stage of that tensor's size") {
  dice d(2);
  for (const oracle::extents& shape : {oracle::extents{300, 1}, {1, 200}, {1, 1}, {300, 200}}) {
    auto x = random_input<float, 2>(d, {300, 200}), w = random_input<float, 2>(d, shape);
    const auto formula = x.view() * el::exp(w.view());
    CHECK_VALUES(formula, x.values() * exp(w.values()), 1e-6);
    CHECK(stages_named(el::explain(formula), "map") == (shape == x.where.shape ? 0 : 1));
  }
}

TEST_CASE("a user's reducer, along and across rows of any layout") {
  for (int seed = 0; seed < seed_count(150); ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const tuning_scope scope(random_tuning(d));
    auto x = random_input<float, 3>(d, random_shape(d, 3, d.one_in(10) ? 40'000 : 2000));
    CHECK_VALUES(el::reduce(x.view(), survey{}), surveyed(x.values().values));
    CHECK_VALUES(el::reduce<2>(x.view() * 2, survey{}), reduce_away(surveyed, x.values() * 2, {2}));
    CHECK_VALUES(el::reduce<0>(x.view() * 2, survey{}), reduce_away(surveyed, x.values() * 2, {0}));
  }
}

TEST_CASE("reductions whose operands broadcast against each other, and small pools") {
  for (int seed = 0; seed < seed_count(60); ++seed) {
    CAPTURE(seed);
    dice d(seed);
    const tuning_scope scope(d.one_in(2) ? random_tuning(d) : el::detail::cpu::tuning{});
    const index_t width = d.pick({1, 2, 3, 17, 64, 65}), many = d.pick({7, 64, 70, 130}), few = d.pick({3, 9, 20});
    auto p = random_input<float, 3>(d, {few, 1, width}), c = random_input<float, 3>(d, {1, many, width});
    const array apart = p.values() - c.values();
    CHECK_VALUES(el::sum<2>(el::square(p.view() - c.view())), reduce_away(oracle::sum, apart * apart, {2}), 1e-6);
    auto x = random_input<float, 4>(d, {few, d.pick({2, 3, 9}), many, d.pick({2, 3, 4, 8})});
    CHECK_VALUES((el::mean<1, 3>(x.view())), reduce_away(oracle::mean, x.values(), {1, 3}), 1e-6);
    CHECK_VALUES(el::argmax<3>(x.view()), reduce_away(oracle::argmax, x.values(), {3}));
  }
}
